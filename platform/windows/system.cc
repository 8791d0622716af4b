#include "platform/windows/system.h"

#include <array>

#include "absl/strings/str_cat.h"

namespace onnxfold::windows {

Handle OpenShared(const std::filesystem::path& path, DWORD access, DWORD disposition, DWORD flags) {
  constexpr DWORD kShared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  HANDLE file = CreateFileW(path.c_str(), access, kShared, nullptr, disposition, flags, nullptr);
  return Handle(file == INVALID_HANDLE_VALUE ? nullptr : file);
}

std::wstring Widen(std::string_view utf8) {
  const int size = static_cast<int>(utf8.size());
  std::wstring wide(size, L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, wide.data(), size));
  return wide;
}

std::string Narrow(std::wstring_view utf16) {
  const int size = static_cast<int>(utf16.size());
  std::string narrow(3 * size, '\0');
  narrow.resize(
      WideCharToMultiByte(CP_UTF8, 0, utf16.data(), size, narrow.data(), 3 * size, nullptr, nullptr));
  return narrow;
}

std::string Describe(DWORD error) {
  std::array<wchar_t, 512> buffer;
  const DWORD size = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                                    error, 0, buffer.data(), buffer.size(), nullptr);
  if (size == 0) return absl::StrCat("error ", error);
  const std::string text = Narrow({buffer.data(), size});
  return text.substr(0, text.find_last_not_of(". \r\n") + 1);
}

absl::Status LastError(const char* action, const std::filesystem::path& path) {
  const DWORD error = GetLastError();
  return absl::UnknownError(absl::StrCat(action, " ", path.string(), ": ", Describe(error)));
}

}  // namespace onnxfold::windows
