#include "kernels/numeric/matrix/product.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "ir/size.h"
#include "ir/tensor.h"
#include "kernels/cpu/parallel.h"
#include "platform/vector_loops.h"

// The result is cut into patches for the threads, and those into tiles that fit in registers. Operands
// are copied into the order in which a tile reads them.
namespace onnxfold::numeric {
namespace {

// Products are summed from zero in slices of this depth, and then the slices are. It fixes the result's bits.
constexpr int64_t kSliceDepth = ProductTile<float>::kMostDepth;
constexpr int64_t kTileRows = ProductTile<float>::kRows;
constexpr int64_t kTileColumns = ProductTile<float>::kColumns;
constexpr int64_t kPatchRows = 96 * kTileRows;
constexpr int64_t kPatchColumns = 8 * kTileColumns;
constexpr int64_t kProductsPerThread = int64_t{1} << 23;

template <typename T>
T MultiplyAdd(T a, T b, T sum) {
  if constexpr (std::is_integral_v<T>) {
    return a * b + sum;
  } else {
    return std::fma(a, b, sum);
  }
}

template <typename T>
void MultiplyPartialTile(ProductTile<T> tile, int64_t rows, int64_t columns, Isa isa) {
  Vectorized(isa, [=] {
    for (int64_t row = 0; row < rows; ++row) {
      std::array<T, kTileColumns> sums{};
      for (int64_t k = 0; k < tile.depth; ++k) {
        const T a = tile.a[row * kSliceDepth + k];
        const T* b = tile.b + k * kTileColumns;
#pragma omp simd
        for (int64_t j = 0; j < columns; ++j) sums[j] = MultiplyAdd(a, b[j], sums[j]);
      }
      T* out = tile.out + row * tile.out_stride;
      for (int64_t j = 0; j < columns; ++j) out[j] = tile.first ? sums[j] : out[j] + sums[j];
    }
  });
}

template <typename T>
void MultiplyTile(const ProductTile<T>& tile, int64_t rows, int64_t columns, Isa isa) {
  if constexpr (std::is_same_v<T, float>) {
    if (rows == kTileRows && columns == kTileColumns && MultiplyWholeTile(tile, isa)) return;
  }
  MultiplyPartialTile(tile, rows, columns, isa);
}

template <typename T>
MatrixView<T> CornerAt(MatrixView<T> matrix, int64_t row, int64_t column) {
  matrix.data += row * matrix.row_stride + column * matrix.column_stride;
  return matrix;
}

template <typename T>
void CopyCorner(MatrixView<T> from, int64_t rows, int64_t columns, T* to, int64_t to_stride) {
  if (from.column_stride == 1) {
    for (int64_t i = 0; i < rows; ++i)
      std::copy_n(from.data + i * from.row_stride, columns, to + i * to_stride);
    return;
  }
  for (int64_t j = 0; j < columns; ++j) {
    for (int64_t i = 0; i < rows; ++i) to[i * to_stride + j] = *CornerAt(from, i, j).data;
  }
}

template <typename T>
void MultiplyPatch(MatrixView<T> a, MatrixView<T> b, ProductSize size, T* out, int64_t out_stride, T* panels,
                   Isa isa) {
  std::array<T, kTileRows * kSliceDepth> strip;
  for (int64_t k = 0; k < size.depth; k += kSliceDepth) {
    const int64_t depth = std::min(kSliceDepth, size.depth - k);
    for (int64_t j = 0; j < size.columns; j += kTileColumns) {
      CopyCorner(CornerAt(b, k, j), depth, std::min(kTileColumns, size.columns - j), panels + j * depth,
                 kTileColumns);
    }
    for (int64_t i = 0; i < size.rows; i += kTileRows) {
      const int64_t rows = std::min(kTileRows, size.rows - i);
      CopyCorner(CornerAt(a, i, k), rows, depth, strip.data(), kSliceDepth);
      for (int64_t j = 0; j < size.columns; j += kTileColumns) {
        const ProductTile<T> tile{
            strip.data(), panels + j * depth, depth, out + i * out_stride + j, out_stride, k == 0};
        MultiplyTile(tile, rows, std::min(kTileColumns, size.columns - j), isa);
      }
    }
  }
}

int64_t PiecesOf(int64_t length, int64_t piece) { return (length + piece - 1) / piece; }

}  // namespace

template <typename T>
void MultiplyMatrices(MatrixView<T> a, MatrixView<T> b, ProductSize size, T* out, int threads, Isa isa) {
  if (size.depth == 0 || size.rows == 0 || size.columns == 0) {
    std::fill_n(out, size.rows * size.columns, T{});
    return;
  }
  // A shallow product is bound by writing its result, which is quicker in long rows. Its panels have the
  // room.
  const int64_t stretch = std::clamp<int64_t>(kSliceDepth / size.depth, 1, 8);
  const int64_t patch_rows = kPatchRows / kTileRows / stretch * kTileRows;
  const int64_t patch_columns = kPatchColumns * stretch;
  const int64_t across = PiecesOf(size.columns, patch_columns);
  const int64_t width = std::min(size.columns, patch_columns);
  const int64_t patch_work = SaturatingMul(std::min(size.rows, patch_rows) * width, size.depth);
  const int64_t panel_count =
      PiecesOf(width, kTileColumns) * kTileColumns * std::min(size.depth, kSliceDepth);
  ParallelFor(threads, PiecesOf(size.rows, patch_rows) * across, kProductsPerThread / patch_work,
              [&](int64_t begin, int64_t end) {
                const Buffer panels(panel_count * sizeof(T));
                for (int64_t patch = begin; patch < end; ++patch) {
                  const int64_t row = patch / across * patch_rows;
                  const int64_t column = patch % across * patch_columns;
                  const ProductSize part{std::min(patch_rows, size.rows - row), size.depth,
                                         std::min(patch_columns, size.columns - column)};
                  MultiplyPatch(CornerAt(a, row, 0), CornerAt(b, 0, column), part,
                                out + row * size.columns + column, size.columns, panels.As<T>().data(), isa);
                }
              });
}

template void MultiplyMatrices(MatrixView<float>, MatrixView<float>, ProductSize, float*, int, Isa);
template void MultiplyMatrices(MatrixView<double>, MatrixView<double>, ProductSize, double*, int, Isa);
template void MultiplyMatrices(MatrixView<uint64_t>, MatrixView<uint64_t>, ProductSize, uint64_t*, int, Isa);

}  // namespace onnxfold::numeric
