// What std::filesystem does otherwise on Windows.
#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

namespace onnxfold {

// The inverse of path::string(). On Windows that gives UTF-8, and path's own constructor reads another
// encoding.
std::filesystem::path PathFromText(std::string_view text);

// The one name of an existing file, or an empty one after an error. On Windows, std::filesystem::canonical
// follows no link and keeps the case of letters as given.
std::filesystem::path RealPath(const std::filesystem::path& path, std::error_code& error);

}  // namespace onnxfold
