// Interval arithmetic that saturates to "no bound".
#pragma once

#include <algorithm>

#include "ir/expr.h"

namespace onnxfold {

inline bool IsEmpty(Interval a) { return a.lo > a.hi; }
inline bool IsPoint(Interval a) { return a.lo == a.hi && a.lo != kInt64Min && a.hi != kInt64Max; }
inline Interval Intersect(Interval a, Interval b) { return {std::max(a.lo, b.lo), std::min(a.hi, b.hi)}; }
inline Interval Hull(Interval a, Interval b) { return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)}; }

Interval Plus(Interval a, Interval b);
Interval Times(Interval a, Interval b);
Interval Times(Interval a, int64_t factor);
// Of floor(x / divisor) for x in `a`. `divisor` is positive.
Interval FloorOver(Interval a, int64_t divisor);
// The integers x for which x * factor is in `a`. `factor` is neither 0 nor INT64_MIN.
Interval Unscale(Interval a, int64_t factor);

}  // namespace onnxfold
