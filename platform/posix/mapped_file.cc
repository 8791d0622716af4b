#include "platform/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace onnxfold {
namespace {

absl::Status CannotRead(const std::filesystem::path& path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot read ", path.string()));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::filesystem::path& path) {
  std::shared_ptr<MappedFile> file(new MappedFile);
  file->path_ = path;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  file->file_ = descriptor;
  struct stat info {};
  if (descriptor < 0 || fstat(descriptor, &info) != 0) return CannotRead(path);
  if (!S_ISREG(info.st_mode)) {
    return absl::InvalidArgumentError(absl::StrCat("cannot read ", path.string(), ": not a regular file"));
  }
  if (info.st_size > 0) {
    void* start = mmap(nullptr, info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start == MAP_FAILED) return CannotRead(path);
    file->bytes_ = {static_cast<const char*>(start), static_cast<size_t>(info.st_size)};
    file->mapped_ = true;
  }
  // A model may have a data file for each tensor, and a process often has only 1,024 descriptors.
  constexpr int kMostDescriptors = 128;
  if (descriptor >= kMostDescriptors) {
    close(descriptor);
    file->file_ = -1;
  }
  return file;
}

MappedFile::~MappedFile() {
  if (mapped_) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  if (file_ >= 0) close(static_cast<int>(file_));
}

absl::Status MappedFile::Read(int64_t offset, std::span<std::byte> out) const {
  if (file_ < 0) {
    std::memcpy(out.data(), bytes_.data() + offset, out.size());
    Evict(offset, std::ssize(out));
    return absl::OkStatus();
  }
  for (int64_t done = 0; done < std::ssize(out);) {
    const ssize_t count = pread(static_cast<int>(file_), out.data() + done, out.size() - done, offset + done);
    if (count == 0) return absl::DataLossError(absl::StrCat(path_.string(), " shrank while it was read"));
    if (count < 0 && errno != EINTR) return CannotRead(path_);
    if (count > 0) done += count;
  }
  return absl::OkStatus();
}

}  // namespace onnxfold
