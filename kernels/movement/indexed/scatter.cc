// ScatterElements, ScatterND and TensorScatter, which overwrite parts of a copy of their first input.
#include <algorithm>
#include <cstring>

#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"
#include "kernels/movement/indexed/scatter_reduce.h"
#include "kernels/movement/transfer.h"

namespace onnxfold::movement {
namespace {

// Whether the updates that share a target are all equal, so that their order does not matter.
bool DuplicatesAgree(OpContext& c, const Runs& runs) {
  if (!HasDuplicates(runs)) return true;
  if (!c.in(2).constant || c.in(2).dtype == DType::kString) return false;
  const std::byte* const updates = c.ReadRaw(2);
  const size_t size = runs.length * ElementWidth(c.in(2).dtype);
  absl::flat_hash_map<int64_t, size_t> first_at;
  for (size_t i = 0; i < runs.starts.size(); ++i) {
    const size_t first = first_at.try_emplace(runs.starts[i], i).first->second;
    if (std::memcmp(updates + first * size, updates + i * size, size) != 0) return false;
  }
  return true;
}

// The shape, and the splat where the data and the updates have the same one.
absl::StatusOr<ScatterReduction> BeginScatter(OpContext& c) {
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  RETURN_IF_ERROR(RequireIndexType(c));
  if (c.in(2).dtype != c.in(0).dtype) return c.Invalid("the updates must have the data's element type");
  ASSIGN_OR_RETURN(const ScatterReduction reduction, ReadScatterReduction(c));
  if (const Tensor splat = c.in(0).splat; splat && reduction == ScatterReduction::kNone) {
    if (splat.Equals(SplatOf(c, 2))) c.SetSplat(0, splat);
  }
  return reduction;
}

Outcome RequireUpdateDims(OpContext& c, std::span<const Expr> dims) {
  RETURN_IF_ERROR(c.RequireRank(2, static_cast<int>(dims.size())));
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    RETURN_IF_ERROR(
        c.RequireEqual(c.in(2).dims[axis], dims[axis], "a dim of the updates and of what they replace"));
  }
  return Done();
}

Outcome ScatterRuns(OpContext& c, const absl::StatusOr<Runs>& runs, ScatterReduction reduction) {
  RETURN_IF_ERROR(runs.status());
  if (reduction != ScatterReduction::kNone) return ScatterReducing(c, *runs, reduction);
  if (!DuplicatesAgree(c, *runs))
    return Declined("different updates go to one element, in an undefined order");
  std::optional<Transfer> transfer = Transfer::Begin(c, {0, 2});
  if (!transfer) return Done();
  const std::byte* const updates = transfer->Source(2);
  std::byte* const target = transfer->Target(0);
  transfer->CopyRun(transfer->Source(0), 0, target, 0, c.Count(0));
  int64_t read = 0;
  for (const int64_t start : runs->starts)
    transfer->CopyRun(updates, read++ * runs->length, target, start, runs->length);
  return Done();
}

Outcome ScatterElements(OpContext& c) {
  ASSIGN_OR_RETURN(const ScatterReduction reduction, BeginScatter(c));
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), c.in(0).rank()));
  RETURN_IF_ERROR(c.RequireRank(1, c.in(0).rank()));
  RETURN_IF_ERROR(RequireUpdateDims(c, c.in(1).dims));
  return CanLocate(c) ? ScatterRuns(c, LocateElements(c, axis), reduction) : Done();
}

