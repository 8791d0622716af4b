// Whether a value that is known to be constant is also written to the file as one.
#pragma once

#include <cstdint>
#include <span>

#include "ir/graph.h"
#include "kernels/op/call.h"

namespace onnxfold {

// Growth up to here is never questioned, as long as it fits the budget.
inline constexpr int64_t kModestGrowth = 64 << 10;

// The constants that an edit leaves without a use.
struct Freed {
  int64_t bytes = 0;
  int64_t nodes = 0;       // That only computed them.
  int64_t kept_bytes = 0;  // Of the constants that they read, and that stay.
};

// If each of `consumed` loses one use. `reader` is the node that loses them, or null.
Freed WhatIsFreed(std::span<Value* const> consumed, const Node* reader);

// For `bytes` of the node's results, all of which are constant.
bool IsWorthStoring(const Node& node, int64_t bytes, const FoldOptions& options);

}  // namespace onnxfold
