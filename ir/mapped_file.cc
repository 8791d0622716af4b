#include "ir/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"

namespace onnxfold {

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::filesystem::path& path) {
  const auto failure = [&] {
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot read ", path.string()));
  };
  std::shared_ptr<MappedFile> file(new MappedFile);
  file->path_ = path;
  file->descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat info {};
  if (file->descriptor_ < 0 || fstat(file->descriptor_, &info) != 0) return failure();
  if (!S_ISREG(info.st_mode)) {
    return absl::InvalidArgumentError(absl::StrCat("cannot read ", path.string(), ": not a regular file"));
  }
  if (info.st_size > 0) {
    void* start = mmap(nullptr, info.st_size, PROT_READ, MAP_PRIVATE, file->descriptor_, 0);
    if (start == MAP_FAILED) return failure();
    file->bytes_ = {static_cast<const char*>(start), static_cast<size_t>(info.st_size)};
    file->mapped_ = true;
  }
  // A model may have a data file for each tensor, and a process often has only 1,024 descriptors.
  constexpr int kMostDescriptors = 128;
  if (file->descriptor_ >= kMostDescriptors) close(std::exchange(file->descriptor_, -1));
  return file;
}

std::shared_ptr<const MappedFile> MappedFile::Borrow(std::string_view bytes) {
  std::shared_ptr<MappedFile> file(new MappedFile);
  file->bytes_ = bytes;
  return file;
}

MappedFile::~MappedFile() {
  if (mapped_) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  if (descriptor_ >= 0) close(descriptor_);
}

void MappedFile::Peek(int64_t offset, std::span<std::byte> out) const {
  if (descriptor_ < 0 || pread(descriptor_, out.data(), out.size(), offset) != std::ssize(out)) {
    std::memcpy(out.data(), bytes_.data() + offset, out.size());
  }
}

void MappedFile::Evict(int64_t offset, int64_t length) const {
  if (!mapped_) return;
  const int64_t start = offset - offset % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(bytes_.data()) + start, offset + length - start, MADV_DONTNEED);
}

}  // namespace onnxfold