Outcome ScatterND(OpContext& c) {
  const Fact& data = c.in(0);
  const Fact& indices = c.in(1);
  ASSIGN_OR_RETURN(const ScatterReduction reduction, BeginScatter(c));
  RETURN_IF_ERROR(c.RequireRank(1, 1, kMaxRank));
  const int64_t depth = data.rank() + indices.rank() - 1 - c.in(2).rank();
  if (depth < 0 || depth > data.rank())
    return c.Invalid("the updates' rank does not fit the data and the indices");
  RETURN_IF_ERROR(
      c.RequireEqual(indices.dims.back(), depth, "a tuple's length and the axes that it addresses"));
  Exprs dims(indices.dims.begin(), indices.dims.end() - 1);
  dims.insert(dims.end(), data.dims.begin() + depth, data.dims.end());
  RETURN_IF_ERROR(RequireUpdateDims(c, dims));
  RETURN_IF_ERROR(RequireIndicesWithin(c, std::span(data.dims).first(depth)));
  return CanLocate(c) ? ScatterRuns(c, LocateTuples(c, 0), reduction) : Done();
}

// Where each batch's update starts along the sequence axis.
absl::StatusOr<Ints> WritePositions(OpContext& c, int axis, bool circular) {
  const Ints shape = c.Shape(0);
  if (!c.has_input(2)) return Ints(shape[0], 0);
  std::optional<Ints> positions = c.in(2).IntConstants();
  if (!positions || std::ssize(*positions) != shape[0])
    return c.Invalid("write_indices needs one integer for each batch");
  const int64_t last = circular ? kInt64Max : shape[axis] - c.Shape(1)[axis];
  for (int64_t& position : *positions) {
    if (position < 0 || position > last)
      return c.Invalid(Cat("the write index ", position, " is out of range"));
    position %= shape[axis];
  }
  return *std::move(positions);
}

Outcome TensorScatter(OpContext& c) {
  const Fact& cache = c.in(0);
  c.SetShape(0, cache.dtype, cache.dims);
  RETURN_IF_ERROR(c.RequireRank(1, cache.rank()));
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", -2), cache.rank()));
  const std::string_view mode = c.String("mode", "linear");
  if (axis == 0) return c.Invalid("the sequence axis must not be the batch axis");
  if (mode != "linear" && mode != "circular")
    return c.Invalid(Cat("mode ", mode, " is neither linear nor circular"));
  for (int other = 0; other < cache.rank(); ++other) {
    const Expr dim = c.in(1).dims[other];
    constexpr std::string_view kWhat = "a dim of the update and of the cache";
    RETURN_IF_ERROR(other == axis ? c.RequireLe(dim, cache.dims[other], kWhat)
                                  : c.RequireEqual(dim, cache.dims[other], kWhat));
  }
  if (!c.InputsAreConstant()) return Done();
  Ints positions;
  if (c.Count(0) > 0) {
    ASSIGN_OR_RETURN(positions, WritePositions(c, axis, mode == "circular"));
  }
  std::optional<Transfer> transfer = Transfer::Begin(c, {0, 1});
  if (!transfer) return Done();
  const AxisSplit rows(c.Shape(0), axis);
  const int64_t written = c.Shape(1)[axis];
  const std::byte* const update = transfer->Source(1);
  std::byte* const target = transfer->Target(0);
  transfer->CopyRun(transfer->Source(0), 0, target, 0, c.Count(0));
  for (int64_t group = 0; group < rows.outer; ++group) {
    const int64_t start = positions[group / (rows.outer / std::ssize(positions))];
    for (int64_t i = 0; i < written; ++i) {
      const int64_t row = group * rows.length + (start + i) % rows.length;
      transfer->CopyRun(update, (group * written + i) * rows.inner, target, row * rows.inner, rows.inner);
    }
  }
  return Done();
}

}  // namespace

void RegisterScatters(Registry& registry) {
  constexpr uint32_t kTraits = kCopies | kKeepsType;
  registry.Add("Scatter", ScatterElements, {.required_inputs = 3, .traits = kTraits, .since = 9});
  registry.Add("ScatterElements", ScatterElements, {.required_inputs = 3, .traits = kTraits, .since = 11});
  registry.Add("ScatterND", ScatterND, {.required_inputs = 3, .traits = kTraits, .since = 11});
  registry.Add("TensorScatter", TensorScatter,
               {.required_inputs = 2, .traits = kAnyElement | kKeepsType, .since = 24});
}

}  // namespace onnxfold::movement
