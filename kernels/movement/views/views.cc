// Ops whose output is their input's bytes: Identity, Flatten, Squeeze and Unsqueeze.
#include <algorithm>

#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"

namespace onnxfold::movement {
namespace {

Outcome Identity(OpContext& c) {
  c.out(0) = c.in(0);
  return Done();
}

Outcome Flatten(OpContext& c) {
  const std::span<const Expr> dims = c.in(0).dims;
  const int64_t rank = c.in(0).rank();
  const int64_t axis = c.Int("axis", 1);
  if (axis < -rank || axis > rank) return c.Invalid(Cat("axis ", axis, " is out of range for rank ", rank));
  const size_t split = axis < 0 ? axis + rank : axis;
  return SetView(c, {Product(dims.first(split)), Product(dims.subspan(split))});
}

// For axes whose number is perhaps known, and whose values are not.
Outcome SetRankOnly(OpContext& c, int direction) {
  const int64_t count = c.in(1).StaticCount();
  if (count <= 0 || count > kMaxRank) return SetUnranked(c, 0, c.in(0).dtype);
  const int64_t rank = c.in(0).rank() + direction * count;
  if (rank < 0) return c.Invalid("there are more axes than the input has");
  c.SetShape(0, c.in(0).dtype, Exprs(rank));
  return Done();
}

// Before opset 11 the spec has no negative axis. Runtimes count it from the end, and ONNX's inference skips
// it.
bool IsDisputed(const OpContext& c, const Ints& axes) {
  return c.opset() < 11 && !c.InputsAreConstant() &&
         std::ranges::any_of(axes, [](int64_t axis) { return axis < 0; });
}

Outcome SqueezeAllOnes(OpContext& c, bool has_empty_axes) {
  Exprs dims;
  for (const Expr dim : c.in(0).dims) {
    if (ProvenUnequal(dim, 1)) {
      dims.push_back(dim);
    } else if (has_empty_axes) {
      RETURN_IF_ERROR(SetUnranked(c, 0, c.in(0).dtype));
      return Declined("runtimes disagree on whether an empty list of axes squeezes all or none");
    } else if (!ProvenEqual(dim, 1)) {
      RETURN_IF_ERROR(SetUnranked(c, 0, c.in(0).dtype));
      return Declined(Cat("Squeeze has no axes, and ", dim, " may be 1"));
    }
  }
  return SetView(c, std::move(dims));
}

Outcome Squeeze(OpContext& c) {
  const Fact& input = c.in(0);
  const ListOperand<Ints> operand = c.IntOperand(1, "axes");
  if (operand.present && !operand.known) return SetRankOnly(c, -1);
  if (operand.values.empty()) return SqueezeAllOnes(c, operand.present);
  if (IsDisputed(c, operand.values)) return SetUnranked(c, 0, input.dtype);
  ASSIGN_OR_RETURN(const Ints axes, c.Axes(operand.values, input.rank()));
  Exprs dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      dims.push_back(input.dims[axis]);
    } else {
      RETURN_IF_ERROR(c.RequireEqual(input.dims[axis], 1, "a squeezed dim and 1"));
    }
  }
  return SetView(c, std::move(dims));
}

Outcome Unsqueeze(OpContext& c) {
  const Fact& input = c.in(0);
  const ListOperand<Ints> operand = c.IntOperand(1, "axes");
  if (!operand.present) return c.Invalid("it has no axes");
  if (!operand.known) return SetRankOnly(c, 1);
  if (IsDisputed(c, operand.values)) return SetUnranked(c, 0, input.dtype);
  if (std::ssize(operand.values) > kMaxRank) return c.Invalid("it has too many axes");
  ASSIGN_OR_RETURN(Ints axes, c.Axes(operand.values, input.rank() + static_cast<int>(operand.values.size())));
  std::ranges::sort(axes);
  Exprs dims = input.dims;
  for (const int64_t axis : axes) dims.insert(dims.begin() + axis, 1);
  return SetView(c, std::move(dims));
}

}  // namespace

void RegisterViews(Registry& registry) {
  constexpr OpSpec kSpec{.traits = kCopies | kView | kKeepsType};
  registry.Add("Identity", Identity, {.traits = kCopies | kAnyInput});
  registry.Add("Flatten", Flatten, kSpec);
  registry.Add("Squeeze", Squeeze, kSpec);
  registry.Add("Unsqueeze", Unsqueeze, kSpec);
}

}  // namespace onnxfold::movement
