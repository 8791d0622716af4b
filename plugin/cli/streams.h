// Models that are in no file of the user's: on standard input or output, or in a dry run.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "onnxfold/onnxfold.h"

namespace onnxfold::cli {

// In place of a file's name.
inline constexpr std::string_view kStandardStream = "-";

// From a file, or from standard input by way of `piped`, which must outlive the result.
Result<Simplified> LoadAndSimplify(const std::string& file, const Options& options, std::string& piped);

Status WriteStandardOutput(std::string_view bytes);
Status WriteFile(const std::filesystem::path& path, std::string_view bytes);

// A private folder among the system's temporary files. It is made when first needed, and goes with this
// object.
class ScratchFolder {
 public:
  ScratchFolder() = default;
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  Result<std::filesystem::path> PathFor(std::string_view name);

 private:
  std::filesystem::path folder_;
};

}  // namespace onnxfold::cli
