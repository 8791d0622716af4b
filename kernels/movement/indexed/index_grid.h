// Recognises the indices of GatherND and ScatterND that list a box of the data in row-major order.
#pragma once

#include <optional>
#include <vector>

#include "ir/expr_pool.h"
#include "ir/fact.h"

namespace onnxfold::movement {

// The consecutive positions that a grid takes along one axis of the data.
struct GridSide {
  int64_t start = 0;  // Negative only if `count` is 1.
  Expr count = 1;
};

// One side for each entry of a tuple. Empty unless the elements or the formula of `indices` prove such a box.
std::optional<std::vector<GridSide>> ReadIndexGrid(const Fact& indices, ExprPool& pool);

}  // namespace onnxfold::movement
