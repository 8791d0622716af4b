// Concat and Split, which copy between one tensor and its pieces along an axis.
#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"
#include "kernels/movement/transfer.h"

namespace onnxfold::movement {
namespace {

// Whether the first operand is empty only if all are. Runtimes then take the other dims from it.
bool FirstOperandDecides(const OpContext& c) {
  for (int i = 1; i < c.input_count(); ++i) {
    const Expr count = Product(c.in(i).dims);
    const auto empties_other = [&](Expr dim) { return ZeroImpliesZero(dim, count); };
    if (!std::ranges::all_of(c.in(0).dims, empties_other)) return false;
  }
  return true;
}

// Runtimes do not check the dims of an empty operand, so only one with elements speaks for the result.
absl::StatusOr<Exprs> DimsBesideAxis(OpContext& c, int axis) {
  Exprs agreed = c.in(0).dims;
  for (int i = 1; i < c.input_count(); ++i) {
    for (int other = 0; other < c.in(0).rank(); ++other) {
      if (other != axis && !ProvenEqual(agreed[other], c.in(i).dims[other])) agreed[other] = Expr::Unknown();
    }
  }
  if (std::ranges::all_of(agreed, &Expr::known)) return agreed;

  const Fact* reference = nullptr;
  for (int i = 0; i < c.input_count(); ++i) {
    const Fact& operand = c.in(i);
    if (!AllPositive(operand.dims)) continue;
    if (reference == nullptr) reference = &operand;
    for (int other = 0; other < operand.rank(); ++other) {
      if (other == axis) continue;
      RETURN_IF_ERROR(
          c.RequireEqual(reference->dims[other], operand.dims[other], "the operands' other dims"));
    }
  }
  if (reference != nullptr) return reference->dims;
  return FirstOperandDecides(c) ? c.in(0).dims : agreed;
}

// Whether each operand that adds to the axis is proven to fill its share of the result.
bool OperandsFillResult(OpContext& c, int axis) {
  for (int i = 0; i < c.input_count(); ++i) {
    Exprs share = c.out(0).dims;
    share[axis] = c.in(i).dims[axis];
    if (share[axis] != 0 && !ProvenEqual(share, c.in(i).dims)) return false;
  }
  return true;
}

Tensor CommonSplat(const OpContext& c) {
  Tensor common;
  for (int i = 0; i < c.input_count(); ++i) {
    if (IsEmpty(c.in(i))) continue;
    const Fact& operand = c.in(i);
    const Tensor splat = c.Count(i) > kMaxElements ? operand.splat : operand.UniformValue();
    if (!splat || (common && !common.Equals(splat))) return {};
    common = splat;
  }
  return common;
}

// Exporters stack one grid for each axis to make the indices of GatherND and ScatterND.
Expr JoinedFormula(OpContext& c, int axis) {
  constexpr int kMostOperands = 8;
  if (c.input_count() > kMostOperands || IsSmall(c.out(0)) || !WantsFormula(c, 0)) return Expr::Unknown();
  Exprs position = PositionsIn(c, c.out(0).dims);
  const Expr along = position[axis];
  std::optional<Expr> formula;
  Expr end = c.out(0).dims[axis];
  for (int i = c.input_count() - 1; i >= 0; --i) {
    const Expr length = c.in(i).dims[axis];
    if (length == 0) continue;
    position[axis] = along - (end - length);
    const Expr own = FormulaAt(FormulaOf(c, i), position);
    if (!own.known()) return own;
    formula = formula ? Select(Lt(along, end), own, *formula) : own;
    end = end - length;
  }
  return formula.value_or(Expr::Unknown());
}

Outcome Concat(OpContext& c) {
  if (!c.HasAttribute("axis")) return c.Invalid("it has no axis");
  const Fact& first = c.in(0);
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), first.rank()));
  Expr length = 0;
  for (int i = 0; i < c.input_count(); ++i) {
    if (c.in(i).rank() != first.rank()) return c.Invalid("the operands' ranks differ");
    if (c.in(i).dtype != first.dtype) return c.Invalid("the operands' element types differ");
    length = length + c.in(i).dims[axis];
  }
  ASSIGN_OR_RETURN(Exprs dims, DimsBesideAxis(c, axis));
  dims[axis] = length;
  c.SetShape(0, first.dtype, std::move(dims));
  if (!OperandsFillResult(c, axis)) return Done();
  if (!c.is_recipe()) c.SetSplat(0, CommonSplat(c));
  if (!c.out(0).splat) c.out(0).formula = JoinedFormula(c, axis);

  absl::InlinedVector<int, 8> operands(c.input_count());
  std::iota(operands.begin(), operands.end(), 0);
  std::optional<Transfer> transfer = Transfer::Begin(c, operands);
  if (!transfer) return Done();
  std::byte* const target = transfer->Target(0);
  Placement place = RowMajor(c.OutShape(0));
  for (const int i : operands) {
    const Ints shape = c.Shape(i);
    transfer->Copy({shape, RowMajor(shape), place}, transfer->Source(i), target);
    place.offset += shape[axis] * place.strides[axis];
  }
  return Done();
}

