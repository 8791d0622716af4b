// Arithmetic on two broadcast operands.
#include <cmath>
#include <functional>
#include <type_traits>

#include "ir/expr_pool.h"
#include "kernels/math/power.h"
#include "kernels/numeric/elementwise/map.h"
#include "kernels/numeric/families.h"
#include "kernels/op/symbolic.h"

namespace onnxfold::numeric {
namespace {

template <typename Operation, FloatStep kStep>
Outcome WrappingArithmetic(OpContext& c) {
  const DType type = c.in(0).dtype;
  RETURN_IF_ERROR(SetBinaryShape(c, type));
  if (c.InputsAreConstant()) {
    return WithWrappingType(type, [&]<typename T>(T) { return Fold<T, T, T>(c, Operation{}); });
  }
  if (IsFloat(type)) {
    FloatSymbolic(c, kStep);
  } else {
    MapSymbolic(c, [](std::span<const Expr> x) { return Operation{}(x[0], x[1]); });
  }
  return Done();
}

Outcome Div(OpContext& c) {
  const DType type = c.in(0).dtype;
  RETURN_IF_ERROR(SetBinaryShape(c, type));
  if (IsFloat(type)) {
    if (!c.InputsAreConstant()) FloatSymbolic(c, FloatStep::kDiv);
    return WithFloatType(type, [&]<typename T>(T) { return Fold<T, T, T>(c, std::divides<>{}); });
  }
  if (!c.InputsAreConstant()) MapSymbolic(c, [](std::span<const Expr> x) { return TruncDiv(x[0], x[1]); });
  const int64_t least = IntegerRange(type).lo;
  const bool defined = WithIntegerType(type, [&]<typename T>(T) {
    return FoldPartial<T>(c, [least](T a, T b) -> std::optional<T> {
      const bool overflows = std::is_signed_v<T> && a == static_cast<T>(least) && b == static_cast<T>(-1);
      if (b == 0 || overflows) return std::nullopt;
      return a / b;
    });
  });
  return defined ? Done()
                 : c.Invalid("integer division by zero, or of the least integer by -1, is undefined");
}

template <typename T>
std::optional<T> IntegerRemainder(T a, T b, bool floors) {
  if (b == 0) return std::nullopt;
  if constexpr (std::is_signed_v<T>) {
    const T remainder = b == -1 ? 0 : a % b;
    return floors && remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
  } else {
    return a % b;
  }
}

double RealRemainder(double a, double b, bool floors) {
  const double remainder = std::fmod(a, b);
  if (!floors) return remainder;
  if (remainder == 0) return std::copysign(0.0, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

Outcome Mod(OpContext& c) {
  const DType type = c.in(0).dtype;
  RETURN_IF_ERROR(SetBinaryShape(c, type));
  const int64_t mode = c.Int("fmod", 0);
  if (mode != 0 && mode != 1) return c.Invalid("`fmod` must be 0 or 1");
  const bool floors = mode == 0;
  if (IsFloat(type)) {
    if (floors && c.opset() < 28) return c.Invalid("floats need `fmod` to be 1 before opset 28");
    return Fold<double, double, double>(
        c, [floors](double a, double b) { return RealRemainder(a, b, floors); }, kLibraryCallWork);
  }
  if (!c.InputsAreConstant()) {
    MapSymbolic(c, [floors](std::span<const Expr> x) {
      const bool signs_agree = floors || (ProvenLe(0, x[0]) && ProvenLe(0, x[1]));
      return signs_agree ? FloorMod(x[0], x[1]) : x[0] - TruncDiv(x[0], x[1]) * x[1];
    });
  }
  const bool defined = WithIntegerType(type, [&]<typename T>(T) {
    return FoldPartial<T>(c, [floors](T a, T b) { return IntegerRemainder(a, b, floors); });
  });
  return defined ? Done() : c.Invalid("an integer remainder by zero is undefined");
}

Expr SmallPower(Expr base, Expr exponent) {
  constexpr int64_t kLargestExponent = 4;
  if (!exponent.is_constant() || exponent.value() < 0 || exponent.value() > kLargestExponent) return {};
  // Runtimes go through double, which differs from wrapping arithmetic on large data.
  if (HasData(base)) return {};
  return Product(Exprs(exponent.value(), base));
}

Outcome Pow(OpContext& c) {
  RETURN_IF_ERROR(SetBroadcastShape(c, c.in(0).dtype, 2));
  if (IsFloat(c.in(0).dtype)) {
    return Fold<double, double, double>(
        c, [](double a, double b) { return math::Pow(a, b); }, kLibraryCallWork);
  }
  if (!c.InputsAreConstant()) MapSymbolic(c, [](std::span<const Expr> x) { return SmallPower(x[0], x[1]); });
  const bool exact = FoldPartial<double>(c, [](double a, double b) -> std::optional<double> {
    const double power = math::Pow(a, b);
    return std::abs(power) < 0x1p53 ? std::optional(power) : std::nullopt;
  });
  return exact ? Done() : Declined("runtimes differ on an integer power that overflows its type or double");
}

Outcome PRelu(OpContext& c) {
  RETURN_IF_ERROR(SetBinaryShape(c, c.in(0).dtype));
  return WithOrderedType(c.in(0).dtype, [&]<typename T>(T) {
    using Product = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    return Fold<T, T, T>(c, [](T x, T slope) {
      return x < T{} ? static_cast<T>(static_cast<Product>(x) * static_cast<Product>(slope)) : x;
    });
  });
}

}  // namespace

void RegisterArithmetic(Registry& registry) {
  constexpr uint32_t kTraits = kElementwise | kBroadcasts | kSymbolic;
  registry.Add("Add", WrappingArithmetic<std::plus<>, FloatStep::kAdd>, {2, kTraits | kCommutative});
  registry.Add("Div", Div, {2, kTraits});
  registry.Add("Mod", Mod, {2, kTraits | kStep});
  registry.Add("Mul", WrappingArithmetic<std::multiplies<>, FloatStep::kMul>, {2, kTraits | kCommutative});
  registry.Add("Pow", Pow, {2, kTraits | kRounds});
  registry.Add("PRelu", PRelu, {2, kElementwise});
  registry.Add("Sub", WrappingArithmetic<std::minus<>, FloatStep::kSub>, {2, kTraits});
}

}  // namespace onnxfold::numeric
