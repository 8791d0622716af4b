// Relu, Clip, and Min or Max with a number, as one kind of node.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace onnxfold {

// min(max(input, lo), hi), with lo <= hi.
struct Clamp {
  Value* input;
  double lo;
  double hi;
};

// For float and float16. `node` may be null.
std::optional<Clamp> ClampOf(const Node* node);

}  // namespace onnxfold
