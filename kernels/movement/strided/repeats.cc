// Expand and Tile, which read elements more than once.
#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"
#include "kernels/movement/transfer.h"

namespace onnxfold::movement {
namespace {

Outcome Expand(OpContext& c) {
  const Fact& input = c.in(0);
  if (!c.in(1).constant) RETURN_IF_ERROR(c.RequireRank(1, 1));
  const ListOperand<Exprs> operand = c.ExprOperand(1);
  if (!operand.known || std::ssize(operand.values) > kMaxRank) return SetUnranked(c, 0, input.dtype);
  ASSIGN_OR_RETURN(const Exprs target, RequireSizes(c, operand.values, "a target dim"));
  ASSIGN_OR_RETURN(const Exprs dims, c.BroadcastShapes(input.dims, target));
  if (ProvenEqual(Product(dims), Product(input.dims)) && AllPositive(input.dims)) return SetView(c, dims);

  c.SetShape(0, input.dtype, dims);
  const size_t added = dims.size() - input.dims.size();
  CarryContents(c, 0, [&](Exprs position) {
    position.erase(position.begin(), position.begin() + added);
    for (size_t axis = 0; axis < position.size(); ++axis) {
      const Expr dim = input.dims[axis];
      if (dim == dims[added + axis]) continue;
      position[axis] = dim == 1 ? 0 : Min(position[axis], dim - 1);
    }
    return position;
  });
  TransferStrided(c, [&] {
    StridedPlan plan{.box = c.OutShape(0), .from = RowMajor(c.Shape(0)), .to = RowMajor(c.OutShape(0))};
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (input.dims[axis] == 1) plan.from.strides[axis] = 0;
    }
    plan.from.strides.insert(plan.from.strides.begin(), added, 0);
    return plan;
  });
  return Done();
}

// Each axis becomes two: the copy, and the position within it.
StridedPlan TilingPlan(const Ints& shape, const Ints& tiled) {
  const Placement source = RowMajor(shape);
  StridedPlan plan;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    plan.box.insert(plan.box.end(), {tiled[axis] / shape[axis], shape[axis]});
    plan.from.strides.insert(plan.from.strides.end(), {0, source.strides[axis]});
  }
  plan.to = RowMajor(plan.box);
  return plan;
}

Outcome Tile(OpContext& c) {
  const Fact& input = c.in(0);
  ListOperand<Exprs> operand = c.ExprOperand(1);
  if (!operand.known) operand.values.resize(input.rank());
  if (operand.values.size() != input.dims.size()) return c.Invalid("repeats needs one entry for each axis");
  ASSIGN_OR_RETURN(const Exprs repeats, RequireSizes(c, operand.values, "a repeat count"));
  Exprs dims = input.dims;
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = dims[axis] * repeats[axis];
  c.SetShape(0, input.dtype, std::move(dims));
  CarryContents(c, 0, [&](Exprs position) {
    for (size_t axis = 0; axis < position.size(); ++axis) {
      if (repeats[axis] != 1) position[axis] = FloorMod(position[axis], input.dims[axis]);
    }
    return position;
  });
  TransferStrided(c, [&] { return TilingPlan(c.Shape(0), c.OutShape(0)); });
  return Done();
}

}  // namespace

void RegisterRepeats(Registry& registry) {
  registry.Add("Expand", Expand, {.required_inputs = 2, .traits = kCopies | kKeepsType, .since = 8});
  registry.Add("Tile", Tile, {.required_inputs = 2, .traits = kCopies | kKeepsType});
}

}  // namespace onnxfold::movement
