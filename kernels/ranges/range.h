// Bounds on the elements of a value: how to read them from a fact, and how to add to them.
#pragma once

#include <cstdint>
#include <limits>

#include "ir/fact.h"

namespace onnxfold {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
// A larger constant is not read for its range, so that weights stay on the disk.
inline constexpr int64_t kMostScannedElements = int64_t{1} << 16;

// The bounds are inclusive, and hold for the elements that are not NaN.
struct ValueRange {
  bool Within(double lo, double hi) const { return least >= lo && greatest <= hi; }
  bool Holds(double number) const { return least <= number && number <= greatest; }
  double magnitude() const { return -least > greatest ? -least : greatest; }
  // Neither infinite nor NaN.
  bool is_finite() const { return !may_be_nan && magnitude() < kInfinity; }

  double least = -kInfinity;
  double greatest = kInfinity;
  bool may_be_nan = true;
};

// From the fact's own range, its type and its contents. It says nothing of a type that is no real number.
ValueRange RangeOf(const Fact& fact);
ValueRange Hull(const ValueRange& a, const ValueRange& b);

// Adds a range that was worked out without regard to the fact's type. Floats are rounded outward, which may
// reach an infinity. Integers that may not fit the type may have wrapped, so nothing is learnt of them.
void Narrow(Fact& fact, ValueRange range);

// For float16, bfloat16, float and double. 0 for any other type.
double LargestFinite(DType type);
// The distance from 1 to the next number.
double Epsilon(DType type);

}  // namespace onnxfold
