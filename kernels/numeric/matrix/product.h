// The matrix product. Each result is summed in one fixed order, with fused multiply-adds, so neither the
// threads nor the instruction set change a bit of it.
#pragma once

#include <cstdint>

#include "platform/simd.h"

namespace onnxfold::numeric {

template <typename T>
struct MatrixView {
  const T* data;
  int64_t row_stride;
  int64_t column_stride;
};

struct ProductSize {
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

// Writes a * b to `out` in row-major order. T is float, double or uint64_t.
template <typename T>
void MultiplyMatrices(MatrixView<T> a, MatrixView<T> b, ProductSize size, T* out, int threads,
                      Isa isa = BestIsa());

}  // namespace onnxfold::numeric
