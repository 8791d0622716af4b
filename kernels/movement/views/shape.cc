// Shape and Size, where dims become values.
#include <algorithm>

#include "kernels/movement/families.h"
#include "kernels/op/op_context.h"

namespace onnxfold::movement {
namespace {

Outcome Shape(OpContext& c) {
  const Fact& input = c.in(0);
  if (!input.has_shape()) {
    c.SetShape(0, DType::kInt64, {Expr::Unknown()});
    return Done();
  }
  const int64_t rank = input.rank();
  const auto clamp = [rank](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = clamp(c.Int("start", 0));
  const int64_t end = std::max(start, clamp(c.Int("end", rank)));
  Exprs dims(input.dims.begin() + start, input.dims.begin() + end);
  if (const std::optional<Ints> numbers = ToInts(dims)) {
    c.SetConstant(0, Tensor::Vector(*numbers));
    return Done();
  }
  c.SetShape(0, DType::kInt64, {end - start});
  c.SetElements(0, std::move(dims));
  return Done();
}

Outcome Size(OpContext& c) {
  c.SetShape(0, DType::kInt64, {});
  if (c.in(0).has_shape()) c.SetElements(0, {Product(c.in(0).dims)});
  return Done();
}

}  // namespace

void RegisterShapeOps(Registry& registry) {
  registry.Add("Shape", Shape, {.traits = kSymbolic | kAnyElement | kAnyInput});
  registry.Add("Size", Size, {.traits = kSymbolic | kAnyElement | kAnyInput});
}

}  // namespace onnxfold::movement
