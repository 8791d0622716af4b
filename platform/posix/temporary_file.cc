#include "platform/temporary_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/hints.h"

namespace onnxfold {

absl::Status TemporaryFile::Failure() const {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot write ", target_.string()));
}

absl::StatusOr<std::unique_ptr<TemporaryFile>> TemporaryFile::Create(const std::filesystem::path& target,
                                                                     std::string_view extension) {
  std::unique_ptr<TemporaryFile> file(new TemporaryFile(target));
  struct stat old {};
  const bool replaces = stat(target.c_str(), &old) == 0;
  if (!replaces && errno == ENAMETOOLONG) return file->Failure();
  for (int attempt = 0; file->file_ < 0; ++attempt) {
    file->path_ =
        target.parent_path() / absl::StrCat("onnxfold-", getpid(), "-", attempt, std::string(extension));
    file->file_ = open(file->path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
    if (file->file_ < 0 && errno != EEXIST) return file->Failure();
  }
  file->kept_ = false;
  // Some file systems have no permissions, and that is no reason to fail.
  if (replaces) fchmod(static_cast<int>(file->file_), old.st_mode & 0777);
  return file;
}

TemporaryFile::~TemporaryFile() {
  if (file_ >= 0) close(static_cast<int>(file_));
  if (!kept_) unlink(path_.c_str());
}

absl::Status TemporaryFile::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(static_cast<int>(file_), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return Failure();
    if (written > 0) bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

void TemporaryFile::Reserve(int64_t size) const { ReserveFileRoom(file_, size); }

absl::Status TemporaryFile::Close(bool durably) {
  if (durably && fsync(static_cast<int>(file_)) != 0) return Failure();
  return close(static_cast<int>(std::exchange(file_, -1))) == 0 ? absl::OkStatus() : Failure();
}

absl::Status TemporaryFile::RenameToTarget() {
  if (std::rename(path_.c_str(), target_.c_str()) != 0) return Failure();
  kept_ = true;
  return absl::OkStatus();
}

absl::Status SyncFolder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A folder may be writable and not readable, and some file systems cannot sync one.
  if (descriptor < 0) return absl::OkStatus();
  const int error = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
  close(descriptor);
  return absl::ErrnoToStatus(error, absl::StrCat("cannot write to ", folder.string()));
}

}  // namespace onnxfold
