// GatherND and ScatterND on a grid of consecutive positions, which is how exporters spell slicing.
#include <algorithm>

#include "kernels/movement/indexed/index_grid.h"
#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/shape/rules.h"

namespace onnxfold {
namespace {

using movement::GridSide;

// A box of the data that is whole along every axis but at most one.
struct GridBox {
  Exprs dims;
  std::optional<int64_t> axis;
  int64_t start = 0;
};

std::optional<GridBox> BoxOfGrid(Rewriter& r, const Node& node) {
  const Fact& data = node.input(0)->fact;
  const Fact& indices = node.input(1)->fact;
  if (node.output() == nullptr || !data.has_shape()) return std::nullopt;
  const std::optional<std::vector<GridSide>> sides = movement::ReadIndexGrid(indices, r.model().exprs);
  if (!sides || sides->size() > data.dims.size()) return std::nullopt;
  GridBox box{.dims = data.dims};
  for (int64_t axis = 0; axis < std::ssize(*sides); ++axis) {
    const GridSide& side = (*sides)[axis];
    const Expr start = side.start < 0 ? data.dims[axis] + side.start : side.start;
    if (start == 0 && ProvenEqual(side.count, data.dims[axis])) continue;
    const bool is_inside = ProvenLe(0, start) && ProvenLe(start + side.count, data.dims[axis]);
    if (box.axis || !start.is_constant() || !is_inside) return std::nullopt;
    box.axis = axis;
    box.start = start.value();
    box.dims[axis] = side.count;
  }
  return box;
}

// The rebuilding pass later reads the length from a tensor that stays, which frees the grid.
Value* EmitGridPrefix(Rewriter& r, Node& gather, int64_t axis, Expr length) {
  const Exprs& grid = gather.input(1)->fact.dims;
  const int64_t grid_axis = std::ranges::find(grid, length) - grid.begin();
  Value* end = r.Emit("Gather", {r.Emit("Shape", {gather.input(1)}), r.IntVector({grid_axis})});
  return r.Emit("Slice", {gather.input(0), r.IntVector({0}), end, r.IntVector({axis})});
}

// The tuples list the box in row-major order, so the result is the box under another shape.
bool SliceGatheredGrid(Rewriter& r, Node& node) {
  // Constant indices take no node that the slicing would save.
  if (node.input(1)->fact.constant || IntOf(node, "batch_dims", 0) != 0) return false;
  const std::optional<GridBox> box = BoxOfGrid(r, node);
  if (!box || !node.output()->fact.has_shape()) return false;
  const Exprs dims = node.output()->fact.dims;
  if (!r.CanView(box->dims, dims)) return false;
  Value* part = node.input(0);
  if (box->axis) {
    const Expr length = box->dims[*box->axis];
    if (!HasOneUse(node.input(1)) || (!length.is_constant() && box->start != 0)) return false;
    part = length.is_constant() ? r.EmitSlice(part, {box->start}, {box->start + length.value()}, {*box->axis})
                                : EmitGridPrefix(r, node, *box->axis, length);
  }
  return r.Replace(node.output(), r.EmitView(part, dims));
}

// The updates fill the box, and the rest of the data lies before and after it along one axis.
bool JoinScatteredGrid(Rewriter& r, Node& node) {
  // A grid takes at least this many nodes, which pay for the Slices once all of its users have gone.
  constexpr int64_t kGridNodes = 4;
  Value* const data = node.input(0);
  const Fact& updates = node.input(2)->fact;
  if (StringOf(node, "reduction", "none") != "none" || !updates.has_shape()) return false;
  const std::optional<GridBox> box = BoxOfGrid(r, node);
  if (!box || !r.CanView(updates.dims, box->dims)) return false;
  if (!box->axis) {
    return r.Replace(node.output(), r.EmitView(node.input(2), box->dims));
  }
  const int64_t axis = *box->axis;
  const Expr end = box->dims[axis] + box->start;
  const bool has_before = box->start > 0;
  const bool has_after = !ProvenEqual(end, data->fact.dims[axis]);
  const int64_t slices = (has_before ? 1 : 0) + (has_after ? 1 : 0);
  const bool pays = node.input(1)->is_constant() || slices * std::ssize(node.input(1)->uses) <= kGridNodes;
  if (!end.is_constant() || !pays) return false;

  std::vector<Value*> pieces;
  if (has_before) pieces.push_back(r.EmitSlice(data, {0}, {box->start}, {axis}));
  pieces.push_back(r.EmitView(node.input(2), box->dims));
  if (has_after) pieces.push_back(r.EmitSlice(data, {end.value()}, {kInt64Max}, {axis}));
  return r.Replace(node.output(), r.Emit("Concat", pieces, {IntAttribute("axis", axis)}));
}

}  // namespace

void AddIndexGridRules(Pipeline& pipeline) {
  constexpr std::string_view kName = "slice-index-grids";
  constexpr std::string_view kSummary =
      "Turns GatherND and ScatterND on a grid of consecutive positions into slicing";
  pipeline.rules.push_back({kName, kSummary, {"GatherND"}, SliceGatheredGrid, Numerics::kExact});
  pipeline.rules.push_back({kName, kSummary, {"ScatterND"}, JoinScatteredGrid, Numerics::kExact});
}

}  // namespace onnxfold
