// The bounds that the loader and the writer hold a model to. docs/limits.md states them for users.
#pragma once

#include <cstdint>

namespace onnxfold {

// Protobuf's parsers refuse a larger message.
inline constexpr int64_t kMaxMessageBytes = INT32_MAX;

}  // namespace onnxfold
