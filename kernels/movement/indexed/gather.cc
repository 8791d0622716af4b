// Gather, GatherElements and GatherND, and ReverseSequence, whose lengths act as indices.
#include "ir/expr_pool.h"
#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"
#include "kernels/movement/indexed/index_grid.h"
#include "kernels/movement/indexed/indices.h"
#include "kernels/movement/transfer.h"

namespace onnxfold::movement {
namespace {

// Positions such as Range(0, seq) bound their own length by the table's.
Outcome RequireLastIndexWithin(OpContext& c, Expr dim) {
  const Fact& indices = c.in(1);
  if (!indices.formula.known() || indices.constant) return Done();
  Exprs last;
  for (const Expr size : indices.dims) {
    if (!ProvenLe(1, size)) return Done();
    last.push_back(size - 1);
  }
  const Expr index = FormulaAt(indices.formula, last);
  if (!index.known() || HasData(index)) return Done();
  return c.RequireLe(index + 1, dim, "the elements up to an index, and the dim");
}

Outcome Gather(OpContext& c) {
  const Fact& data = c.in(0);
  const Fact& indices = c.in(1);
  RETURN_IF_ERROR(RequireIndexType(c));
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), data.rank()));
  Exprs dims = data.dims;
  dims.insert(dims.erase(dims.begin() + axis), indices.dims.begin(), indices.dims.end());
  c.SetShape(0, data.dtype, std::move(dims));
  RETURN_IF_ERROR(RequireIndicesWithin(c, std::span(data.dims).subspan(axis, 1)));
  if (ProvenLe(1, Product(c.out(0).dims))) RETURN_IF_ERROR(RequireLastIndexWithin(c, data.dims[axis]));

  CarryContents(c, 0, [&](Exprs position) {
    const Expr index = FormulaAt(FormulaOf(c, 1), std::span(position).subspan(axis, indices.rank()));
    auto* const first = position.begin() + axis;
    position.insert(position.erase(first, first + indices.rank()), FromEitherEnd(index, data.dims[axis]));
    return position;
  });
  std::optional<Transfer> transfer = indices.constant ? Transfer::Begin(c) : std::nullopt;
  if (!transfer) return Done();
  const AxisSplit rows(c.Shape(0), axis);
  const std::span<const int64_t> picks = c.Read<int64_t>(1);
  const std::byte* const source = transfer->Source(0);
  std::byte* const target = transfer->Target(0);
  int64_t written = 0;
  for (int64_t group = 0; group < rows.outer; ++group) {
    for (const int64_t pick : picks) {
      const int64_t row = group * rows.length + (pick < 0 ? pick + rows.length : pick);
      transfer->CopyRun(source, row * rows.inner, target, written++ * rows.inner, rows.inner);
    }
  }
  return Done();
}

Outcome GatherRuns(OpContext& c, const absl::StatusOr<Runs>& runs) {
  RETURN_IF_ERROR(runs.status());
  std::optional<Transfer> transfer = Transfer::Begin(c);
  if (!transfer) return Done();
  const std::byte* const source = transfer->Source(0);
  std::byte* const target = transfer->Target(0);
  int64_t written = 0;
  for (const int64_t start : runs->starts) {
    transfer->CopyRun(source, start, target, written++ * runs->length, runs->length);
  }
  return Done();
}

Outcome GatherElements(OpContext& c) {
  const Fact& data = c.in(0);
  RETURN_IF_ERROR(RequireIndexType(c));
  RETURN_IF_ERROR(c.RequireRank(1, data.rank()));
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), data.rank()));
  c.SetShape(0, data.dtype, c.in(1).dims);
  CarryContents(c, 0, [&](Exprs position) {
    position[axis] = FromEitherEnd(FormulaOf(c, 1), data.dims[axis]);
    return position;
  });
  return CanLocate(c) ? GatherRuns(c, LocateElements(c, axis)) : Done();
}

