// A file that is being written, and that is removed unless it is given its final name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"

namespace onnxfold {

class TemporaryFile {
 public:
  // Beside `target`, and with its permissions if it exists.
  static absl::StatusOr<std::unique_ptr<TemporaryFile>> Create(const std::filesystem::path& target,
                                                               std::string_view extension);

  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  const std::filesystem::path& path() const { return path_; }

  // Allocates the file at once, which makes writing it faster.
  void Reserve(int64_t size) const;
  absl::Status Append(std::string_view bytes);
  // `durably` waits for the disk, as it must before the file replaces another.
  absl::Status Close(bool durably);
  absl::Status RenameToTarget();
  // While it is kept, the file outlives this object.
  void set_kept(bool kept) { kept_ = kept; }

 private:
  explicit TemporaryFile(std::filesystem::path target) : target_(std::move(target)) {}
  absl::Status Failure() const;

  std::filesystem::path target_;
  std::filesystem::path path_;
  intptr_t file_ = -1;  // The system's descriptor or handle.
  bool kept_ = true;
};

// Makes the renames so far reach the disk before any that follow.
absl::Status SyncFolder(const std::filesystem::path& folder);

}  // namespace onnxfold
