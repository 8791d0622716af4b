// The page around the WebAssembly build.
#pragma once

#include <cstdint>
#include <string_view>

namespace onnxfold {

void TellPageOfProgress(std::string_view step, int64_t done, int64_t total);

}  // namespace onnxfold
