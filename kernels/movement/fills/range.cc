// Range: its length, its elements, and their formula where the bounds are symbolic.
#include <cmath>

#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"

namespace onnxfold::movement {
namespace {

// Below this, float holds every whole number.
constexpr double kWholeFloats = 1 << 24;

Expr StepCount(Expr start, Expr limit, Expr delta) {
  if (IsPositive(delta)) return CeilDiv(Max(limit - start, 0), delta);
  if (IsPositive(-delta)) return CeilDiv(Max(start - limit, 0), -delta);
  return Expr::Unknown();
}

Outcome IntegerRangeOp(OpContext& c) {
  const Expr start = c.IntScalar(0);
  const Expr delta = c.IntScalar(2);
  Fact& result = c.SetShape(0, c.in(0).dtype, {AsSize(c, StepCount(start, c.IntScalar(1), delta))});
  if (!result.dims[0].is_constant() && c.InputsAreConstant()) return Declined("its length overflows");
  if (WantsFormula(c, 0) || !c.InputsAreConstant()) {
    if (!result.dims[0].known()) result.dims[0] = c.DataDim(0, 0);
    if (result.dims[0] != 0) result.formula = start + delta * PositionsIn(c, result.dims)[0];
  }
  if (!c.EvaluateOrDefer(c.OutCount(0))) return Done();
  int64_t position = 0;
  for (int64_t& element : c.Write<int64_t>(0)) element = start.value() + delta.value() * position++;
  return Done();
}

// A float operand that is a whole number and not negative, so that arithmetic on it is exact.
Expr WholeOperand(const OpContext& c, int input) {
  const Fact& operand = c.in(input);
  if (operand.elements.size() == 1 && operand.denominator == 1) return operand.elements[0];
  const double value = c.RealScalar(input).value_or(-1);
  return value >= 0 && value < kWholeFloats && value == std::floor(value) ? static_cast<int64_t>(value)
                                                                          : Expr::Unknown();
}

// Runtimes subtract and divide in either precision, so the length is known only where all ways agree.
absl::StatusOr<int64_t> FloatStepCount(OpContext& c, double start, double limit, double delta) {
  constexpr double kMaxLength = 0x1p62;
  const double count = std::ceil((limit - start) / delta);
  if (!(std::abs(count) < kMaxLength)) return c.Invalid("its length is not finite");
  if (c.in(0).dtype != DType::kDouble && count > 0) {
    const auto distance = static_cast<float>(limit - start);
    if (std::ceil(distance / delta) != count || std::ceil(distance / static_cast<float>(delta)) != count) {
      return Declined("its length depends on how the runtime rounds");
    }
  }
  return std::max<int64_t>(static_cast<int64_t>(count), 0);
}

// Whether adding the step again and again, as runtimes may, rounds nothing in float.
bool StepsAreExact(double start, double delta, int64_t count) {
  constexpr double kScale = 256;
  const auto is_whole = [](double value) { return value * kScale == std::floor(value * kScale); };
  const double reach = std::abs(start) + std::abs(delta) * static_cast<double>(count);
  if (start == std::floor(start) && delta == std::floor(delta)) return reach < kWholeFloats;
  return is_whole(start) && is_whole(delta) && reach * kScale < kWholeFloats;
}

Outcome FloatRangeOp(OpContext& c) {
  const DType type = c.in(0).dtype;
  if (!c.InputsAreConstant()) {
    const bool holds_dims = type == DType::kFloat || type == DType::kDouble;
    const Expr count = StepCount(WholeOperand(c, 0), WholeOperand(c, 1), WholeOperand(c, 2));
    c.SetShape(0, type, {holds_dims ? AsSize(c, count) : Expr::Unknown()});
    return Done();
  }
  const double start = c.Read<double>(0)[0];
  const double delta = c.Read<double>(2)[0];
  c.SetShape(0, type, {Expr::Unknown()});
  ASSIGN_OR_RETURN(const int64_t count, FloatStepCount(c, start, c.Read<double>(1)[0], delta));
  c.SetShape(0, type, {count});
  if (BitWidth(type) < 32 && c.Int("stash_type", 1) != 1)
    return Declined("its steps add up in a narrow type");
  if (c.options().exact && !StepsAreExact(start, delta, count)) {
    c.Withhold(Obstacle::kExact);
    return Done();
  }
  if (!c.EvaluateOrDefer(count)) return Done();
  const std::span<double> elements = c.Write<double>(0);
  for (int64_t i = 0; i < count; ++i) elements[i] = i == 0 ? start : start + static_cast<double>(i) * delta;
  return Done();
}

Outcome Range(OpContext& c) {
  const DType type = c.in(0).dtype;
  for (int i = 0; i < 3; ++i) {
    if (c.in(i).dtype != type) return c.Invalid("start, limit and delta must have one element type");
    if (c.in(i).StaticCount() >= 0 && c.Count(i) != 1)
      return c.Invalid("start, limit and delta must be scalars");
  }
  if (c.RealScalar(2) == 0.0) return c.Invalid("delta must not be 0");
  if (IsSignedInteger(type)) return IntegerRangeOp(c);
  return IsFloat(type) ? FloatRangeOp(c) : c.Invalid("it takes floats and signed integers");
}

}  // namespace

void RegisterRange(Registry& registry) {
  registry.Add("Range", Range, {.required_inputs = 3, .traits = kSymbolic | kKeepsType | kStep, .since = 11});
}

}  // namespace onnxfold::movement
