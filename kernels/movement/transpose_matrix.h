// The transposition of one matrix, in tiles that fit vector registers and blocks that fit the cache.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/simd.h"

namespace onnxfold::movement {

// Pitches are the bytes from one row to the next. `rows` and `columns` are the source's.
struct MatrixPair {
  const std::byte* source = nullptr;
  int64_t source_pitch = 0;
  std::byte* target = nullptr;
  int64_t target_pitch = 0;
  int64_t rows = 0;
  int64_t columns = 0;
};

// `width` is 1, 2, 4, 8 or 16 bytes.
void TransposeMatrix(const MatrixPair& matrices, int64_t width, Isa isa = BestIsa());

}  // namespace onnxfold::movement
