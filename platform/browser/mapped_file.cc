// A browser maps no file, and each read is a round trip to another process. So a file is read whole.
#include "platform/mapped_file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace onnxfold {

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::filesystem::path& path) {
  const std::string failure = absl::StrCat("cannot read ", path.string());
  std::error_code error;
  const uintmax_t size = file_size(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), failure);
  if (size > PTRDIFF_MAX) throw std::bad_alloc();
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(path.c_str(), "rb"), std::fclose);
  if (stream == nullptr) return absl::ErrnoToStatus(errno, failure);

  std::shared_ptr<MappedFile> file(new MappedFile);
  char* const start = new char[size];
  file->path_ = path;
  file->bytes_ = {start, static_cast<size_t>(size)};
  file->mapped_ = true;
  // The browser makes a copy of each piece on the way.
  constexpr size_t kPiece = 16 << 20;
  for (size_t done = 0; done < size; done += kPiece) {
    const size_t length = std::min<size_t>(kPiece, size - done);
    if (std::fread(start + done, 1, length, stream.get()) != length) return absl::DataLossError(failure);
  }
  return file;
}

MappedFile::~MappedFile() {
  if (mapped_) delete[] bytes_.data();
}

absl::Status MappedFile::Read(int64_t offset, std::span<std::byte> out) const {
  std::memcpy(out.data(), bytes_.data() + offset, out.size());
  return absl::OkStatus();
}

}  // namespace onnxfold
