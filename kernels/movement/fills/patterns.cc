// Trilu, EyeLike and OneHot, which choose each element by its position.
#include <algorithm>
#include <cmath>

#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"
#include "kernels/movement/transfer.h"

namespace onnxfold::movement {
namespace {

void CarryTriangle(OpContext& c, Expr diagonal, bool upper) {
  Fact& result = c.out(0);
  const Tensor splat = SplatOf(c, 0);
  if (splat && splat.Equals(Tensor::Copy(result.dtype, {}, Transfer::Zero()))) {
    result.splat = splat;
    return;
  }
  const Expr formula = WantsFormula(c, 0) ? FormulaOf(c, 0) : Expr::Unknown();
  if (!formula.known()) return;
  const Exprs position = PositionsIn(c, result.dims);
  const Expr above = position[result.rank() - 1] - position[result.rank() - 2];
  result.formula = Select(upper ? Le(diagonal, above) : Le(above, diagonal), formula, 0);
}

Outcome Trilu(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2, kMaxRank));
  const bool upper = c.Int("upper", 1) != 0;
  const Expr diagonal = c.has_input(1) ? c.IntScalar(1) : 0;
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  if (!c.is_recipe()) CarryTriangle(c, diagonal, upper);
  std::optional<Transfer> transfer = diagonal.is_constant() ? Transfer::Begin(c) : std::nullopt;
  if (!transfer) return Done();

  const AxisSplit rows(c.Shape(0), c.in(0).rank() - 2);
  const int64_t k = std::clamp(diagonal.value(), -rows.length, rows.inner);
  const std::byte* const source = transfer->Source(0);
  std::byte* const target = transfer->Target(0);
  Fill(target, c.Count(0), Transfer::Zero(), transfer->width());
  for (int64_t row = 0; row < rows.outer * rows.length; ++row) {
    const int64_t edge = std::clamp<int64_t>(row % rows.length + k + (upper ? 0 : 1), 0, rows.inner);
    const int64_t start = row * rows.inner + (upper ? edge : 0);
    transfer->CopyRun(source, start, target, start, upper ? rows.inner - edge : edge);
  }
  return Done();
}

Tensor EyeTensor(DType type, const Ints& shape, int64_t diagonal) {
  const size_t width = ElementWidth(type);
  const int64_t k = std::clamp(diagonal, -shape[0], shape[1]);
  const double one = 1;
  Buffer buffer(shape[0] * shape[1] * width);
  Fill(buffer.data(), shape[0] * shape[1], Transfer::Zero(), width);
  for (int64_t row = std::max<int64_t>(-k, 0); row < std::min(shape[0], shape[1] - k); ++row) {
    ConvertElements(DType::kDouble, &one, type, buffer.data() + (row * shape[1] + row + k) * width, 1);
  }
  return Tensor::Owned(type, shape, std::move(buffer).Freeze());
}

Outcome EyeLike(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  const DType type = c.HasAttribute("dtype") ? DTypeFromCode(c.Int("dtype", 0)) : c.in(0).dtype;
  if (!IsIntegerOrBool(type) && !IsFloat(type)) return c.Invalid("dtype must be a real type");
  const int64_t diagonal = c.Int("k", 0);
  Fact& result = c.SetShape(0, type, c.in(0).dims);
  const std::optional<Ints> shape = result.StaticShape();
  const int64_t bytes = shape ? TensorBytes(type, *shape).value_or(kInt64Max) : kInt64Max;
  // Only the input's shape matters, so it need not be a constant.
  if (bytes < kInt64Max && (bytes <= c.options().max_growth || c.InputsAreConstant()) && c.Fits(bytes)) {
    c.SetConstant(0, EyeTensor(type, *shape, diagonal));
  } else if (IsIntegerOrBool(type)) {
    const Exprs position = PositionsIn(c, result.dims);
    result.formula = Eq(position[1] - position[0], diagonal);
  }
  return Done();
}

// OneHot truncates a depth that is a float.
Expr OneHotDepth(OpContext& c) {
  constexpr double kMaxDepth = 0x1p62;
  if (IsInteger(c.in(1).dtype)) return AsSize(c, c.IntScalar(1));
  const std::optional<double> depth = c.RealScalar(1);
  return depth && std::abs(*depth) < kMaxDepth ? static_cast<int64_t>(*depth) : Expr::Unknown();
}

Outcome OneHot(OpContext& c) {
  const Fact& indices = c.in(0);
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", -1), indices.rank() + 1));
  const Expr depth = OneHotDepth(c);
  if (depth.known()) RETURN_IF_ERROR(c.RequireLe(0, depth, "zero and the depth"));
  Exprs dims = indices.dims;
  dims.insert(dims.begin() + axis, depth);
  c.SetShape(0, c.in(2).dtype, std::move(dims));
  if (!c.InputsAreConstant() || !depth.is_constant()) return Done();
  if (c.Count(2) != 2) return c.Invalid("values must have two elements");
  if (!IsInteger(indices.dtype) && !IsFloat(indices.dtype)) return c.Invalid("the indices must be numbers");

  const std::span<const double> hot = c.Read<double>(0);
  if (std::ranges::any_of(hot, [](double index) { return index != std::trunc(index); })) {
    return Declined("runtimes differ on an index that is no whole number");
  }
  if (c.opset() < 11 && std::ranges::any_of(hot, [](double index) { return index < 0; })) {
    return Declined("runtimes differ on a negative index before opset 11");
  }
  std::optional<Transfer> transfer = Transfer::Begin(c, {2});
  if (!transfer) return Done();
  const AxisSplit rows(c.OutShape(0), axis);
  const std::byte* const values = transfer->Source(2);
  std::byte* const target = transfer->Target(0);
  Fill(target, c.OutCount(0), values, transfer->width());
  const auto length = static_cast<double>(rows.length);
  for (int64_t i = 0; i < std::ssize(hot); ++i) {
    if (hot[i] < -length || hot[i] >= length) continue;
    const auto row = static_cast<int64_t>(hot[i] < 0 ? hot[i] + length : hot[i]);
    transfer->CopyRun(values, 1, target, (i / rows.inner * rows.length + row) * rows.inner + i % rows.inner,
                      1);
  }
  return Done();
}

}  // namespace

void RegisterPatterns(Registry& registry) {
  registry.Add("Trilu", Trilu, {.traits = kCopies | kKeepsType, .since = 14});
  registry.Add("EyeLike", EyeLike, {.traits = kSymbolic, .since = 9});
  registry.Add("OneHot", OneHot, {.required_inputs = 3, .traits = kAnyElement | kStep, .since = 9});
}

}  // namespace onnxfold::movement
