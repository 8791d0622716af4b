// Where the indices of the gather and scatter ops point, checked against the data's shape.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/op/op_context.h"

namespace onnxfold::movement {

// The data is input 0 and the indices are input 1 throughout.

// Equally long runs of the data's elements, one for each index or tuple of indices.
struct Runs {
  std::vector<int64_t> starts;
  int64_t length = 1;
};

Outcome RequireIndexType(OpContext& c);

// The indices form tuples that address `dims`. All that are known must lie within them, from either end.
Outcome RequireIndicesWithin(OpContext& c, std::span<const Expr> dims);

// Whether the indices are constant, and the data's contents are known well enough to look at them.
bool CanLocate(const OpContext& c);

// For GatherElements and ScatterElements, whose indices replace the position along one axis.
absl::StatusOr<Runs> LocateElements(OpContext& c, int axis);

// For GatherND and ScatterND, whose tuples address the axes after the first `batch_rank`.
absl::StatusOr<Runs> LocateTuples(OpContext& c, int batch_rank);

}  // namespace onnxfold::movement
