// The exponential, the logarithm, and the hyperbolic functions and their inverses.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/math/series.h"

namespace onnxfold::math {

// The first part ends in 21 zero bits, so its product with an exponent is exact.
inline constexpr double kLn2High = 0x1.62e42feep-1;
inline constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

// In two steps, so that it may overflow or become subnormal.
inline double TimesPowerOfTwo(double x, double k) {
  const double half = NearestWhole(k * 0.5);
  return x * PowerOfTwo(half) * PowerOfTwo(k - half);
}

// e^x, as (1 + excess) * 2^exponent.
struct Exponential {
  explicit Exponential(double x) {
    static constexpr auto kTerms = Series<12>([](int i) { return 1 / Factorial(i + 2); });
    x = Within(x, -750.0, 750.0);
    exponent = NearestWhole(x * std::numbers::log2e);
    const double r = (x - exponent * kLn2High) - exponent * kLn2Low;
    excess = r + r * r * Polynomial(r, kTerms);
  }
  double whole() const { return TimesPowerOfTwo(1 + excess, exponent); }
  double half() const { return TimesPowerOfTwo(1 + excess, exponent - 1); }
  // For an x of moderate size.
  double less_one() const {
    const double scale = PowerOfTwo(exponent);
    return scale * excess + (scale - 1);
  }

  double exponent;
  double excess;
};

inline double Exp(double x) { return Exponential(x).whole(); }

// In float, where a vector holds twice as many, and the series is half as long.
inline float ExpFloat(float x) {
  // Interpolates (e^r - 1 - r) / r^2 at the Chebyshev points of |r| <= ln(2) / 2.
  static constexpr std::array kTerms = {0.5F, 0.16666577F, 0.041666554F, 0.0083631785F, 0.0013926233F};
  constexpr float kFloatRounder = 0x1.8p23F;
  x = Within(x, -104.0F, 89.0F);
  const float rounded = x * std::numbers::log2e_v<float> + kFloatRounder;
  const float k = rounded - kFloatRounder;
  const float r = (x - k * 0x1.62ep-1F) - k * 0x1.0bfbe8p-15F;
  const float power = 1 + (r + r * r * Polynomial(r, kTerms));
  const uint32_t both = std::bit_cast<uint32_t>(rounded) - (std::bit_cast<uint32_t>(kFloatRounder) - 2 * 127);
  const uint32_t first = both / 2;
  return power * std::bit_cast<float>(first << 23) * std::bit_cast<float>((both - first) << 23);
}

inline double Expm1(double x) {
  const Exponential power(x < -40 ? -40 : x);
  const double result = x > 40 ? power.whole() : power.less_one();
  return x == 0 ? x : result;
}

// A positive, finite x as mantissa * 2^exponent, with the mantissa between the roots of 1/2 and of 2.
struct Normalized {
  explicit Normalized(double x) {
    constexpr auto kLeastMantissa = std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2);
    constexpr uint64_t kFraction = (uint64_t{1} << 52) - 1;
    const bool is_subnormal = x < 0x1p-1022;
    const uint64_t bits = std::bit_cast<uint64_t>(x * (is_subnormal ? 0x1p54 : 1.0)) +
                          (std::bit_cast<uint64_t>(1.0) - kLeastMantissa);
    mantissa = std::bit_cast<double>((bits & kFraction) + kLeastMantissa);
    exponent = std::bit_cast<double>(std::bit_cast<uint64_t>(kRounder) | bits >> 52) -
               (is_subnormal ? kRounder + 1023 + 54 : kRounder + 1023);
  }

  double mantissa;
  double exponent;
};

// With s = f / (2 + f), log(1 + f) is 2 * atanh(s), whose first term 2s equals f - s * f.
inline double Log(double x) {
  static constexpr auto kTerms = Series<10>([](int i) { return 2.0 / (2 * i + 3); });
  const Normalized parts(x);
  const double f = parts.mantissa - 1;
  const double s = f / (2 + f);
  const double shortfall = s * (f - s * s * Polynomial(s * s, kTerms));
  double result = parts.exponent * kLn2High + (f - (shortfall - parts.exponent * kLn2Low));
  result = x == kInfinity ? x : result;
  result = x == 0 ? -kInfinity : result;
  return x >= 0 ? result : kNotANumber;
}

inline double Log1p(double x) {
  const double sum = 1 + x;
  const double lost = (x - (sum - 1)) / sum;
  const double result = Log(sum) + (std::abs(lost) < 1 ? lost : 0.0);
  return x == 0 ? x : result;
}

inline double Cosh(double x) {
  const double half = Exponential(std::abs(x)).half();
  return half + 0.25 / half;
}

inline double Sinh(double x) {
  const Exponential power(std::abs(x));
  const double t = power.less_one();
  const double near = 0.5 * (t + t / (t + 1));
  const double result = std::copysign(std::abs(x) > 20 ? power.half() : near, x);
  return std::abs(x) < 0x1p-30 ? x : result;
}

inline double Tanh(double x) {
  const double t = Exponential(2 * Within(std::abs(x), 0.0, 20.0)).less_one();
  return std::copysign(t / (t + 2), x);
}

// Past this, x + sqrt(x^2 + 1) is 2x.
inline constexpr double kDwarfsOne = 0x1p60;

inline double Asinh(double x) {
  const double a = std::abs(x);
  const double less_one = a + a * a / (1 + std::sqrt(1 + a * a));
  return std::copysign(Log1p(a > kDwarfsOne ? a : less_one) + (a > kDwarfsOne ? std::numbers::ln2 : 0.0), x);
}

inline double Acosh(double x) {
  const double t = x - 1;
  const double less_one = t + std::sqrt(2 * t + t * t);
  const double result = Log1p(x > kDwarfsOne ? x : less_one) + (x > kDwarfsOne ? std::numbers::ln2 : 0.0);
  return x >= 1 ? result : kNotANumber;
}

inline double Atanh(double x) {
  const double a = std::abs(x);
  return std::copysign(0.5 * Log1p(2 * a / (1 - a)), x);
}

inline double Logistic(double x) { return 1 / (1 + Exp(-x)); }
// log(1 + e^x).
inline double SmoothRamp(double x) { return (x < 0 ? 0.0 : x) + Log1p(Exp(-std::abs(x))); }

}  // namespace onnxfold::math
