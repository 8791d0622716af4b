#include "kernels/nn/checks.h"

#include <algorithm>

#include "ir/expr_pool.h"

namespace onnxfold::nn {

absl::StatusOr<int> Choice(OpContext& c, std::string_view attribute,
                           std::initializer_list<std::string_view> names) {
  const std::string_view name = c.String(attribute, *names.begin());
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) return c.Invalid(Cat(attribute, " cannot be \"", name, "\""));
  return static_cast<int>(found - names.begin());
}

absl::StatusOr<int64_t> PositiveInt(OpContext& c, std::string_view attribute, int64_t otherwise) {
  const int64_t value = c.Int(attribute, otherwise);
  if (value < 1) return c.Invalid(Cat(attribute, " must be positive"));
  if (value > kMaxAttributeSize) return Declined(Cat(attribute, " is too large"));
  return value;
}

absl::StatusOr<DType> NumberType(OpContext& c, std::string_view attribute) {
  const DType type = DTypeFromCode(c.Int(attribute, static_cast<int64_t>(DType::kFloat)));
  if (!IsFloat(type) && !IsInteger(type)) return c.Invalid(Cat(attribute, " must name a number type"));
  return type;
}

absl::StatusOr<Exprs> DimsOfRank(OpContext& c, int input, int rank) {
  if (!c.in(input).has_shape()) return Exprs(rank);
  RETURN_IF_ERROR(c.RequireRank(input, rank));
  return c.in(input).dims;
}

Outcome RequireDims(OpContext& c, int input, const Exprs& dims) {
  ASSIGN_OR_RETURN(const Exprs actual, DimsOfRank(c, input, static_cast<int>(dims.size())));
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!actual[axis].known() || actual[axis] == dims[axis]) continue;
    RETURN_IF_ERROR(c.RequireEqual(
        actual[axis], dims[axis], Cat("dim ", axis, " of input ", input, " and the size that it must have")));
  }
  return Done();
}

absl::StatusOr<Expr> AsSize(OpContext& c, Expr element) {
  const Expr size = element.node() != nullptr ? c.exprs().AsDim(element) : element;
  RETURN_IF_ERROR(c.RequireLe(0, size, "zero and a size"));
  return size;
}

absl::StatusOr<Exprs> SizeList(OpContext& c, int input, int count) {
  RETURN_IF_ERROR(RequireDims(c, input, {count}));
  Exprs sizes = c.in(input).IntElements().value_or(Exprs());
  sizes.resize(count);
  for (Expr& size : sizes) {
    ASSIGN_OR_RETURN(size, AsSize(c, size));
  }
  return sizes;
}

Outcome LikeFirstInput(OpContext& c) {
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  return Done();
}

}  // namespace onnxfold::nn
