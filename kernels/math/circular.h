// Sine, cosine and tangent, and their inverses.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/math/series.h"

namespace onnxfold::math {

inline constexpr double kQuarterTurn = std::numbers::pi / 2;

// An angle as whole quarter turns, and a rest of at most an eighth of a turn either way.
struct Angle {
  static bool IsSmall(double x) { return std::abs(x) < 0x1p20; }
  // A quarter turn is taken off in parts of 33 bits, whose products with a small count are exact.
  static Angle OfSmall(double x) {
    const double k = NearestWhole(x * (2 * std::numbers::inv_pi));
    const double rest = x - k * 0x1.921fb544p0 - k * 0x1.0b4611a6p-34 - k * 0x1.3198a2ep-69;
    return {k, rest - k * 0x1.b839a252049c1p-104};
  }
  static Angle Of(double x);

  double Sin() const {
    static constexpr auto kSine = Series<8>([](int i) { return -Alternating(i) / Factorial(2 * i + 3); });
    static constexpr auto kCosine = Series<8>([](int i) { return -Alternating(i) / Factorial(2 * i + 2); });
    const double square = rest * rest;
    const double sine = std::copysign(rest + rest * square * Polynomial(square, kSine), rest);
    const double cosine = 1 + square * Polynomial(square, kCosine);
    const auto count = std::bit_cast<uint64_t>(quarters + kRounder);
    const uint64_t is_odd = 0 - (count & 1);
    const uint64_t chosen =
        (std::bit_cast<uint64_t>(cosine) & is_odd) | (std::bit_cast<uint64_t>(sine) & ~is_odd);
    return std::bit_cast<double>(chosen ^ (count & 2) << 62);
  }
  double Cos() const { return Angle{quarters + 1, rest}.Sin(); }
  double Tan() const { return Sin() / Cos(); }

  double quarters;
  double rest;
};

// The angle of a point whose coordinates are not negative, measured from the nearest eighth of a turn.
inline double AngleOfPoint(double x, double y) {
  static constexpr auto kTerms = Series<20>([](int i) { return -Alternating(i) / (2 * i + 3); });
  constexpr double kSlope = std::numbers::sqrt2 - 1;
  constexpr double kQuarterTurnLow = 0x1.1a62633145c07p-54;
  const bool is_flat = y < kSlope * x;
  const bool is_steep = x < kSlope * y;
  const double rise = is_steep ? -x : y - x;
  const double run = is_steep ? y : y + x;
  const double t = (is_flat ? y : rise) / (is_flat ? x : run);
  const double upward = is_steep ? 1.0 : 0.5;
  const double quarters = is_flat ? 0.0 : upward;
  return quarters * kQuarterTurn + (t + (quarters * kQuarterTurnLow + t * t * t * Polynomial(t * t, kTerms)));
}

inline double Atan(double x) { return std::copysign(AngleOfPoint(1, std::abs(x)), x); }

inline double Asin(double x) {
  return std::copysign(AngleOfPoint(std::sqrt((1 - x) * (1 + x)), std::abs(x)), x);
}

inline double Acos(double x) {
  const double angle = AngleOfPoint(std::abs(x), std::sqrt((1 - x) * (1 + x)));
  return x < 0 ? std::numbers::pi - angle : angle;
}

}  // namespace onnxfold::math
