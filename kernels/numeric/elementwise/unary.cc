// Mathematical functions of one operand.
#include <cmath>
#include <type_traits>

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

struct LibraryFunction {
  std::string_view op;
  double (*function)(double);
};

constexpr std::array<LibraryFunction, 17> kLibraryFunctions = {{
    {"Acos", std::acos},
    {"Acosh", std::acosh},
    {"Asin", std::asin},
    {"Asinh", std::asinh},
    {"Atan", std::atan},
    {"Atanh", std::atanh},
    {"Cos", std::cos},
    {"Cosh", std::cosh},
    {"Erf", std::erf},
    {"Exp", std::exp},
    {"Expm1", std::expm1},
    {"Log", std::log},
    {"Log1p", std::log1p},
    {"Sin", std::sin},
    {"Sinh", std::sinh},
    {"Tan", std::tan},
    {"Tanh", std::tanh},
}};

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
  for (const LibraryFunction& entry : kLibraryFunctions) {
    registry.Add(entry.op, [function = entry.function](OpContext& c) { return RealFunction(c, function); },
                 {.traits = kElementwise | kRounds});
  }
}

}  // namespace onnxfold::numeric
