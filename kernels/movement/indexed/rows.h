// Copies chosen rows of a constant, for the ops whose output size depends on the data.
#pragma once

#include <cstring>
#include <span>

#include "kernels/movement/dims.h"

namespace onnxfold::movement {

// Makes output 0 the rows `picks` along `axis` of input 0, seen under `shape`.
inline void WriteRows(OpContext& c, Ints shape, int axis, std::span<const int64_t> picks) {
  const AxisSplit rows(shape, axis);
  shape[axis] = std::ssize(picks);
  c.SetShape(0, c.in(0).dtype, ToExprs(shape));
  const int64_t width = ElementWidth(c.in(0).dtype);
  if (!c.Fits(c.OutCount(0) * width)) return;
  const std::byte* const source = c.ReadRaw(0);
  std::byte* target = c.WriteRaw(0);
  if (c.OutCount(0) == 0) return;
  const int64_t size = rows.inner * width;
  for (int64_t group = 0; group < rows.outer; ++group) {
    for (const int64_t pick : picks) {
      std::memcpy(target, source + (group * rows.length + pick) * size, size);
      target += size;
    }
  }
}

}  // namespace onnxfold::movement
