// Reads and checks the attributes and the operand shapes of layers.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "kernels/op/op_context.h"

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

// The shape kernel of an op whose first output is like its first input.
Outcome LikeFirstInput(OpContext& c);

}  // namespace onnxfold::nn