// A grid lies within the data, but runtimes check that only if the result has elements.
Outcome RequireGridWithin(OpContext& c) {
  const std::optional<std::vector<GridSide>> sides = ReadIndexGrid(c.in(1), c.exprs());
  if (!sides) return Done();
  for (size_t axis = 0; axis < sides->size(); ++axis) {
    const auto [start, count] = (*sides)[axis];
    const auto is_empty_only_with_it = [count = count](Expr dim) { return ZeroImpliesZero(dim, count); };
    if (start != 0 || !std::ranges::all_of(c.out(0).dims, is_empty_only_with_it)) continue;
    RETURN_IF_ERROR(c.RequireLe(count, c.in(0).dims[axis], "the positions that are gathered, and the dim"));
  }
  return Done();
}

Outcome GatherND(OpContext& c) {
  const Fact& data = c.in(0);
  const Fact& indices = c.in(1);
  RETURN_IF_ERROR(RequireIndexType(c));
  const int64_t batch_rank = c.Int("batch_dims", 0);
  if (batch_rank < 0 || batch_rank >= std::min(data.rank(), indices.rank())) {
    return c.Invalid("batch_dims must be below the ranks of the data and of the indices");
  }
  const Expr depth = indices.dims.back();
  if (!depth.is_constant()) return SetUnranked(c, 0, data.dtype);
  if (depth.value() > data.rank() - batch_rank)
    return c.Invalid("a tuple has more indices than the data has axes");
  Exprs dims(indices.dims.begin(), indices.dims.end() - 1);
  dims.insert(dims.end(), data.dims.begin() + batch_rank + depth.value(), data.dims.end());
  c.SetShape(0, data.dtype, std::move(dims));
  CarryContents(c, 0, [&](const Exprs& /*position*/) { return Exprs(data.rank()); });
  if (!CanLocate(c)) return batch_rank == 0 ? RequireGridWithin(c) : Done();
  if (!std::equal(data.dims.begin(), data.dims.begin() + batch_rank, indices.dims.begin())) {
    return c.Invalid("the batch dims of the data and of the indices differ");
  }
  return GatherRuns(c, LocateTuples(c, static_cast<int>(batch_rank)));
}

Outcome ReverseSequence(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2, kMaxRank));
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  RETURN_IF_ERROR(RequireIndexType(c));
  const int64_t batch_axis = c.Int("batch_axis", 1);
  const int64_t time_axis = c.Int("time_axis", 0);
  if (std::min(batch_axis, time_axis) != 0 || std::max(batch_axis, time_axis) != 1) {
    return c.Invalid("batch_axis and time_axis must be 0 and 1, in either order");
  }
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  RETURN_IF_ERROR(
      c.RequireEqual(c.in(1).dims[0], c.in(0).dims[batch_axis], "the count of lengths and the batch"));
  if (!CanLocate(c)) return Done();

  const Ints shape = c.Shape(0);
  const std::span<const int64_t> lengths = c.Read<int64_t>(1);
  for (const int64_t length : lengths) {
    if (length < 0 || length > shape[time_axis])
      return c.Invalid(Cat("the length ", length, " is out of range"));
  }
  std::optional<Transfer> transfer = Transfer::Begin(c);
  if (!transfer) return Done();
  const Ints strides = RowMajor(shape).strides;
  const std::byte* const source = transfer->Source(0);
  std::byte* const target = transfer->Target(0);
  for (int64_t batch = 0; batch < shape[batch_axis]; ++batch) {
    const auto offset = [&](int64_t time) { return batch * strides[batch_axis] + time * strides[time_axis]; };
    for (int64_t time = 0; time < shape[time_axis]; ++time) {
      const int64_t origin = time < lengths[batch] ? lengths[batch] - 1 - time : time;
      transfer->CopyRun(source, offset(origin), target, offset(time), strides[1]);
    }
  }
  return Done();
}

}  // namespace

void RegisterGathers(Registry& registry) {
  constexpr uint32_t kTraits = kCopies | kKeepsType;
  registry.Add("Gather", Gather, {.required_inputs = 2, .traits = kTraits});
  registry.Add("GatherElements", GatherElements, {.required_inputs = 2, .traits = kTraits, .since = 11});
  registry.Add("GatherND", GatherND, {.required_inputs = 2, .traits = kTraits, .since = 11});
  registry.Add("ReverseSequence", ReverseSequence, {.required_inputs = 2, .traits = kTraits, .since = 10});
}

}  // namespace onnxfold::movement
