// ONNX Runtime's elementwise and joining ops on quantised tensors, each of which comes with a scale and a
// zero point.
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/shape_table.h"

namespace onnxfold::nn {
namespace {

template <int... kOperands>
Outcome BroadcastOperands(OpContext& c) {
  Exprs dims;
  for (const int operand : {kOperands...}) {
    if (!c.has_input(operand)) return c.Invalid(Cat("input ", operand, " is missing"));
    ASSIGN_OR_RETURN(dims, c.BroadcastShapes(dims, c.in(operand).dims));
  }
  return Shaped(c, std::move(dims));
}

Outcome QLinearConcat(OpContext& c) {
  constexpr int kFirst = 2, kStride = 3;
  if (!c.HasAttribute("axis")) return c.Invalid("the attribute 'axis' is missing");
  Exprs dims = c.in(kFirst).dims;
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), c.in(kFirst).rank()));
  for (int i = kFirst + kStride; i < c.input_count(); i += kStride) {
    RETURN_IF_ERROR(c.RequireRank(i, c.in(kFirst).rank()));
    const Exprs& next = c.in(i).dims;
    // The runtime passes over an empty operand, whatever its other dims are.
    const bool agrees = ProvenLe(1, Product(next)) && ProvenLe(1, Product(dims));
    for (int k = 0; k < std::ssize(dims); ++k) {
      if (k != axis && !agrees && !ProvenEqual(dims[k], next[k])) dims[k] = Expr::Unknown();
    }
    dims[axis] = dims[axis] + next[axis];
  }
  return Shaped(c, std::move(dims));
}

Outcome QLinearReduceMean(OpContext& c) {
  ASSIGN_OR_RETURN(const Ints axes, c.Axes(c.IntList("axes"), c.in(0).rank()));
  Exprs dims;
  for (int axis = 0; axis < c.in(0).rank(); ++axis) {
    const bool is_reduced = axes.empty() || std::ranges::count(axes, axis) > 0;
    if (!is_reduced || c.Int("keepdims", 1) != 0) dims.push_back(is_reduced ? 1 : c.in(0).dims[axis]);
  }
  return Shaped(c, std::move(dims));
}

Outcome QuantizeWithOrder(OpContext& c) {
  c.SetShape(0, DType::kInt8, c.in(0).dims);
  return Done();
}

Outcome DequantizeWithOrder(OpContext& c) {
  ASSIGN_OR_RETURN(c.out(0).dtype, NumberType(c, "to"));
  return SameDims(c);
}

constexpr ShapeRow kIntegerRows[] = {
    {"DequantizeWithOrder", 2, DequantizeWithOrder, ShapeRow::kOwnType},
    {"QLinearAdd", 2, BroadcastOperands<0, 3>},
    {"QLinearConcat", 3, QLinearConcat, 1},
    {"QLinearLeakyRelu", 2, SameDims},
    {"QLinearMul", 2, BroadcastOperands<0, 3>},
    {"QLinearReduceMean", 2, QLinearReduceMean},
    {"QLinearSigmoid", 2, SameDims},
    {"QLinearSoftmax", 2, SameDims},
    {"QLinearWhere", 2, BroadcastOperands<0, 1, 4>, 1},
    {"QOrderedGelu", 3, SameDims},
    {"QOrderedLayerNormalization", 3, SameDims},
    {"QuantizeWithOrder", 2, QuantizeWithOrder, ShapeRow::kOwnType},
};

}  // namespace

void RegisterContribIntegerOps(Registry& registry) { RegisterShapes(registry, kMicrosoft, kIntegerRows); }

}  // namespace onnxfold::nn
