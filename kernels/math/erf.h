// The error function and its complement.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/math/exponential.h"

namespace onnxfold::math {

inline double Erfc(double x) {
  // Interpolates (1 + 2a) * exp(a^2) * erfc(a), in t = (a - 4) / (a + 4), at the Chebyshev points of a <= 28.
  static constexpr std::array kTerms = {
      1.2329951186255526,     -0.1396211168405629,     0.01537965210262074,     0.06809705425473732,
      -0.10103906603635213,   0.09373283499679412,     -0.06633036581152939,    0.03716751556249286,
      -0.016197734059115006,  0.005031969755895426,    -0.00075777334141333,    -0.00019925550755614952,
      0.000150622243948303,   -2.4403169244974074e-05, -1.1224789135154701e-05, 5.7178872846321855e-06,
      3.0135049944875397e-07, -8.351619688696847e-07,  6.270727157198311e-08,   1.1534943745754157e-07,
      -7.71541861441783e-09,  -1.3670989863347383e-08, -1.8206098680308682e-09};
  const double a = Within(std::abs(x), 0.0, 28.0);
  // Exp would magnify the rounding of a^2. The square of its first 26 bits is exact.
  const auto head = std::bit_cast<double>(std::bit_cast<uint64_t>(a) >> 27 << 27);
  const double rest = (head - a) * (head + a);
  const double scale = Polynomial((a - 4) / (a + 4), kTerms) / (1 + 2 * a);
  const double tail = Exp(-head * head) * (scale + scale * rest * (1 + rest * (0.5 + rest * (1.0 / 6))));
  return x < 0 ? 2 - tail : tail;
}

inline double Erf(double x) {
  static constexpr auto kTerms = Series<18>(
      [](int i) { return 2 * std::numbers::inv_sqrtpi * Alternating(i) / (Factorial(i) * (2 * i + 1)); });
  const double near = x * Polynomial(x * x, kTerms);
  const double far = std::copysign(1 - Erfc(std::abs(x)), x);
  return std::abs(x) < 1 ? near : far;
}

}  // namespace onnxfold::math
