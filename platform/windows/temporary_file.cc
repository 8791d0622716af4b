#include "platform/temporary_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "platform/hints.h"
#include "platform/windows/system.h"

namespace onnxfold {

absl::Status TemporaryFile::Failure() const { return windows::LastError("cannot write", target_); }

absl::StatusOr<std::unique_ptr<TemporaryFile>> TemporaryFile::Create(const std::filesystem::path& target,
                                                                     std::string_view extension) {
  std::unique_ptr<TemporaryFile> file(new TemporaryFile(target));
  windows::Handle handle;
  for (int attempt = 0; handle == nullptr; ++attempt) {
    file->path_ = target.parent_path() /
                  absl::StrCat("onnxfold-", GetCurrentProcessId(), "-", attempt, std::string(extension));
    // A name stays taken, with no access, while a file that is to be deleted is still open.
    if (GetFileAttributesW(file->path_.c_str()) != INVALID_FILE_ATTRIBUTES) continue;
    if (GetLastError() == ERROR_ACCESS_DENIED && attempt < 1000) continue;
    handle = windows::OpenShared(file->path_, GENERIC_WRITE, CREATE_NEW, FILE_ATTRIBUTE_NORMAL);
    if (handle == nullptr && GetLastError() != ERROR_FILE_EXISTS) return file->Failure();
  }
  file->file_ = reinterpret_cast<intptr_t>(handle.release());
  file->kept_ = false;
  return file;
}

TemporaryFile::~TemporaryFile() {
  if (file_ != -1) CloseHandle(windows::HandleOf(file_));
  // Unlike DeleteFile, this works on a file that is mapped: it goes when its last handle is closed.
  if (!kept_)
    windows::OpenShared(path_, DELETE, OPEN_EXISTING,
                        FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT);
}

absl::Status TemporaryFile::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    DWORD written = 0;
    const size_t size = std::min<size_t>(bytes.size(), 16 << 20);
    if (!WriteFile(windows::HandleOf(file_), bytes.data(), size, &written, nullptr)) return Failure();
    bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

void TemporaryFile::Reserve(int64_t size) const { ReserveFileRoom(file_, size); }

absl::Status TemporaryFile::Close(bool durably) {
  if (durably && !FlushFileBuffers(windows::HandleOf(file_))) return Failure();
  return CloseHandle(windows::HandleOf(std::exchange(file_, -1))) ? absl::OkStatus() : Failure();
}

absl::Status TemporaryFile::RenameToTarget() {
  const auto rename = [](const std::filesystem::path& from, const std::filesystem::path& to) {
    return MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0;
  };
  if (!rename(path_, target_)) {
    // A file that is open or mapped, as the input is, cannot be replaced. But it can be moved out of the way.
    absl::Status refusal = Failure();
    const DWORD attributes = GetFileAttributesW(target_.c_str());
    if ((attributes & (FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_DIRECTORY)) != 0) return refusal;
    const absl::StatusOr<std::unique_ptr<TemporaryFile>> created = Create(target_, ".old");
    if (!created.ok()) return refusal;
    TemporaryFile& old = **created;
    if (!old.Close(false).ok() || !rename(target_, old.path_)) return refusal;
    if (!rename(path_, target_)) {
      refusal = Failure();
      old.kept_ = true;
      rename(old.path_, target_);
      return refusal;
    }
  }
  kept_ = true;
  return absl::OkStatus();
}

// Each rename has reached the disk when it returns.
absl::Status SyncFolder(const std::filesystem::path& /*folder*/) { return absl::OkStatus(); }

}  // namespace onnxfold
