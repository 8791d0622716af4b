// What the kernels of layers share: checks of shapes and attributes, estimates of work, index loops.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "kernels/op_context.h"

namespace onnxfold::nn {

// Sizes in attributes are declined beyond this, so that the product of two cannot overflow.
inline constexpr int64_t kMaxAttributeSize = int64_t{1} << 30;

// The position in `names` of a string attribute, whose default is the first name.
absl::StatusOr<int> Choice(OpContext& c, std::string_view attribute,
                           std::initializer_list<std::string_view> names);
// The same, for an enum that is in the order of `names`.
template <typename Enum>
absl::StatusOr<Enum> Choose(OpContext& c, std::string_view attribute,
                            std::initializer_list<std::string_view> names) {
  ASSIGN_OR_RETURN(const int position, Choice(c, attribute, names));
  return static_cast<Enum>(position);
}
absl::StatusOr<int64_t> PositiveInt(OpContext& c, std::string_view attribute, int64_t otherwise = 0);
// An attribute that names a real number type, and defaults to float.
absl::StatusOr<DType> NumberType(OpContext& c, std::string_view attribute);

// For an input that must have this rank. All are Unknown if its shape is not known.
absl::StatusOr<Exprs> DimsOfRank(OpContext& c, int input, int rank);
// An input that is there must have these dims, which become facts. Unknown ones match any size.
Outcome RequireDims(OpContext& c, int input, const Exprs& dims);
// An element of an input that serves as a size, and so cannot be negative.
absl::StatusOr<Expr> AsSize(OpContext& c, Expr element);
// The `count` entries of an input that lists sizes. They are Unknown where they are not known.
absl::StatusOr<Exprs> SizeList(OpContext& c, int input, int count);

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

// The shape kernel of an op whose first output is like its first input.
Outcome LikeFirstInput(OpContext& c);

}  // namespace onnxfold::nn
