// Ops that draw random numbers. They have shapes, and Dropout has a value outside training.
#include "kernels/numeric/families.h"
#include "kernels/numeric/types.h"

namespace onnxfold::numeric {
namespace {

Outcome RandomOfShape(OpContext& c) {
  ASSIGN_OR_RETURN(const DType type, TypeAttribute(c, "dtype", DType::kFloat));
  const std::span<const int64_t> shape = c.IntList("shape");
  if (!c.HasAttribute("shape") || !ElementCount(shape).ok()) return c.Invalid("`shape` must be a shape");
  c.SetShape(0, type, ToExprs(shape));
  return Done();
}

Outcome RandomLike(OpContext& c) {
  ASSIGN_OR_RETURN(const DType type, TypeAttribute(c, "dtype", c.in(0).dtype));
  c.SetShape(0, type, c.in(0).dims);
  return Done();
}

Outcome Multinomial(OpContext& c) {
  ASSIGN_OR_RETURN(const DType type, TypeAttribute(c, "dtype", DType::kInt32));
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  const int64_t samples = c.Int("sample_size", 1);
  if (samples < 0) return c.Invalid("`sample_size` must not be negative");
  c.SetShape(0, type, {c.in(0).dims[0], samples});
  return Done();
}

Outcome Dropout(OpContext& c) {
  const Fact& data = c.in(0);
  SetTypeLike(c, 0, data.dtype, data);
  if (c.has_output(1)) SetTypeLike(c, 1, c.opset() < 10 ? data.dtype : DType::kBool, data);
  if (c.has_input(2) && c.IntScalar(2) != Expr(0)) {
    c.MarkRandom();
    return Done();
  }
  if (!data.has_shape()) return Done();
  c.out(0) = data;
  // Before opset 12 the mask has no defined value outside training.
  if (c.has_output(1) && c.opset() >= 12) c.SetSplat(1, Tensor::FromInts(DType::kBool, {}, Ints{1}));
  return Done();
}

}  // namespace

void RegisterRandomOps(Registry& registry) {
  constexpr uint32_t kDraws = kRandom | kShapeOnly;
  registry.Add("Bernoulli", RandomLike, {.traits = kDraws});
  registry.Add("Dropout", Dropout, {.traits = kAnyInput | kMovesData});
  registry.Add("Multinomial", Multinomial, {.traits = kDraws});
  registry.Add("RandomNormal", RandomOfShape, {.required_inputs = 0, .traits = kDraws});
  registry.Add("RandomNormalLike", RandomLike, {.traits = kDraws});
  registry.Add("RandomUniform", RandomOfShape, {.required_inputs = 0, .traits = kDraws});
  registry.Add("RandomUniformLike", RandomLike, {.traits = kDraws});
}

}  // namespace onnxfold::numeric
