#include "platform/shared_library.h"

#include <dlfcn.h>

namespace onnxfold {

absl::StatusOr<SharedLibrary> SharedLibrary::Load(const std::filesystem::path& path) {
  // A name without a slash would be looked for on the system's paths.
  void* handle = dlopen((std::filesystem::path(".") / path).c_str(), RTLD_NOW | RTLD_LOCAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): each thread has its own.
  if (handle == nullptr) return absl::UnknownError(dlerror());
  SharedLibrary library;
  library.handle_.reset(handle, dlclose);
  return library;
}

void* SharedLibrary::Find(const char* name) const { return dlsym(handle_.get(), name); }

}  // namespace onnxfold
