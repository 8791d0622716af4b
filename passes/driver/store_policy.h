// Whether a value that is known to be constant is also written to the file as one.
#pragma once

#include <cstdint>

#include "ir/graph.h"
#include "kernels/op/call.h"

namespace onnxfold {

// For `bytes` of the node's results, all of which are constant.
bool IsWorthStoring(const Node& node, int64_t bytes, const FoldOptions& options);
// Whether its result is a weight of 16 bits or fewer, made wider.
bool WidensWeight(const Node& node);

}  // namespace onnxfold
