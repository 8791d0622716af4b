// A read-only file in the address space, whose pages are resident only while they are in use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"

namespace onnxfold {

class MappedFile {
 public:
  static absl::StatusOr<std::shared_ptr<const MappedFile>> Open(const std::filesystem::path& path);
  // Stands for bytes that the caller keeps alive. It has no path.
  static std::shared_ptr<const MappedFile> Borrow(std::string_view bytes);

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  const std::filesystem::path& path() const { return path_; }

  // Copies bytes without leaving their pages resident.
  absl::Status Read(int64_t offset, std::span<std::byte> out) const;
  // Gives back the pages of a range. It can still be read afterwards.
  void Evict(int64_t offset, int64_t length) const;

 private:
  MappedFile() = default;

  std::string_view bytes_;
  std::filesystem::path path_;
  intptr_t file_ = -1;  // The system's descriptor or handle.
  bool mapped_ = false;
};

}  // namespace onnxfold
