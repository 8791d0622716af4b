// Element counts and byte sizes, with every step checked for overflow.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "ir/dtype.h"

namespace onnxfold {

// A short list of numbers: a concrete shape, axes, a permutation.
using Ints = absl::InlinedVector<int64_t, 6>;

inline constexpr int64_t kInt64Max = std::numeric_limits<int64_t>::max();
inline constexpr int64_t kInt64Min = std::numeric_limits<int64_t>::min();
inline constexpr int kMaxRank = 64;

// How a device lays a tensor out. The default gives its bytes in a file.
struct Layout {
  int64_t alignment = 1;
  int64_t padding = 0;
  int64_t string_width = 16;
};

// The nonzero dims of an empty tensor must have a product that fits too, so strides never overflow.
absl::StatusOr<int64_t> ElementCount(std::span<const int64_t> dims);
absl::StatusOr<int64_t> TensorBytes(DType type, std::span<const int64_t> dims, const Layout& layout = {});

// For estimates of work, which are never negative.
inline int64_t SaturatingAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? kInt64Max : sum;
}
inline int64_t SaturatingMul(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kInt64Max : product;
}

// Rounds toward minus infinity. `divisor` is positive.
inline int64_t FloorQuotient(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

}  // namespace onnxfold
