// The bounds that the loader and the writer hold a model to. docs/limits.md states them for users.
#pragma once

#include <cstdint>

namespace onnxfold {

// Protobuf's parsers refuse a larger message.
inline constexpr int64_t kMaxMessageBytes = INT32_MAX;
// Subgraphs and function calls inside one another, counted together.
inline constexpr int kMaxNesting = 100;
// The nodes that one graph's function calls would become if all were inlined.
inline constexpr int64_t kMaxExpandedNodes = 4'000'000;

}  // namespace onnxfold
