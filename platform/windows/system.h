// What the files of this folder share: Windows' header, its handles, its text and its errors.
#pragma once

#include <windows.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace onnxfold::windows {

struct Close {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
// Null in place of INVALID_HANDLE_VALUE.
using Handle = std::unique_ptr<void, Close>;

inline HANDLE HandleOf(intptr_t file) { return reinterpret_cast<HANDLE>(file); }

// Opens a file so that others can still read, write, rename and delete it, as they can on POSIX.
Handle OpenShared(const std::filesystem::path& path, DWORD access, DWORD disposition, DWORD flags);

std::wstring Widen(std::string_view utf8);
std::string Narrow(std::wstring_view utf16);

std::string Describe(DWORD error);
// "`action` `path`: cause", for the thread's last error.
absl::Status LastError(const char* action, const std::filesystem::path& path);

}  // namespace onnxfold::windows
