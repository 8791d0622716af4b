#include "platform/mapped_file.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "platform/windows/system.h"

namespace onnxfold {

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::filesystem::path& path) {
  std::shared_ptr<MappedFile> file(new MappedFile);
  file->path_ = path;
  // With this flag a folder opens too, and can be refused as what it is.
  windows::Handle handle = windows::OpenShared(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (handle == nullptr) return windows::LastError("cannot read", path);
  BY_HANDLE_FILE_INFORMATION info;
  if (GetFileType(handle.get()) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle.get(), &info) ||
      (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
    return absl::InvalidArgumentError(absl::StrCat("cannot read ", path.string(), ": not a regular file"));
  }
  if (const size_t size = size_t{info.nFileSizeHigh} << 32 | info.nFileSizeLow; size > 0) {
    const windows::Handle mapping(CreateFileMappingW(handle.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
    const void* start = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, size) : nullptr;
    if (start == nullptr) return windows::LastError("cannot read", path);
    file->bytes_ = {static_cast<const char*>(start), size};
    file->mapped_ = true;
  }
  // It stays open, so that a file that is replaced meanwhile is deleted only once it is no longer mapped.
  file->file_ = reinterpret_cast<intptr_t>(handle.release());
  return file;
}

MappedFile::~MappedFile() {
  if (mapped_) UnmapViewOfFile(bytes_.data());
  if (file_ != -1) CloseHandle(windows::HandleOf(file_));
}

absl::Status MappedFile::Read(int64_t offset, std::span<std::byte> out) const {
  if (file_ == -1) {
    std::copy_n(reinterpret_cast<const std::byte*>(bytes_.data()) + offset, out.size(), out.data());
    return absl::OkStatus();
  }
  while (!out.empty()) {
    OVERLAPPED place = {};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    DWORD count = 0;
    if (!ReadFile(windows::HandleOf(file_), out.data(), std::min<size_t>(out.size(), 16 << 20), &count,
                  &place)) {
      return windows::LastError("cannot read", path_);
    }
    if (count == 0) return absl::DataLossError(absl::StrCat(path_.string(), " shrank while it was read"));
    out = out.subspan(count);
    offset += count;
  }
  return absl::OkStatus();
}

}  // namespace onnxfold
