// Bounds and proofs for expressions as they stand, without resolving them first.
#pragma once

#include "ir/algebra/interval.h"
#include "ir/algebra/polynomial.h"

namespace onnxfold {

Interval Bounds(Expr e);
Interval Bounds(const Polynomial& sum);
// Whether a <= b - margin.
bool IsAtMost(Expr a, Expr b, int64_t margin = 0);
// The same number with each leaf that has data read as a size. Proofs and assumptions use this form, so
// that they see through ExprPool::AsDim.
Expr WithoutDataMark(Expr e);

}  // namespace onnxfold
