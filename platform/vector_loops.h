// The loops that are written in a processor's own instructions. cpu/ has a file for each kind of processor.
#pragma once

#include <cstdint>

#include "platform/simd.h"

namespace onnxfold {

// Each converts the whole vectors at the start, and returns how many elements that was: none without vectors.
int64_t DecodeHalfVectors(const uint16_t* source, float* target, int64_t count, Isa isa);
int64_t EncodeHalfVectors(const float* source, uint16_t* target, int64_t count, Isa isa);

// A piece of a matrix product that fits in registers.
template <typename T>
struct ProductTile {
  static constexpr int64_t kRows = 6;
  static constexpr int64_t kColumns = 64;
  static constexpr int64_t kMostDepth = 256;

  const T* a;  // kRows rows, each kMostDepth apart.
  const T* b;  // kColumns for each step of the depth.
  int64_t depth;
  T* out;
  int64_t out_stride;
  bool first;  // The sums are stored in `out`, and not added to it.
};

// Sums fused products from zero, in the order of the depth. Without vectors it does nothing, and returns
// false.
bool MultiplyWholeTile(const ProductTile<float>& tile, Isa isa);

}  // namespace onnxfold
