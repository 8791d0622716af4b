// Symbolic contents for pointwise ops and reductions. A kernel calls one of these after it has set
// output 0's shape. Each does nothing where it can prove nothing, and in a recipe.
#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "kernels/op/op_context.h"

namespace onnxfold {

// For integer and bool operands: `scalar` gets one element of each broadcast input. It covers elements
// and formulas, and drops a result that might wrap in the output's type.
void MapSymbolic(OpContext& c, absl::FunctionRef<Expr(std::span<const Expr>)> scalar);

// For an integer or bool input 0 that is reduced over `axes`, which are not negative.
void ReduceSymbolic(OpContext& c, std::span<const int64_t> axes, absl::FunctionRef<Expr(Expr, Expr)> combine);

// For Cast and CastLike, among integers, bool and the floats that hold dims exactly.
void CastSymbolic(OpContext& c);

enum class FloatStep : uint8_t { kAdd, kSub, kMul, kDiv, kMin, kMax, kFloor, kCeil };

// For float operands that come from dims: see Fact::denominator.
void FloatSymbolic(OpContext& c, FloatStep step);

}  // namespace onnxfold
