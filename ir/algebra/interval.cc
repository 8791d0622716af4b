#include "ir/algebra/interval.h"

namespace onnxfold {
namespace {

using Wide = __int128;

int64_t Saturate(Wide value) { return static_cast<int64_t>(std::clamp<Wide>(value, kInt64Min, kInt64Max)); }

// An absent upper bound has to stay absent when it is negated.
Wide UpperEnd(Interval a) { return a.hi == kInt64Max ? Wide{kInt64Max} + 1 : a.hi; }

}  // namespace

Interval Plus(Interval a, Interval b) {
  return {a.lo == kInt64Min || b.lo == kInt64Min ? kInt64Min : Saturate(Wide{a.lo} + b.lo),
          a.hi == kInt64Max || b.hi == kInt64Max ? kInt64Max : Saturate(Wide{a.hi} + b.hi)};
}

Interval Times(Interval a, Interval b) {
  const auto [lo, hi] =
      std::minmax({Wide{a.lo} * b.lo, a.lo * UpperEnd(b), UpperEnd(a) * b.lo, UpperEnd(a) * UpperEnd(b)});
  return {Saturate(lo), Saturate(hi)};
}

Interval Times(Interval a, int64_t factor) { return factor == 1 ? a : Times(a, Interval{factor, factor}); }

Interval FloorOver(Interval a, int64_t divisor) {
  return {a.lo == kInt64Min ? kInt64Min : FloorQuotient(a.lo, divisor),
          a.hi == kInt64Max ? kInt64Max : FloorQuotient(a.hi, divisor)};
}

Interval Unscale(Interval a, int64_t factor) {
  if (factor < 0) return Unscale(Times(a, -1), -factor);
  return {a.lo == kInt64Min ? kInt64Min : -FloorQuotient(-a.lo, factor), FloorOver(a, factor).hi};
}

}  // namespace onnxfold
