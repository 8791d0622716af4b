// The one name of an existing file. On Windows, std::filesystem::canonical follows no link and keeps the case
// of letters as given.
#pragma once

#include <filesystem>
#include <system_error>

namespace onnxfold {

// Empty after an error.
std::filesystem::path RealPath(const std::filesystem::path& path, std::error_code& error);

}  // namespace onnxfold
