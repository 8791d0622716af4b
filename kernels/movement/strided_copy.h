// The one copier: a box of elements of any width, from one strided layout to another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ir/size.h"

namespace onnxfold::movement {

// Where a box lies in a tensor, in elements. A stride of 0 repeats, and a negative one reverses.
struct Placement {
  int64_t offset = 0;
  Ints strides;
};

// A whole tensor, in row-major order.
Placement RowMajor(std::span<const int64_t> shape);

struct StridedPlan {
  Ints box;
  Placement from;
  Placement to;  // It holds no element twice.
};

// `width` is an ElementWidth, and the pointers are aligned as tensors are.
void CopyStrided(const StridedPlan& plan, const std::byte* source, std::byte* target, size_t width,
                 int threads);

void Fill(std::byte* target, int64_t count, const std::byte* element, size_t width);

}  // namespace onnxfold::movement
