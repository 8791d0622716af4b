#include "kernels/movement/indexed/index_grid.h"

#include "kernels/movement/contents.h"

namespace onnxfold::movement {

std::optional<std::vector<GridSide>> ReadIndexGrid(const Fact& indices, ExprPool& pool) {
  if (!indices.has_shape() || indices.rank() == 0 || !indices.formula.known()) return std::nullopt;
  const Expr depth = indices.dims.back();
  if (!depth.is_constant() || depth.value() > kMaxRank) return std::nullopt;
  const int grid_rank = indices.rank() - 1;
  Exprs position(indices.rank());
  for (int axis = 0; axis < grid_rank; ++axis)
    position[axis] = pool.Index(grid_rank - axis, indices.dims[axis]);

  std::vector<GridSide> sides;
  int axis = 0;
  const auto skip_single_axes = [&] {
    while (axis < grid_rank && indices.dims[axis] == 1) ++axis;
  };
  for (int64_t entry = 0; entry < depth.value(); ++entry) {
    position.back() = entry;
    const Expr coordinate = FormulaAt(indices.formula, position);
    if (coordinate.is_constant()) {
      sides.push_back({.start = coordinate.value()});
      continue;
    }
    skip_single_axes();
    const Expr start = axis < grid_rank ? coordinate - position[axis] : Expr::Unknown();
    if (!start.is_constant() || start.value() < 0) return std::nullopt;
    sides.push_back({start.value(), indices.dims[axis++]});
  }
  skip_single_axes();
  if (axis < grid_rank) return std::nullopt;
  return sides;
}

}  // namespace onnxfold::movement
