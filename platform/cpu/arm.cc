#ifdef __aarch64__
#include <arm_neon.h>

#include "platform/vector_loops.h"

namespace onnxfold {

Isa BestIsa() { return Isa::kNeon; }

int64_t DecodeHalfVectors(const uint16_t* source, float* target, int64_t count, Isa isa) {
  int64_t i = 0;
  for (; isa == Isa::kNeon && i + 8 <= count; i += 8) {
    const float16x8_t halves = vreinterpretq_f16_u16(vld1q_u16(source + i));
    vst1q_f32(target + i, vcvt_f32_f16(vget_low_f16(halves)));
    vst1q_f32(target + i + 4, vcvt_high_f32_f16(halves));
  }
  return i;
}

int64_t EncodeHalfVectors(const float* source, uint16_t* target, int64_t count, Isa isa) {
  int64_t i = 0;
  for (; isa == Isa::kNeon && i + 8 <= count; i += 8) {
    const float16x8_t halves =
        vcvt_high_f16_f32(vcvt_f16_f32(vld1q_f32(source + i)), vld1q_f32(source + i + 4));
    vst1q_u16(target + i, vreinterpretq_u16_f16(halves));
  }
  return i;
}

bool MultiplyWholeTile(const ProductTile<float>& whole, Isa isa) {
  using Tile = ProductTile<float>;
  if (isa != Isa::kNeon) return false;
  const Tile tile = whole;
  // 16 columns at a time take 24 of the 32 registers.
  for (int64_t column = 0; column < Tile::kColumns; column += 16) {
    float32x4_t sums[Tile::kRows * 4] =
        {};  // NOLINT(modernize-avoid-c-arrays): a vector type has attributes.
    for (int64_t k = 0; k < tile.depth; ++k) {
#pragma GCC unroll 24
      for (int64_t i = 0; i < Tile::kRows * 4; ++i) {
        sums[i] = vfmaq_n_f32(sums[i], vld1q_f32(tile.b + k * Tile::kColumns + column + i % 4 * 4),
                              tile.a[i / 4 * Tile::kMostDepth + k]);
      }
    }
#pragma GCC unroll 24
    for (int64_t i = 0; i < Tile::kRows * 4; ++i) {
      float* out = tile.out + i / 4 * tile.out_stride + column + i % 4 * 4;
      vst1q_f32(out, tile.first ? sums[i] : vaddq_f32(vld1q_f32(out), sums[i]));
    }
  }
  return true;
}

}  // namespace onnxfold
#endif
