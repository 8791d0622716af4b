#include "platform/paths.h"

#include "platform/windows/system.h"

namespace onnxfold {

std::filesystem::path PathFromText(std::string_view text) { return windows::Widen(text); }

std::filesystem::path RealPath(const std::filesystem::path& path, std::error_code& error) {
  const windows::Handle file = windows::OpenShared(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (file == nullptr) {
    error =
        std::make_error_code(GetLastError() == ERROR_ACCESS_DENIED ? std::errc::permission_denied
                                                                   : std::errc::no_such_file_or_directory);
    return {};
  }
  std::wstring name(GetFinalPathNameByHandleW(file.get(), nullptr, 0, 0), L'\0');
  name.resize(GetFinalPathNameByHandleW(file.get(), name.data(), name.size(), 0));
  // Some drivers of RAM disks and shared folders cannot say.
  if (name.empty()) return std::filesystem::canonical(path, error);
  error.clear();
  // std::filesystem does not understand these prefixes.
  if (name.starts_with(LR"(\\?\UNC\)")) return name.erase(2, 6);
  return name.starts_with(LR"(\\?\)") ? name.substr(4) : name;
}

}  // namespace onnxfold
