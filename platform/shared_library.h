// Code that is loaded at run time.
#pragma once

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"

namespace onnxfold {

class SharedLibrary {
 public:
  // From that file, and never from the system's paths. An error's message is its cause alone.
  static absl::StatusOr<SharedLibrary> Load(const std::filesystem::path& path);

  // The address of an exported function, or null.
  void* Find(const char* name) const;

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace onnxfold
