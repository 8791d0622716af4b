#include "kernels/movement/transpose_matrix.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace onnxfold::movement {
namespace {

// Sixteen bytes, which the compiler maps to SSE2 or NEON registers, or else to scalars.
template <typename T>
struct Register {
  using Type __attribute__((vector_size(16))) = T;
};

template <size_t kHalf, typename Vector, size_t... kLane>
Vector Interleave(Vector a, Vector b, std::index_sequence<kLane...> /*lanes*/) {
  constexpr size_t kLanes = sizeof...(kLane);
  return __builtin_shufflevector(a, b, (kHalf * kLanes / 2 + kLane / 2 + kLane % 2 * kLanes)...);
}

// A square of n by n elements is transposed by log2(n) perfect shuffles of its rows.
template <typename T>
void TransposeTile(const std::byte* source, int64_t source_pitch, std::byte* target, int64_t target_pitch) {
  using Vector = typename Register<T>::Type;
  constexpr int64_t kLanes = sizeof(Vector) / sizeof(T);
  constexpr std::make_index_sequence<kLanes> kEachLane;
  Vector rows[kLanes];  // NOLINT(modernize-avoid-c-arrays): a template argument drops the vector attribute.
#pragma GCC unroll 16
  for (int64_t i = 0; i < kLanes; ++i) std::memcpy(&rows[i], source + i * source_pitch, sizeof(Vector));
#pragma GCC unroll 4
  for (int64_t span = 1; span < kLanes; span *= 2) {
    Vector mixed[kLanes];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 8
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      mixed[2 * i] = Interleave<0>(rows[i], rows[i + kLanes / 2], kEachLane);
      mixed[2 * i + 1] = Interleave<1>(rows[i], rows[i + kLanes / 2], kEachLane);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kLanes; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int64_t i = 0; i < kLanes; ++i) std::memcpy(target + i * target_pitch, &rows[i], sizeof(Vector));
}

MatrixPair PartOf(const MatrixPair& m, int64_t row, int64_t column, int64_t rows, int64_t columns,
                  int64_t width) {
  return {.source = m.source + row * m.source_pitch + column * width,
          .source_pitch = m.source_pitch,
          .target = m.target + column * m.target_pitch + row * width,
          .target_pitch = m.target_pitch,
          .rows = std::min(rows, m.rows - row),
          .columns = std::min(columns, m.columns - column)};
}

template <int64_t kWidth>
void TransposeSingly(const MatrixPair m) {
  for (int64_t column = 0; column < m.columns; ++column) {
    for (int64_t row = 0; row < m.rows; ++row) {
      std::memcpy(m.target + column * m.target_pitch + row * kWidth,
                  m.source + row * m.source_pitch + column * kWidth, kWidth);
    }
  }
}

template <typename T>
void TransposeInTiles(const MatrixPair m) {
  constexpr int64_t kWidth = sizeof(T);
  constexpr int64_t kTile = 16 / kWidth;
  const int64_t rows = m.rows / kTile * kTile;
  const int64_t columns = m.columns / kTile * kTile;
  for (int64_t column = 0; column < columns; column += kTile) {
    for (int64_t row = 0; row < rows; row += kTile) {
      TransposeTile<T>(m.source + row * m.source_pitch + column * kWidth, m.source_pitch,
                       m.target + column * m.target_pitch + row * kWidth, m.target_pitch);
    }
  }
  if (rows < m.rows) TransposeSingly<kWidth>(PartOf(m, rows, 0, kTile, columns, kWidth));
  if (columns < m.columns) TransposeSingly<kWidth>(PartOf(m, 0, columns, m.rows, kTile, kWidth));
}

void TransposeBlock(const MatrixPair& block, int64_t width) {
  switch (width) {
    case 1:
      return TransposeInTiles<uint8_t>(block);
    case 2:
      return TransposeInTiles<uint16_t>(block);
    case 4:
      return TransposeInTiles<uint32_t>(block);
    case 8:
      return TransposeInTiles<uint64_t>(block);
    default:
      return TransposeSingly<16>(block);
  }
}

}  // namespace

void TransposeMatrix(const MatrixPair& matrices, int64_t width) {
  constexpr int64_t kBlock = 64;
  for (int64_t column = 0; column < matrices.columns; column += kBlock) {
    for (int64_t row = 0; row < matrices.rows; row += kBlock) {
      TransposeBlock(PartOf(matrices, row, column, kBlock, kBlock, width), width);
    }
  }
}

}  // namespace onnxfold::movement
