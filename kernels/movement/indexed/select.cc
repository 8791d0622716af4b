// NonZero and Compress, whose output is as long as their input has true elements.
#include <algorithm>

#include "kernels/movement/contents.h"
#include "kernels/movement/families.h"
#include "kernels/movement/indexed/rows.h"
#include "kernels/movement/strided_copy.h"

namespace onnxfold::movement {
namespace {

std::vector<int64_t> TruePositions(OpContext& c, int input) {
  const std::span<const bool> flags = c.Read<bool>(input);
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < std::ssize(flags); ++i) {
    if (flags[i]) positions.push_back(i);
  }
  return positions;
}

// The number of true elements, where a splat or a formula gives it.
Expr CountOfTrue(OpContext& c, int input) {
  const Fact& tensor = c.in(input);
  Truth zero = tensor.formula.known() ? Prove(Eq(tensor.formula, 0)) : Truth::kUnknown;
  if (tensor.splat && (IsIntegerOrBool(tensor.dtype) || IsFloat(tensor.dtype))) {
    bool flag = false;
    ConvertElements(tensor.dtype, tensor.splat.Read().data(), DType::kBool, &flag, 1);
    zero = flag ? Truth::kFalse : Truth::kTrue;
  }
  if (zero == Truth::kUnknown) return Expr::Unknown();
  return zero == Truth::kTrue ? 0 : Product(tensor.dims);
}

// Gives an axis of output 0 a symbol of its own, which is at most `limit`.
Outcome BoundDataDim(OpContext& c, int axis, Expr limit) {
  const Expr dim = c.DataDim(0, axis);
  c.out(0).dims[axis] = dim;
  return limit.known() ? c.RequireLe(dim, limit, "the selected elements and all") : Done();
}

Outcome NonZero(OpContext& c) {
  const Fact& input = c.in(0);
  if (input.rank() == 0) {
    c.SetShape(0, DType::kInt64, Exprs(2));
    return Declined("runtimes and the spec disagree on NonZero of a scalar");
  }
  const Expr count = CountOfTrue(c, 0);
  Fact& result = c.SetShape(0, DType::kInt64, {input.rank(), count});
  if (!c.Evaluate(SaturatingMul(c.Count(0), input.rank()))) {
    if (!count.known()) return BoundDataDim(c, 1, Product(input.dims));
    if (input.rank() == 1 && count != 0) result.formula = PositionsIn(c, result.dims)[1];
    return Done();
  }
  const std::vector<int64_t> positions = TruePositions(c, 0);
  c.SetShape(0, DType::kInt64, {input.rank(), std::ssize(positions)});
  if (!c.Fits(c.OutCount(0) * int64_t{sizeof(int64_t)})) return Done();
  const Ints shape = c.Shape(0);
  const Ints strides = RowMajor(shape).strides;
  auto coordinate = c.Write<int64_t>(0).begin();
  for (int axis = 0; axis < input.rank(); ++axis) {
    for (const int64_t position : positions) *coordinate++ = position / strides[axis] % shape[axis];
  }
  return Done();
}

Outcome Compress(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  if (c.in(1).dtype != DType::kBool) return c.Invalid("the condition must be bool");
  const Exprs dims = c.HasAttribute("axis") ? c.in(0).dims : Exprs{Product(c.in(0).dims)};
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), static_cast<int>(dims.size())));
  Fact& result = c.SetShape(0, c.in(0).dtype, dims);
  result.dims[axis] = Expr::Unknown();
  if (!c.in(1).constant) return BoundDataDim(c, axis, dims[axis]);

  const std::vector<int64_t> picks = TruePositions(c, 1);
  // ONNX Runtime ignores the entries past the end of the axis, where the spec has none.
  if (!picks.empty() && !ProvenLt(picks.back(), dims[axis])) return BoundDataDim(c, axis, dims[axis]);
  result.dims[axis] = std::ssize(picks);
  if (c.Evaluate(c.OutCount(0))) WriteRows(c, *ToInts(dims), axis, picks);
  return Done();
}

}  // namespace

void RegisterSelections(Registry& registry) {
  registry.Add("NonZero", NonZero, {.traits = kSymbolic | kStep, .since = 9});
  registry.Add("Compress", Compress,
               {.required_inputs = 2, .traits = kAnyElement | kKeepsType | kMovesData, .since = 9});
}

}  // namespace onnxfold::movement
