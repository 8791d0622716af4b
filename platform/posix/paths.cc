#include "platform/paths.h"

namespace onnxfold {

std::filesystem::path PathFromText(std::string_view text) { return text; }

std::filesystem::path RealPath(const std::filesystem::path& path, std::error_code& error) {
  return std::filesystem::canonical(path, error);
}

}  // namespace onnxfold
