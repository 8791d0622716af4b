// Reads scalar arithmetic as a formula, so that a pattern matches however it was spelled.
#pragma once

#include <array>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "ir/graph.h"

namespace onnxfold {

// coefficient * the product of the factors.
struct Monomial {
  double coefficient = 1;
  absl::InlinedVector<Value*, 4> factors;
};

// Looks through Mul, and Div by a number, whose results have no other use.
Monomial MonomialOf(Value* value);

// The coefficients of 1, x, x^2 and x^3.
using Cubic = std::array<double, 4>;

// `value` in terms of `x`, if a few nodes whose results have no other use make it from `x` and numbers.
std::optional<Cubic> CubicOf(const Value* value, const Value* x);
bool IsAbout(const std::optional<Cubic>& cubic, const Cubic& wanted, DType type);

// The x of a value that is x * x or x^2 and has one use, or null.
Value* BaseOfSquare(const Value* value);

}  // namespace onnxfold
