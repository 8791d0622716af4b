#include "passes/rules/attention/lanes.h"

#include <algorithm>
#include <cstring>

#include "passes/edit/match.h"
#include "passes/edit/shapes.h"
#include "passes/rules/attention/strided.h"
#include "passes/rules/operands.h"

namespace onnxfold::attention {
namespace {

constexpr int64_t kWidestRow = 1 << 14;
constexpr size_t kLongestTrace = 12;

// The same rows of another value. Its `at` is left to the caller.
std::optional<Lane> RowsIn(const Lane& lane, Value* value) {
  Lane rows = lane;
  rows.value = value;
  const bool fits = value->fact.has_shape() && value->fact.rank() >= lane.lead && rows.width() &&
                    ProvenEqual(rows.lead_dims(), lane.lead_dims());
  return fits ? std::optional(std::move(rows)) : std::nullopt;
}

// Moves the positions along one axis of the row, from a tensor of the shape `from` to one where that axis is
// `length` long. `move` may give a position outside it, which fails.
bool MoveAlong(Ints& at, std::span<const Expr> from, int axis, int64_t length,
               absl::FunctionRef<int64_t(int64_t)> move) {
  const int64_t inner = Product(from.subspan(static_cast<size_t>(axis) + 1)).value();
  const int64_t count = from[axis].value();
  for (int64_t& position : at) {
    const int64_t moved = move(position / inner % count);
    if (moved < 0 || moved >= length) return false;
    position = (position / inner / count * length + moved) * inner + position % inner;
  }
  return true;
}

std::optional<Lane> LaneInConcat(const Lane& lane, const Node& concat, int axis) {
  int64_t start = 0;
  for (Value* piece : concat.inputs()) {
    std::optional<Lane> earlier = piece != nullptr ? RowsIn(lane, piece) : std::nullopt;
    if (!earlier) break;
    const int64_t length = piece->fact.dims[axis].value();
    if (MoveAlong(earlier->at, lane.value->fact.dims, axis, length, [&](int64_t i) { return i - start; }))
      return earlier;
    start += length;
  }
  return std::nullopt;
}

bool MoveThroughGather(Lane& earlier, const Node& gather, int axis) {
  const std::optional<Ints> indices = gather.input(1)->fact.IntConstants();
  if (!indices || indices->empty()) return false;
  Exprs dims = earlier.value->fact.dims;
  const int64_t length = std::exchange(dims[axis], std::ssize(*indices)).value();
  return MoveAlong(earlier.at, dims, axis, length,
                   [&](int64_t i) { return (*indices)[i] + ((*indices)[i] < 0 ? length : 0); });
}

std::optional<Lane> EarlierLane(const Lane& lane) {
  const Node* node = lane.value->producer;
  if (node == nullptr || !node->checked || node->pinned || node->input(0) == nullptr) return std::nullopt;
  const std::optional<int> axis = AxisIn(IntOf(*node, "axis", 0), node->input(0)->fact.rank());
  const bool is_in_row = axis && *axis >= lane.lead;
  if (node->Is("Concat")) return is_in_row ? LaneInConcat(lane, *node, *axis) : std::nullopt;
  std::optional<Lane> earlier = RowsIn(lane, node->input(0));
  if (!earlier) return std::nullopt;
  const Exprs& from = earlier->value->fact.dims;
  Exprs dims = lane.value->fact.dims;
  const auto move = [&](int along, absl::FunctionRef<int64_t(int64_t)> to) {
    const bool moved = MoveAlong(earlier->at, dims, along, from[along].value(), to);
    dims[along] = from[along];
    return moved;
  };
  bool is_traced = false;
  if (node->Is("Neg") || IsView(node)) {
    earlier->is_negated ^= node->Is("Neg");
    is_traced = earlier->width() == lane.width();
  } else if (node->Is("Gather")) {
    is_traced = is_in_row && MoveThroughGather(*earlier, *node, *axis);
  } else if (node->Is("Split")) {
    const std::optional<int64_t> start = is_in_row ? StartInSplit(*node, *lane.value, *axis) : std::nullopt;
    is_traced = start && move(*axis, [&](int64_t i) { return i + *start; });
  } else if (node->Is("Slice")) {
    const std::optional<std::vector<AxisRange>> ranges = RangesOf(*node);
    is_traced =
        ranges && std::ranges::all_of(*ranges, [&](const AxisRange& range) {
          if (range.axis < lane.lead || range.step < 1 || range.step > kWidestRow) return false;
          const int64_t start = Clamped(range, from[range.axis].value()).start;
          return move(static_cast<int>(range.axis), [&](int64_t i) { return start + i * range.step; });
        });
  } else if (IsAnyOf(*node, {"Expand", "Tile"}) && from.size() == dims.size()) {
    is_traced = true;
    for (int i = lane.lead; i < std::ssize(dims); ++i)
      is_traced &= move(i, [&](int64_t j) { return j % from[i].value(); });
  }
  return is_traced ? earlier : std::nullopt;
}

bool HasEqualColumns(const Tensor& table, int64_t width, const Ints& a, const Ints& b) {
  const Bytes bytes = table.Read();
  const int64_t size = BitWidth(table.dtype()) / 8;
  for (int64_t row = 0; row < table.count(); row += width) {
    for (size_t i = 0; i < a.size(); ++i) {
      if (std::memcmp(bytes.data() + (row + a[i]) * size, bytes.data() + (row + b[i]) * size,
                      static_cast<size_t>(size)) != 0)
        return false;
    }
  }
  return size > 0;
}

// Whether the node picks or rearranges whole rows of its input 0, which are its last axis.
bool MovesWholeRows(const Node& node) {
  const int last = node.input(0)->fact.rank() - 1;
  if (node.Is("Gather")) return AxisIn(IntOf(node, "axis", 0), last + 1).value_or(last) < last;
  if (node.Is("Transpose")) return PermutationOf(node).value_or(Ints{-1}).back() == last;
  const std::optional<Ints> axes = node.Is("Slice") ? IntsOf(node, "axes", 3) : std::nullopt;
  return axes && !axes->empty() && std::ranges::all_of(*axes, [&](int64_t axis) {
           return AxisIn(axis, last + 1).value_or(last) < last;
         });
}

}  // namespace

std::optional<int64_t> Lane::width() const {
  const std::span<const Expr> row = std::span(value->fact.dims).subspan(static_cast<size_t>(lead));
  const Expr count = ToInts(row) ? Product(row) : Expr();
  return count.is_constant() && count.value() >= 1 && count.value() <= kWidestRow
             ? std::optional(count.value())
             : std::nullopt;
}

std::vector<Lane> TraceLane(Lane lane) {
  std::vector<Lane> trace = {std::move(lane)};
  while (trace.size() < kLongestTrace) {
    std::optional<Lane> earlier = EarlierLane(trace.back());
    if (!earlier) break;
    trace.push_back(*std::move(earlier));
  }
  return trace;
}

std::optional<Lane> LaneInOperand(const Lane& lane, Value* operand) {
  const std::span<const Expr> row = std::span(lane.value->fact.dims).subspan(static_cast<size_t>(lane.lead));
  if (!operand->fact.has_shape() || operand->fact.dims.size() < row.size() ||
      !ProvenEqual(std::span(operand->fact.dims).last(row.size()), row)) {
    return std::nullopt;
  }
  return Lane{operand, operand->fact.rank() - static_cast<int>(row.size()), lane.at};
}

Value* EmitLane(const DimSpeller& speller, const Lane& lane) {
  Exprs dims(lane.lead_dims().begin(), lane.lead_dims().end());
  dims.push_back(*lane.width());
  Value* rows = speller.View(lane.value, dims);
  if (rows == nullptr) return nullptr;
  const Ints& at = lane.at;
  const int64_t step = at.size() > 1 ? at[1] - at[0] : 1;
  const bool is_slice = step > 0 && std::ranges::adjacent_find(
                                        at, [&](int64_t a, int64_t b) { return b - a != step; }) == at.end();
  Rewriter& rewriter = speller.rewriter();
  if (!is_slice)
    return rewriter.Emit("Gather", {rows, rewriter.IntVector(at)}, {IntAttribute("axis", lane.lead)});
  if (std::ssize(at) == lane.width()) return rows;
  return rewriter.EmitSlice(rows, {at.front()}, {at.back() + 1}, {int64_t{lane.lead}}, {step});
}

Value* EmitEqualLanes(const DimSpeller& speller, const Lane& a, const Lane& b, int depth) {
  const std::vector<Lane> firsts = TraceLane(a);
  const std::vector<Lane> seconds = TraceLane(b);
  const Lane& first = firsts.back();
  const Lane& second = seconds.back();
  if (first.value != second.value || first.lead != second.lead || depth > static_cast<int>(kLongestTrace) ||
      (first.is_negated != a.is_negated) != (second.is_negated != b.is_negated)) {
    return nullptr;
  }
  Value* value = first.value;
  if (first.at == second.at) {
    // The latest value that holds just these elements needs no cut.
    const auto is_whole = [&](const Lane& lane) {
      return lane.is_negated == a.is_negated && std::ssize(lane.at) == lane.width();
    };
    const auto whole = std::ranges::find_if(firsts, is_whole);
    return EmitLane(speller, whole != firsts.end() ? *whole : a);
  }
  if (value->fact.constant) {
    return HasEqualColumns(value->fact.constant, *first.width(), first.at, second.at) ? EmitLane(speller, a)
                                                                                      : nullptr;
  }
  const Node* node = AnyProducerOf(value);
  if (node == nullptr || first.is_negated != a.is_negated || first.lead != value->fact.rank() - 1)
    return nullptr;
  const auto in_operand = [&](Value* operand) -> Value* {
    const std::optional<Lane> one = LaneInOperand(first, operand);
    return one ? EmitEqualLanes(speller, *one, *LaneInOperand(second, operand), depth + 1) : nullptr;
  };
  if (IsView(node)) {
    Exprs dims = value->fact.dims;
    dims.back() = std::ssize(first.at);
    return speller.View(in_operand(node->input(0)), dims);
  }
  const bool is_pointwise = node->Has(kPointwise) && !node->Has(kRandom);
  if (!is_pointwise &&
      (node->input(0) == nullptr || !node->input(0)->fact.has_shape() || !MovesWholeRows(*node)))
    return nullptr;
  std::vector<Value*> inputs(node->inputs().begin(), node->inputs().end());
  int followed = 0;
  for (Value*& input : std::span(inputs).first(is_pointwise ? inputs.size() : 1)) {
    if (input == nullptr || (input->fact.has_shape() && WithRank(input->fact.dims, 1).back() == 1)) continue;
    // A second one would branch the search.
    input = ++followed == 1 ? in_operand(input) : nullptr;
    if (input == nullptr) return nullptr;
  }
  return speller.rewriter().EmitLike(*node, inputs);
}

}  // namespace onnxfold::attention
