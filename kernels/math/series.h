// What the functions of this folder are made of. They stand in for the C library's, whose last bits differ
// between systems. They use only correctly rounded operations, and no fused one, which not every processor
// has. Both sides of a choice are computed, so that a loop over one becomes vector code.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

namespace onnxfold::math {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

// Adding it rounds a smaller number to a whole one, which is then in the sum's last bits.
inline constexpr double kRounder = 0x1.8p52;

inline double NearestWhole(double x) { return (x + kRounder) - kRounder; }

// For a whole `k` from -1022 to 1023.
inline double PowerOfTwo(double k) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(k + (kRounder + 1023)) << 52);
}

// Lets NaN through.
template <typename T>
T Within(T x, T least, T most) {
  x = x < least ? least : x;
  return x > most ? most : x;
}

// Processors differ in the sign and the payload of the NaN that they make.
template <typename T>
T WithPlainNan(T x) {
  return x == x ? x : std::numeric_limits<T>::quiet_NaN();  // NOLINT(misc-redundant-expression)
}

// The coefficient of x^i is `coefficients[i]`.
template <typename T, size_t kCount>
T Polynomial(T x, const std::array<T, kCount>& coefficients) {
  return [&]<size_t... kStep>(std::index_sequence<kStep...>) {
    T sum = coefficients[kCount - 1];
    ((sum = sum * x + coefficients[kCount - 2 - kStep]), ...);
    return sum;
  }
  (std::make_index_sequence<kCount - 1>{});
}

template <size_t kCount, typename Term>
consteval std::array<double, kCount> Series(Term term) {
  std::array<double, kCount> coefficients{};
  for (size_t i = 0; i < kCount; ++i) coefficients[i] = term(static_cast<int>(i));
  return coefficients;
}

constexpr double Factorial(int n) { return n < 2 ? 1 : n * Factorial(n - 1); }
constexpr double Alternating(int i) { return i % 2 == 0 ? 1 : -1; }

}  // namespace onnxfold::math
