// Extents, positions and elements for the reference loops of layers.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "kernels/op/op_context.h"

namespace onnxfold::nn {

// The rounds of nested loops. An empty loop counts as one, because those around it still run.
int64_t Rounds(std::span<const int64_t> extents);
inline int64_t Rounds(std::initializer_list<int64_t> extents) { return Rounds(std::span(extents)); }
// The element count of part of a tensor's shape.
int64_t Volume(std::span<const int64_t> dims);
template <typename List>
List Tail(const List& list, size_t first) {
  return List(list.begin() + first, list.end());
}
// Steps to the next position in row-major order. After the last one it is back at zero, and false.
bool NextPosition(Ints& position, std::span<const int64_t> extents);
// The element of a tensor of that shape that broadcasts to a position.
int64_t BroadcastOffset(std::span<const int64_t> position, std::span<const int64_t> shape);

// The elements of an optional input, or none.
std::span<const double> ReadIfThere(OpContext& c, int input);
inline double AtOr(std::span<const double> values, int64_t i, double otherwise) {
  return values.empty() ? otherwise : values[i];
}
bool AllFinite(std::span<const double> values);

}  // namespace onnxfold::nn
