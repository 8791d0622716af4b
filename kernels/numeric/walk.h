// An order in which to visit a tensor's elements, and access in that order a block at a time, in any
// element type. No kernel then needs a converted or rearranged copy of a whole tensor.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "ir/dtype.h"
#include "ir/size.h"

namespace onnxfold::numeric {

// Elements that are handled at once: few enough for several blocks to stay in the first-level cache.
inline constexpr int64_t kBlock = 1024;

Ints RowMajorStrides(std::span<const int64_t> shape);

// Visits `dims` in row-major order. Strides and offsets are in elements.
class Walk {
 public:
  Walk(std::span<const int64_t> dims, std::span<const int64_t> strides, int64_t offset = 0);
  static Walk InOrder(int64_t count);
  // Over the shape `to`, which `from` broadcasts to.
  static Walk Broadcasting(std::span<const int64_t> from, std::span<const int64_t> to);

  int64_t count() const { return count_; }
  // Of the innermost dim.
  int64_t step() const { return strides_.back(); }
  // Calls `run(offset, length)` for each stretch of the innermost dim in positions [start, start + count).
  template <typename Run>
  void ForEachRun(int64_t start, int64_t count, Run run) const;
  int64_t OffsetOf(int64_t position) const;
  // Whether those positions hold adjacent elements.
  bool IsContiguous(int64_t start, int64_t count) const { return step() == 1 && IsOneRun(start, count); }
  // Whether they all hold the same element.
  bool IsUniform(int64_t start, int64_t count) const { return step() == 0 && IsOneRun(start, count); }

 private:
  bool IsOneRun(int64_t start, int64_t count) const;

  Ints dims_;  // Merged where possible, and never empty.
  Ints strides_;
  int64_t offset_;
  int64_t count_ = 1;
};

struct Source {
  const std::byte* data;
  DType type;
  Walk walk;
};

struct Sink {
  std::byte* data;
  DType type;
  Walk walk;
};

// Room for one block as it is stored, and one as it is computed with.
struct Scratch {
  alignas(64) std::array<std::byte, kBlock * 16> stored;
  alignas(64) std::array<std::byte, kBlock * 8> converted;
};

// At most kBlock elements as `type`, which is a number of at most 64 bits or the source's own. They lie
// in `scratch` or in the source.
const void* Load(const Source& source, int64_t start, int64_t count, DType type, Scratch& scratch);

// Where to put a block of `type` that is then passed to Store: in the sink itself, if it can be.
void* PlaceFor(const Sink& sink, int64_t start, int64_t count, DType type, Scratch& scratch);
// False if a float does not fit an integer type.
bool Store(const Sink& sink, int64_t start, int64_t count, DType type, const void* block, Scratch& scratch,
           bool saturate = true);

// ParallelFor with a body that may fail. False if one of its calls is.
bool ParallelAll(int threads, int64_t count, int64_t grain, absl::FunctionRef<bool(int64_t, int64_t)> body);

template <typename Run>
void Walk::ForEachRun(int64_t start, int64_t count, Run run) const {
  const size_t last = dims_.size() - 1;
  Ints index(dims_.size());
  int64_t row = offset_;
  int64_t column = start % dims_[last];
  for (size_t axis = last; axis-- > 0;) {
    start /= dims_[axis + 1];
    index[axis] = start % dims_[axis];
    row += index[axis] * strides_[axis];
  }
  for (;; column = 0) {
    const int64_t length = std::min(count, dims_[last] - column);
    run(row + column * strides_[last], length);
    count -= length;
    if (count == 0) return;
    size_t axis = last - 1;
    for (; index[axis] + 1 == dims_[axis]; --axis) {
      row -= index[axis] * strides_[axis];
      index[axis] = 0;
    }
    ++index[axis];
    row += strides_[axis];
  }
}

}  // namespace onnxfold::numeric
