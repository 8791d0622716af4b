// What ONNX's Slice takes from one axis.
#pragma once

#include <cstdint>

#include "ir/expr.h"

namespace onnxfold::movement {

struct SliceExtent {
  Expr first;  // Meaningful only where `count` is not 0.
  Expr count;
};

// Whether runtimes differ from the spec on this end of a backward slice, which they read as "through 0".
bool IsDisputedEnd(Expr end, int64_t step);

// `step` is not 0. The parts that cannot be proven are Unknown.
SliceExtent ClampSlice(Expr dim, Expr start, Expr end, int64_t step);

}  // namespace onnxfold::movement
