#include "platform/shared_library.h"

#include "platform/windows/system.h"

namespace onnxfold {

absl::StatusOr<SharedLibrary> SharedLibrary::Load(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path whole = absolute(path, ignored).make_preferred();
  // What it needs is looked for beside it, and a failure opens no dialog.
  DWORD old_mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &old_mode);
  HMODULE module = LoadLibraryExW(whole.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  const DWORD error = GetLastError();
  SetThreadErrorMode(old_mode, nullptr);
  if (module == nullptr) {
    return absl::UnknownError(error == ERROR_BAD_EXE_FORMAT ? "it is not a 64-bit DLL"
                                                            : windows::Describe(error));
  }
  SharedLibrary library;
  library.handle_.reset(module, FreeLibrary);
  return library;
}

void* SharedLibrary::Find(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_.get()), name));
}

}  // namespace onnxfold
