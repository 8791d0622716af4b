// MinGW's fma, fmaf and sqrt round twice. These take their place where the compiler emits a call.
#include <emmintrin.h>

#include <bit>
#include <cmath>
#include <cstdint>

namespace {

// In `Wide` the product is exact. The sum is rounded to an odd last bit, after which narrowing it rounds
// as if the sum were exact.
template <typename Wide, typename Bits>
Wide MultiplyAddToOdd(Wide a, Wide b, Wide c) {
  const Wide product = a * b;
  const Wide sum = product + c;
  const Wide share = sum - product;
  const Wide error = (product - (sum - share)) + (c - share);
  const auto bits = std::bit_cast<Bits>(sum);
  if (!(error < 0 || error > 0) || bits % 2 == 1) return sum;
  return std::bit_cast<Wide>((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

}  // namespace

extern "C" float fmaf(float a, float b, float c) {
  return static_cast<float>(MultiplyAddToOdd<double, uint64_t>(a, b, c));
}

extern "C" double fma(double a, double b, double c) {
  return static_cast<double>(MultiplyAddToOdd<__float128, unsigned __int128>(a, b, c));
}

extern "C" double sqrt(double x) { return _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(x))); }
