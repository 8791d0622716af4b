// Mathematical functions of one operand.
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "kernels/math/circular.h"
#include "kernels/math/erf.h"
#include "kernels/math/exponential.h"
#include "kernels/numeric/elementwise/map.h"
#include "kernels/numeric/families.h"
#include "kernels/op/symbolic.h"

namespace onnxfold::numeric {
namespace {

// An op on any numbers, given for each of the types that loops compute in, and for expressions.
template <typename Scalar>
Outcome NumberFunction(OpContext& c, Scalar scalar, Expr (*symbolic)(Expr)) {
  SetUnaryShape(c);
  if (!c.InputsAreConstant()) MapSymbolic(c, [symbolic](std::span<const Expr> x) { return symbolic(x[0]); });
  return WithOrderedType(c.in(0).dtype, [&]<typename T>(T) { return Fold<T, T>(c, scalar); });
}

template <typename T>
T Negated(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(0 - static_cast<uint64_t>(x));
  } else {
    return -x;
  }
}

Outcome Negate(OpContext& c) {
  return NumberFunction(
      c, [](auto x) { return Negated(x); }, [](Expr x) { return -x; });
}

Outcome Magnitude(OpContext& c) {
  const auto magnitude = []<typename T>(T x) {
    if constexpr (std::is_integral_v<T>) {
      return x < T{} ? Negated(x) : x;
    } else {
      return std::abs(x);
    }
  };
  return NumberFunction(c, magnitude, Abs);
}

Outcome Sign(OpContext& c) {
  const auto sign = []<typename T>(T x) {
    if (x == T{}) return T{};
    if (x < T{}) return Negated(T{1});
    return x > T{} ? T{1} : x;
  };
  return NumberFunction(c, sign, [](Expr x) { return Max(-1, Min(x, 1)); });
}

Outcome Relu(OpContext& c) {
  return NumberFunction(
      c, []<typename T>(T x) { return x < T{} ? T{} : x; }, [](Expr x) { return Max(x, 0); });
}

// A correctly rounded function of floats.
template <typename Scalar>
Outcome ExactFunction(OpContext& c, Scalar scalar, std::optional<FloatStep> step = {}) {
  SetUnaryShape(c);
  RETURN_IF_ERROR(RequireFloat(c));
  if (step && !c.InputsAreConstant()) FloatSymbolic(c, *step);
  return WithFloatType(c.in(0).dtype, [&]<typename T>(T) { return Fold<T, T>(c, scalar); });
}

Outcome Ceil(OpContext& c) {
  return ExactFunction(
      c, [](auto x) { return std::ceil(x); }, FloatStep::kCeil);
}
Outcome Floor(OpContext& c) {
  return ExactFunction(
      c, [](auto x) { return std::floor(x); }, FloatStep::kFloor);
}
Outcome Reciprocal(OpContext& c) {
  return ExactFunction(c, [](auto x) { return 1 / x; });
}
Outcome Round(OpContext& c) {
  return ExactFunction(c, [](auto x) { return std::rint(x); });
}
Outcome Sqrt(OpContext& c) {
  return ExactFunction(c, [](auto x) { return std::sqrt(x); });
}

Outcome Exp(OpContext& c) {
  if (c.in(0).dtype != DType::kFloat) return RealKernel<math::Exp>(c);
  SetUnaryShape(c);
  return Fold<float, float>(
      c, [](float x) { return math::WithPlainNan(math::ExpFloat(x)); }, kLibraryCallWork);
}

// Only a block of small angles has vector code. Both ways give the same bits.
template <double (math::Angle::*kFunction)() const>
Outcome FunctionOfAngle(OpContext& c) {
  SetUnaryShape(c);
  RETURN_IF_ERROR(RequireFloat(c));
  if (!c.EvaluateOrDefer(SaturatingMul(c.OutCount(0), kLibraryCallWork))) return Done();
  const auto loop = [](const Blocks& in, void* out, int64_t count) {
    const std::span angles(static_cast<const double*>(in[0]), static_cast<size_t>(count));
    auto* results = static_cast<double*>(out);
    if (std::ranges::all_of(angles, math::Angle::IsSmall)) {
      MapBlock<double, double>([](double x) { return (math::Angle::OfSmall(x).*kFunction)(); }, in, results,
                               count, std::index_sequence<0>{});
    } else {
      std::ranges::transform(angles, results,
                             [](double x) { return math::WithPlainNan((math::Angle::Of(x).*kFunction)()); });
    }
    return true;
  };
  RunMap(PlanMap(c, 1), std::array{DType::kDouble}, DType::kDouble, loop);
  return Done();
}

}  // namespace

void RegisterUnaryMath(Registry& registry) {
  constexpr OpSpec kWithExpressions{.traits = kElementwise | kSymbolic};
  constexpr OpSpec kToWholeNumber{.traits = kElementwise | kSymbolic | kStep};
  registry.Add("Abs", Magnitude, kWithExpressions);
  registry.Add("Ceil", Ceil, kToWholeNumber);
  registry.Add("Floor", Floor, kToWholeNumber);
  registry.Add("Neg", Negate, kWithExpressions);
  registry.Add("Reciprocal", Reciprocal, {.traits = kElementwise});
  registry.Add("Relu", Relu, kWithExpressions);
  registry.Add("Round", Round, {.traits = kElementwise | kStep});
  registry.Add("Sign", Sign, kToWholeNumber);
  registry.Add("Sqrt", Sqrt, {.traits = kElementwise});
  constexpr OpSpec kApproximate{.traits = kElementwise | kRounds};
  registry.Add("Acos", RealKernel<math::Acos>, kApproximate);
  registry.Add("Acosh", RealKernel<math::Acosh>, kApproximate);
  registry.Add("Asin", RealKernel<math::Asin>, kApproximate);
  registry.Add("Asinh", RealKernel<math::Asinh>, kApproximate);
  registry.Add("Atan", RealKernel<math::Atan>, kApproximate);
  registry.Add("Atanh", RealKernel<math::Atanh>, kApproximate);
  registry.Add("Cos", FunctionOfAngle<&math::Angle::Cos>, kApproximate);
  registry.Add("Cosh", RealKernel<math::Cosh>, kApproximate);
  registry.Add("Erf", RealKernel<math::Erf>, kApproximate);
  registry.Add("Exp", Exp, kApproximate);
  registry.Add("Expm1", RealKernel<math::Expm1>, kApproximate);
  registry.Add("Log", RealKernel<math::Log>, kApproximate);
  registry.Add("Log1p", RealKernel<math::Log1p>, kApproximate);
  registry.Add("Sin", FunctionOfAngle<&math::Angle::Sin>, kApproximate);
  registry.Add("Sinh", RealKernel<math::Sinh>, kApproximate);
  registry.Add("Tan", FunctionOfAngle<&math::Angle::Tan>, kApproximate);
  registry.Add("Tanh", RealKernel<math::Tanh>, kApproximate);
}

}  // namespace onnxfold::numeric
