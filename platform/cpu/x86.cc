#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>

#include "platform/vector_loops.h"

namespace onnxfold {
namespace {

using Tile = ProductTile<float>;

ONNXFOLD_AVX2 int64_t DecodeHalvesAvx2(const uint16_t* source, float* target, int64_t count) {
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    _mm256_storeu_ps(target + i,
                     _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source + i))));
  }
  return i;
}

ONNXFOLD_AVX2 int64_t EncodeHalvesAvx2(const float* source, uint16_t* target, int64_t count) {
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    const __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(source + i), _MM_FROUND_TO_NEAREST_INT);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(target + i), halves);
  }
  return i;
}

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop the vector types' attributes.
ONNXFOLD_AVX512 void MultiplyTileAvx512(const Tile& tile) {
  __m512 sums[Tile::kRows * 4] = {};
  for (int64_t k = 0; k < tile.depth; ++k) {
#pragma GCC unroll 24
    for (int64_t i = 0; i < Tile::kRows * 4; ++i) {
      sums[i] = _mm512_fmadd_ps(_mm512_set1_ps(tile.a[i / 4 * Tile::kMostDepth + k]),
                                _mm512_loadu_ps(tile.b + k * Tile::kColumns + i % 4 * 16), sums[i]);
    }
  }
  const Tile to = tile;
#pragma GCC unroll 24
  for (int64_t i = 0; i < Tile::kRows * 4; ++i) {
    float* out = to.out + i / 4 * to.out_stride + i % 4 * 16;
    _mm512_storeu_ps(out, to.first ? sums[i] : _mm512_add_ps(_mm512_loadu_ps(out), sums[i]));
  }
}

ONNXFOLD_AVX2 void MultiplyTileAvx2(const Tile tile) {
  for (int64_t column = 0; column < Tile::kColumns; column += 16) {
    __m256 sums[Tile::kRows * 2] = {};
    for (int64_t k = 0; k < tile.depth; ++k) {
#pragma GCC unroll 12
      for (int64_t i = 0; i < Tile::kRows * 2; ++i) {
        sums[i] = _mm256_fmadd_ps(_mm256_set1_ps(tile.a[i / 2 * Tile::kMostDepth + k]),
                                  _mm256_loadu_ps(tile.b + k * Tile::kColumns + column + i % 2 * 8), sums[i]);
      }
    }
#pragma GCC unroll 12
    for (int64_t i = 0; i < Tile::kRows * 2; ++i) {
      float* out = tile.out + i / 2 * tile.out_stride + column + i % 2 * 8;
      _mm256_storeu_ps(out, tile.first ? sums[i] : _mm256_add_ps(_mm256_loadu_ps(out), sums[i]));
    }
  }
}
// NOLINTEND(modernize-avoid-c-arrays)

// Zig's runtime library lacks what __builtin_cpu_supports reads.
__attribute__((target("xsave"))) Isa DetectIsa() {
  const auto has = [](uint64_t bits, uint64_t wanted) { return (bits & wanted) == wanted; };
  unsigned unused = 0;
  unsigned basic = 0;
  unsigned extended = 0;
  __get_cpuid(1, &unused, &unused, &basic, &unused);
  __get_cpuid_count(7, 0, &unused, &extended, &unused, &unused);
  if (!has(basic, bit_OSXSAVE | bit_AVX | bit_F16C | bit_FMA) || !has(extended, bit_AVX2))
    return Isa::kPortable;
  // The registers that the operating system saves.
  constexpr uint64_t kYmmState = 0x06;
  constexpr uint64_t kZmmState = 0xE6;
  const uint64_t saved = _xgetbv(0);
  if (has(extended, bit_AVX512F) && has(saved, kZmmState)) return Isa::kAvx512;
  return has(saved, kYmmState) ? Isa::kAvx2 : Isa::kPortable;
}

}  // namespace

Isa BestIsa() {
  static const Isa best = DetectIsa();
  return best;
}

int64_t DecodeHalfVectors(const uint16_t* source, float* target, int64_t count, Isa isa) {
  return isa >= Isa::kAvx2 ? DecodeHalvesAvx2(source, target, count) : 0;
}

int64_t EncodeHalfVectors(const float* source, uint16_t* target, int64_t count, Isa isa) {
  return isa >= Isa::kAvx2 ? EncodeHalvesAvx2(source, target, count) : 0;
}

bool MultiplyWholeTile(const Tile& tile, Isa isa) {
  if (isa == Isa::kAvx512) MultiplyTileAvx512(tile);
  if (isa == Isa::kAvx2) MultiplyTileAvx2(tile);
  return isa >= Isa::kAvx2;
}

}  // namespace onnxfold
#endif
