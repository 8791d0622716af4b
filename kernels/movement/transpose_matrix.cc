#include "kernels/movement/transpose_matrix.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace onnxfold::movement {
namespace {

// What an SSE2 or NEON register holds. AVX2 shuffles within two such lanes at once.
constexpr int64_t kLaneBytes = 16;
// A block's rows are first copied side by side, as rows whose pitch is a power of two evict each other.
constexpr int64_t kBlockRows = 256;
constexpr int64_t kBlockRowBytes = 256;
constexpr int64_t kStagePitch = kBlockRowBytes + 64;

template <typename T, int64_t kLanes>
struct Register {
  using Type __attribute__((vector_size(kLanes * kLaneBytes))) = T;
  Type value;
};

// Alternates the elements of the lower or the upper halves of the lanes of `a` and `b`.
template <size_t kHalf, size_t kSide, typename Vector, size_t... kAt>
void Interleave(const Vector& a, const Vector& b, Vector& mixed, std::index_sequence<kAt...> /*elements*/) {
  mixed.value = __builtin_shufflevector(
      a.value, b.value,
      (kAt / kSide * kSide + kHalf * kSide / 2 + kAt % kSide / 2 + kAt % 2 * sizeof...(kAt))...);
}

// The first lane comes from `row`, and a second one from `distance` bytes further on.
template <typename T, int64_t kLanes, size_t... kAt>
void LoadLanes(const std::byte* row, int64_t distance, Register<T, kLanes>& loaded,
               std::index_sequence<kAt...> /*elements*/) {
  Register<T, 1> low;
  Register<T, 1> high;
  std::memcpy(&low.value, row, kLaneBytes);
  std::memcpy(&high.value, row + (kLanes - 1) * distance, kLaneBytes);
  loaded.value = __builtin_shufflevector(low.value, high.value, kAt...);
}

// Each lane holds a square of n by n elements, which log2(n) perfect shuffles of its rows transpose.
template <typename T, int64_t kLanes>
void TransposeTile(const std::byte* source, int64_t source_pitch, std::byte* target, int64_t target_pitch) {
  constexpr int64_t kSide = kLaneBytes / sizeof(T);
  constexpr int kShuffles = std::countr_zero(uint64_t{kSide});
  constexpr std::make_index_sequence<kLanes * kSide> kElements;
  std::array<Register<T, kLanes>, kSide> rows;
#pragma GCC unroll 16
  for (int64_t i = 0; i < kSide; ++i)
    LoadLanes(source + i * source_pitch, kSide * source_pitch, rows[i], kElements);
#pragma GCC unroll 4
  for (int round = 0; round < kShuffles; ++round) {
    std::array<Register<T, kLanes>, kSide> mixed;
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSide / 2; ++i) {
      Interleave<0, kSide>(rows[i], rows[i + kSide / 2], mixed[2 * i], kElements);
      Interleave<1, kSide>(rows[i], rows[i + kSide / 2], mixed[2 * i + 1], kElements);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kSide; ++i) rows[i].value = mixed[i].value;
  }
#pragma GCC unroll 16
  for (int64_t i = 0; i < kSide; ++i)
    std::memcpy(target + i * target_pitch, &rows[i].value, kLanes * kLaneBytes);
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

template <typename T, int64_t kLanes>
void TransposeInTiles(const MatrixPair m) {
  constexpr int64_t kWidth = sizeof(T);
  constexpr int64_t kTileColumns = kLaneBytes / kWidth;
  constexpr int64_t kTileRows = kLanes * kTileColumns;
  const int64_t rows = m.rows / kTileRows * kTileRows;
  const int64_t columns = m.columns / kTileColumns * kTileColumns;
  for (int64_t column = 0; column < columns; column += kTileColumns) {
    for (int64_t row = 0; row < rows; row += kTileRows) {
      TransposeTile<T, kLanes>(m.source + row * m.source_pitch + column * kWidth, m.source_pitch,
                               m.target + column * m.target_pitch + row * kWidth, m.target_pitch);
    }
  }
  if (rows < m.rows) TransposeSingly<kWidth>(PartOf(m, rows, 0, kTileRows, columns, kWidth));
  if (columns < m.columns) TransposeSingly<kWidth>(PartOf(m, 0, columns, m.rows, kTileColumns, kWidth));
}

template <typename T>
void TransposeWith(Isa isa, const MatrixPair& block) {
  if (isa < Isa::kAvx2) return TransposeInTiles<T, 1>(block);
  RunWithAvx2([block] { TransposeInTiles<T, 2>(block); });
}

void TransposeBlock(const MatrixPair& block, int64_t width, Isa isa) {
  switch (width) {
    case 1:
      return TransposeWith<uint8_t>(isa, block);
    case 2:
      return TransposeWith<uint16_t>(isa, block);
    case 4:
      return TransposeWith<uint32_t>(isa, block);
    case 8:
      return TransposeWith<uint64_t>(isa, block);
    default:
      return TransposeSingly<16>(block);
  }
}

void Stage(MatrixPair& block, int64_t width, std::byte* stage) {
  constexpr int64_t kRowsAhead = 8;
  constexpr int64_t kCacheLine = 64;
  const int64_t size = block.columns * width;
  for (int64_t row = 0; row < block.rows; ++row) {
    const std::byte* const ahead =
        block.source + std::min(row + kRowsAhead, block.rows - 1) * block.source_pitch;
    for (int64_t offset = 0; offset < size; offset += kCacheLine) __builtin_prefetch(ahead + offset);
    std::memcpy(stage + row * kStagePitch, block.source + row * block.source_pitch, size);
  }
  block.source = stage;
  block.source_pitch = kStagePitch;
}

}  // namespace

void TransposeMatrix(const MatrixPair& matrices, int64_t width, Isa isa) {
  alignas(64) std::array<std::byte, kBlockRows * kStagePitch> stage;
  const int64_t block_columns = kBlockRowBytes / width;
  for (int64_t column = 0; column < matrices.columns; column += block_columns) {
    for (int64_t row = 0; row < matrices.rows; row += kBlockRows) {
      MatrixPair block = PartOf(matrices, row, column, kBlockRows, block_columns, width);
      if (block.source_pitch > kStagePitch) Stage(block, width, stage.data());
      TransposeBlock(block, width, isa);
    }
  }
}

}  // namespace onnxfold::movement
