#include "kernels/formats/nans.h"

#include <algorithm>
#include <limits>

#include "platform/simd.h"

namespace onnxfold {
namespace {

template <typename Bits, Bits kInfinityBits, Bits kPlainNan>
void UnifyNanBits(void* elements, int64_t count) {
  Vectorized(BestIsa(), [=] {
    constexpr Bits kMagnitude = std::numeric_limits<Bits>::max();
    Bits* const values = static_cast<Bits*>(elements);
    Bits largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < count; ++i) {
      const Bits magnitude = values[i] & kMagnitude;
      largest = magnitude > largest ? magnitude : largest;
    }
    if (largest <= kInfinityBits) return;
    std::replace_if(
        values, values + count, [](Bits x) { return (x & kMagnitude) > kInfinityBits; }, kPlainNan);
  });
}

}  // namespace

void UnifyNans(DType type, void* elements, int64_t count) {
  if (type == DType::kFloat16) UnifyNanBits<int16_t, 0x7C00, 0x7E00>(elements, count);
  if (type == DType::kBfloat16) UnifyNanBits<int16_t, 0x7F80, 0x7FC0>(elements, count);
  if (type == DType::kFloat) UnifyNanBits<int32_t, 0x7F80'0000, 0x7FC0'0000>(elements, count);
  if (type == DType::kDouble)
    UnifyNanBits<int64_t, int64_t{0x7FF0} << 48, int64_t{0x7FF8} << 48>(elements, count);
}

}  // namespace onnxfold
