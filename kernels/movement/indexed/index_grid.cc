#include "kernels/movement/indexed/index_grid.h"

#include <algorithm>
#include <span>

#include "kernels/movement/contents.h"

namespace onnxfold::movement {
namespace {

// The first and the last tuple are the box's corners, and the others must count from one to the other.
std::optional<std::vector<GridSide>> ReadConstantGrid(const Tensor& indices) {
  if (indices.dims().empty() || indices.count() == 0 || indices.dims().back() > kMaxRank) return std::nullopt;
  const Ints entries = indices.ReadInts();
  const auto depth = static_cast<size_t>(indices.dims().back());
  const auto first = std::span(entries).first(depth);
  const auto last = std::span(entries).last(depth);
  for (size_t axis = 0; axis < depth; ++axis) {
    if (first[axis] > last[axis] || (first[axis] < 0 && first[axis] != last[axis])) return std::nullopt;
  }
  Ints tuple(first.begin(), first.end());
  for (size_t at = depth; at < entries.size(); at += depth) {
    size_t axis = depth;
    for (; axis > 0 && tuple[axis - 1] == last[axis - 1]; --axis) tuple[axis - 1] = first[axis - 1];
    if (axis == 0) return std::nullopt;
    ++tuple[axis - 1];
    if (!std::ranges::equal(tuple, std::span(entries).subspan(at, depth))) return std::nullopt;
  }
  std::vector<GridSide> sides;
  for (size_t axis = 0; axis < depth; ++axis) sides.push_back({first[axis], last[axis] - first[axis] + 1});
  return sides;
}

}  // namespace

std::optional<std::vector<GridSide>> ReadIndexGrid(const Fact& indices, ExprPool& pool) {
  if (indices.constant) return ReadConstantGrid(indices.constant);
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
