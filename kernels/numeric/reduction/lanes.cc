#include "kernels/numeric/reduction/lanes.h"

#include <algorithm>

#include "kernels/cpu/parallel.h"

namespace onnxfold::numeric {

Lanes::Lanes(OpContext& c, std::span<const int64_t> axes, bool backwards)
    : threads(c.options().threads), source{c.ReadRaw(0), c.in(0).dtype, Walk::InOrder(0)} {
  const Ints shape = c.Shape(0);
  const Ints steps = RowMajorStrides(shape);
  Ints dims;
  Ints strides;
  int64_t offset = 0;
  for (const bool along : {false, true}) {
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if ((std::ranges::find(axes, axis) != axes.end()) != along) continue;
      (along ? length : count) *= shape[axis];
      dims.push_back(shape[axis]);
      strides.push_back(along && backwards ? -steps[axis] : steps[axis]);
      if (along && backwards) offset += (shape[axis] - 1) * steps[axis];
    }
  }
  source.walk = Walk(dims, strides, offset);
}

bool Lanes::ForAll(absl::FunctionRef<bool(int64_t, int64_t)> body) const {
  return ParallelAll(threads, count, kParallelGrain / std::max<int64_t>(length, 1), body);
}

}  // namespace onnxfold::numeric
