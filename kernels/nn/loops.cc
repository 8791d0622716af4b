#include "kernels/nn/loops.h"

#include <algorithm>
#include <cmath>

namespace onnxfold::nn {

int64_t Rounds(std::span<const int64_t> extents) {
  int64_t rounds = 1;
  for (const int64_t extent : extents) rounds = SaturatingMul(rounds, std::max<int64_t>(extent, 1));
  return rounds;
}

int64_t Volume(std::span<const int64_t> dims) {
  return std::ranges::find(dims, 0) == dims.end() ? Rounds(dims) : 0;
}

bool NextPosition(Ints& position, std::span<const int64_t> extents) {
  for (size_t axis = extents.size(); axis-- > 0;) {
    if (++position[axis] < extents[axis]) return true;
    position[axis] = 0;
  }
  return false;
}

int64_t BroadcastOffset(std::span<const int64_t> position, std::span<const int64_t> shape) {
  position = position.last(shape.size());
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    offset = offset * shape[axis] + (shape[axis] == 1 ? 0 : position[axis]);
  return offset;
}

std::span<const double> ReadIfThere(OpContext& c, int input) {
  return c.has_input(input) ? c.Read<double>(input) : std::span<const double>();
}

bool AllFinite(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace onnxfold::nn
