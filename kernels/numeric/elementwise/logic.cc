// Comparisons, logic, operations on bits, and Where.
#include <cmath>
#include <functional>
#include <type_traits>

#include "kernels/numeric/elementwise/map.h"
#include "kernels/numeric/families.h"
#include "kernels/op/symbolic.h"

namespace onnxfold::numeric {
namespace {

// A bool in a file may be any byte, so it is read as one.
using Flag = uint8_t;

void BinarySymbolic(OpContext& c, Expr (*scalar)(Expr, Expr)) {
  if (!c.InputsAreConstant())
    MapSymbolic(c, [scalar](std::span<const Expr> x) { return scalar(x[0], x[1]); });
}

Expr Gt(Expr a, Expr b) { return Lt(b, a); }
Expr Ge(Expr a, Expr b) { return Le(b, a); }
Expr Differ(Expr a, Expr b) { return Select(a, Not(b), b); }

template <typename Comparison, Expr (*kSymbolicForm)(Expr, Expr)>
Outcome Compare(OpContext& c) {
  RETURN_IF_ERROR(SetBinaryShape(c, DType::kBool));
  BinarySymbolic(c, kSymbolicForm);
  return WithOrderedType(c.in(0).dtype, [&]<typename T>(T) { return Fold<bool, T, T>(c, Comparison{}); });
}

Outcome Equal(OpContext& c) {
  const DType type = c.in(0).dtype;
  if (IsFloat(type) || IsIntegerOrBool(type)) return Compare<std::equal_to<>, Eq>(c);
  RETURN_IF_ERROR(SetBinaryShape(c, DType::kBool));
  if (type != DType::kString) return Declined("it is not defined for complex numbers");
  return Fold<bool, std::string_view, std::string_view>(c, std::equal_to<>{}, kLibraryCallWork);
}

template <typename Operation, Expr (*kSymbolicForm)(Expr, Expr)>
Outcome Connective(OpContext& c) {
  RETURN_IF_ERROR(SetBinaryShape(c, DType::kBool));
  if (c.in(0).dtype != DType::kBool) return c.Invalid("the operands must be bool");
  BinarySymbolic(c, kSymbolicForm);
  return Fold<bool, Flag, Flag>(c, [](Flag a, Flag b) { return Operation{}(a, b) != 0; });
}

Outcome Negation(OpContext& c) {
  SetUnaryShape(c);
  if (c.in(0).dtype != DType::kBool) return c.Invalid("the operand must be bool");
  if (!c.InputsAreConstant()) MapSymbolic(c, [](std::span<const Expr> x) { return Not(x[0]); });
  return Fold<bool, Flag>(c, [](Flag x) { return x == 0; });
}

Outcome RequireIntegers(OpContext& c) {
  return IsIntegerOrBool(c.in(0).dtype) ? Done() : c.Invalid("the operands must be integers");
}

template <typename Operation>
Outcome Bitwise(OpContext& c) {
  RETURN_IF_ERROR(SetBinaryShape(c, c.in(0).dtype));
  RETURN_IF_ERROR(RequireIntegers(c));
  return Fold<uint64_t, uint64_t, uint64_t>(c, Operation{});
}

Outcome BitwiseNot(OpContext& c) {
  SetUnaryShape(c);
  if (!IsInteger(c.in(0).dtype)) return c.Invalid("the operand must be an integer");
  return Fold<uint64_t, uint64_t>(c, std::bit_not<>{});
}

// Shifts are done in 64 bits, where a narrower type's bits leave by themselves.
Outcome BitShift(OpContext& c) {
  RETURN_IF_ERROR(SetBinaryShape(c, c.in(0).dtype));
  RETURN_IF_ERROR(RequireIntegers(c));
  const std::string_view direction = c.String("direction");
  if (direction == "LEFT") {
    return Fold<uint64_t, uint64_t, uint64_t>(c, [](uint64_t x, uint64_t n) { return n < 64 ? x << n : 0; });
  }
  if (direction != "RIGHT") return c.Invalid("`direction` must be LEFT or RIGHT");
  return WithIntegerType(c.in(0).dtype, [&]<typename T>(T) {
    return Fold<T, T, uint64_t>(c, [](T x, uint64_t n) { return n < 64 ? x >> n : x >> 63 >> 1; });
  });
}

Outcome IsNan(OpContext& c) {
  c.SetShape(0, DType::kBool, c.in(0).dims);
  return Fold<bool, double>(c, [](double x) { return std::isnan(x); });
}

Outcome IsInf(OpContext& c) {
  c.SetShape(0, DType::kBool, c.in(0).dims);
  const bool negative = c.Int("detect_negative", 1) != 0;
  const bool positive = c.Int("detect_positive", 1) != 0;
  return Fold<bool, double>(c, [=](double x) { return std::isinf(x) && (x < 0 ? negative : positive); });
}

// Elements are chosen as bits, in words of their width.
template <typename Word, int64_t kWords = 1>
bool ChooseBlock(const Blocks& in, void* out, int64_t count) {
  const auto* condition = static_cast<const Flag*>(in[0]);
  const auto* x = static_cast<const Word*>(in[1]);
  const auto* y = static_cast<const Word*>(in[2]);
  auto* chosen = static_cast<Word*>(out);
  Vectorized(BestIsa(), [=] {
#pragma omp simd
    for (int64_t i = 0; i < count * kWords; ++i) {
      const Word if_true = x[i];
      const Word if_false = y[i];
      chosen[i] = condition[i / kWords] != 0 ? if_true : if_false;
    }
  });
  return true;
}

auto ChooserFor(DType type) {
  switch (ElementWidth(type)) {
    case 1:
      return &ChooseBlock<uint8_t>;
    case 2:
      return &ChooseBlock<uint16_t>;
    case 4:
      return &ChooseBlock<uint32_t>;
    case 8:
      return &ChooseBlock<uint64_t>;
    default:
      return &ChooseBlock<uint64_t, 2>;
  }
}

Outcome Where(OpContext& c) {
  const DType type = c.in(1).dtype;
  RETURN_IF_ERROR(RequireOneType(c, 1, 3));
  RETURN_IF_ERROR(SetBroadcastShape(c, type, 3));
  if (c.in(0).dtype != DType::kBool) return c.Invalid("the condition must be bool");
  if (!c.InputsAreConstant())
    MapSymbolic(c, [](std::span<const Expr> x) { return Select(x[0], x[1], x[2]); });
  if (c.EvaluateOrDefer(c.OutCount(0))) {
    RunMap(PlanMap(c, 3), std::array{DType::kBool, type, type}, type, ChooserFor(type));
  }
  return Done();
}

}  // namespace

void RegisterLogic(Registry& registry) {
  constexpr uint32_t kPredicate = kPointwise | kBroadcasts | kSymbolic | kStep;
  constexpr uint32_t kBinary = kElementwise | kBroadcasts;
  constexpr OpSpec kConnective{2, kBinary | kSymbolic | kCommutative};
  registry.Add("And", Connective<std::bit_and<>, And>, kConnective);
  registry.Add("BitShift", BitShift, {2, kBinary});
  registry.Add("BitwiseAnd", Bitwise<std::bit_and<>>, {2, kBinary | kCommutative});
  registry.Add("BitwiseNot", BitwiseNot, {1, kElementwise});
  registry.Add("BitwiseOr", Bitwise<std::bit_or<>>, {2, kBinary | kCommutative});
  registry.Add("BitwiseXor", Bitwise<std::bit_xor<>>, {2, kBinary | kCommutative});
  registry.Add("Equal", Equal, {2, kPredicate | kCommutative | kAnyElement});
  registry.Add("Greater", Compare<std::greater<>, Gt>, {2, kPredicate});
  registry.Add("GreaterOrEqual", Compare<std::greater_equal<>, Ge>, {2, kPredicate});
  registry.Add("IsInf", IsInf, {1, kPointwise});
  registry.Add("IsNaN", IsNan, {1, kPointwise});
  registry.Add("Less", Compare<std::less<>, Lt>, {2, kPredicate});
  registry.Add("LessOrEqual", Compare<std::less_equal<>, Le>, {2, kPredicate});
  registry.Add("Not", Negation, {1, kElementwise | kSymbolic});
  registry.Add("Or", Connective<std::bit_or<>, Or>, kConnective);
  registry.Add("Where", Where, {3, kPointwise | kBroadcasts | kSymbolic | kAnyElement});
  registry.Add("Xor", Connective<std::bit_xor<>, Differ>, kConnective);
}

}  // namespace onnxfold::numeric
