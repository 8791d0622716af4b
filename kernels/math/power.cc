#include "kernels/math/power.h"

#include "kernels/math/exponential.h"

namespace onnxfold::math {
namespace {

// A number as the sum of two doubles. The exponential turns its argument's absolute error into a relative
// one, so the logarithm needs more bits than the result has.
struct Wide {
  double high = 0;
  double low = 0;
};

Wide ExactSum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

Wide HalvesOf(double x) {
  const double scaled = x * (0x1p27 + 1);
  const double high = scaled - (scaled - x);
  return {high, x - high};
}

Wide ExactProduct(double a, double b) {
  const Wide x = HalvesOf(a);
  const Wide y = HalvesOf(b);
  const double product = a * b;
  return {product, ((x.high * y.high - product) + x.high * y.low + x.low * y.high) + x.low * y.low};
}

Wide operator+(Wide a, Wide b) {
  const Wide sum = ExactSum(a.high, b.high);
  return ExactSum(sum.high, sum.low + (a.low + b.low));
}

Wide operator*(Wide a, Wide b) {
  const Wide product = ExactProduct(a.high, b.high);
  return {product.high, product.low + (a.high * b.low + a.low * b.high)};
}

Wide TimesLn2(double k) { return {k * kLn2High, k * kLn2Low}; }

Wide WideLog(double x) {
  static constexpr auto kTerms = Series<11>([](int i) { return 2.0 / (2 * i + 5); });
  constexpr Wide kTwoThirds = {2.0 / 3, 0x1.5555555555555p-55};
  const Normalized parts(x);
  const double above = parts.mantissa - 1;
  const Wide below = ExactSum(parts.mantissa, 1);
  const double quotient = above / below.high;
  const Wide back = Wide{quotient} * below;
  const Wide s = {quotient, ((above - back.high) - back.low) / below.high};
  const Wide square = s * s;
  const Wide tail = square * (kTwoThirds + square * Wide{Polynomial(square.high, kTerms)});
  return TimesLn2(parts.exponent) + s * (Wide{2} + tail);
}

double WideExp(Wide x) {
  static constexpr auto kTerms = Series<13>([](int i) { return 1 / Factorial(i + 3); });
  const double k = NearestWhole(x.high * std::numbers::log2e);
  const Wide r = x + TimesLn2(-k);
  const Wide power = Wide{1} + (r + r * r * ExactSum(0.5, r.high * Polynomial(r.high, kTerms)));
  return TimesPowerOfTwo(power.high, k);
}

double PowerOfMagnitude(double magnitude, double exponent) {
  if (magnitude == 1) return 1;
  const double extreme = (magnitude > 1) == (exponent > 0) ? kInfinity : 0.0;
  if (magnitude == 0 || magnitude == kInfinity) return extreme;
  const Wide logarithm = WideLog(magnitude);
  return std::abs(exponent * logarithm.high) < 750 ? WideExp(Wide{exponent} * logarithm) : extreme;
}

}  // namespace

double Pow(double base, double exponent) {
  if (exponent == 0 || base == 1) return 1;
  if (std::isnan(base) || std::isnan(exponent)) return kNotANumber;
  if (exponent == 2) return base * base;
  if (exponent == 0.5 && base > 0) return std::sqrt(base);
  const bool is_whole = std::floor(exponent) == exponent;
  if (base < 0 && base != -kInfinity && !is_whole) return kNotANumber;
  const bool is_odd = is_whole && std::floor(exponent / 2) != exponent / 2;
  const double power = PowerOfMagnitude(std::abs(base), exponent);
  return is_odd && std::signbit(base) ? -power : power;
}

}  // namespace onnxfold::math