absl::StatusOr<Exprs> EqualPieces(OpContext& c, Expr dim) {
  const int64_t count = c.output_count();
  if (c.Int("num_outputs", count) != count) return c.Invalid("num_outputs is not the number of outputs");
  if (!c.HasAttribute("num_outputs")) {
    if (c.opset() >= 18) return c.Invalid("it has neither split nor num_outputs");
    RETURN_IF_ERROR(
        c.RequireEqual(FloorMod(dim, count), 0, "the remainder of the dim by the outputs, and 0"));
    return Exprs(count, FloorDiv(dim, count));
  }
  Exprs lengths(count, CeilDiv(dim, count));
  lengths.back() = dim - lengths[0] * (count - 1);
  RETURN_IF_ERROR(c.RequireLe(0, lengths.back(), "zero and the last piece"));
  return lengths;
}

absl::StatusOr<Exprs> PieceLengths(OpContext& c, Expr dim) {
  const ListOperand<Exprs> split = c.ExprOperand(1, "split");
  if (!split.present || (split.known && split.values.empty())) return EqualPieces(c, dim);
  if (!split.known) return Exprs(c.output_count());
  if (std::ssize(split.values) != c.output_count()) return c.Invalid("split needs one entry for each output");
  ASSIGN_OR_RETURN(Exprs lengths, RequireSizes(c, split.values, "a piece's length"));
  const Expr total = std::accumulate(lengths.begin(), lengths.end(), Expr(0));
  if (total.known()) {
    RETURN_IF_ERROR(c.RequireEqual(total, dim, "the sum of split and the dim"));
  } else if (ToInts(lengths)) {
    return c.Invalid("the sum of split overflows");
  }
  return lengths;
}

Outcome Split(OpContext& c) {
  const Fact& input = c.in(0);
  if (c.output_count() == 0) return c.Invalid("it has no outputs");
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), input.rank()));
  ASSIGN_OR_RETURN(const Exprs lengths, PieceLengths(c, input.dims[axis]));
  Expr start = 0;
  for (int i = 0; i < c.output_count(); ++i) {
    c.SetShape(i, input.dtype, input.dims).dims[axis] = lengths[i];
    CarryContents(c, i, [&](Exprs position) {
      position[axis] = position[axis] + start;
      return position;
    });
    start = start + lengths[i];
  }
  std::optional<Transfer> transfer = Transfer::Begin(c);
  if (!transfer) return Done();
  const std::byte* const source = transfer->Source(0);
  Placement place = RowMajor(c.Shape(0));
  for (int i = 0; i < c.output_count(); ++i) {
    const Ints shape = c.OutShape(i);
    transfer->Copy({shape, place, RowMajor(shape)}, source, transfer->Target(i));
    place.offset += shape[axis] * place.strides[axis];
  }
  return Done();
}

}  // namespace

void RegisterConcatAndSplit(Registry& registry) {
  registry.Add("Concat", Concat, {.traits = kCopies | kKeepsType});
  registry.Add("Split", Split, {.traits = kAlongAxis | kCopies});
}

}  // namespace onnxfold::movement
