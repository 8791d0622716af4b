#include "platform/real_path.h"

namespace onnxfold {

std::filesystem::path RealPath(const std::filesystem::path& path, std::error_code& error) {
  return std::filesystem::canonical(path, error);
}

}  // namespace onnxfold
