#include "kernels/nn/shape_table.h"

namespace onnxfold::nn {
namespace {

Outcome ApplyRow(const ShapeRow& row, OpContext& c) {
  if (row.type_of != ShapeRow::kOwnType) {
    if (!c.has_input(row.type_of)) return c.Invalid(Cat("input ", row.type_of, " is missing"));
    c.out(0) = {.kind = ValueKind::kTensor, .dtype = c.in(row.type_of).dtype};
  }
  for (int i = 0; i < c.input_count(); ++i) {
    const Fact& input = c.in(i);
    if (!c.has_input(i) || input.kind == ValueKind::kOther) continue;
    if (!input.has_shape() || input.dtype == DType::kUndefined) return Done();
  }
  return row.shape(c);
}

}  // namespace

void RegisterShapes(Registry& registry, std::string_view domain, std::span<const ShapeRow> rows) {
  for (const ShapeRow& row : rows) {
    registry.Add(row.name, [&row](OpContext& c) { return ApplyRow(row, c); },
                 {row.required_inputs, kShapeOnly | kAnyInput | kAnyElement | row.traits, domain});
  }
}

Outcome Shaped(OpContext& c, Exprs dims) {
  c.SetShape(0, c.out(0).dtype, std::move(dims));
  return Done();
}

Outcome SameDims(OpContext& c) { return Shaped(c, c.in(0).dims); }

Outcome WithLastDim(OpContext& c, Expr last) {
  RETURN_IF_ERROR(c.RequireRank(0, 1, kMaxRank));
  Exprs dims = c.in(0).dims;
  dims.back() = last;
  return Shaped(c, std::move(dims));
}

void SetLike(OpContext& c, int output, int input) {
  if (c.has_output(output) && c.has_input(input)) c.SetShape(output, c.in(input).dtype, c.in(input).dims);
}

}  // namespace onnxfold::nn
