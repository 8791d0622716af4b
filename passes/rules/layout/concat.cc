// Concats that nest, that have nothing to join, or that undo a Split or Slices.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/operands.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// Not negative where the rank is known, so that two spellings of one axis compare equal.
int64_t JoinAxisOf(const Node& node) {
  const int64_t axis = IntOf(node, "axis", 0);
  const Value* result = node.output();
  return axis < 0 && result != nullptr && result->fact.has_shape() ? axis + result->fact.rank() : axis;
}

bool HasAllInputs(const Node& node) {
  return !node.inputs().empty() && std::ranges::count(node.inputs(), nullptr) == 0;
}

bool IsEmptyAlong(const Value* value, int64_t axis) {
  return value->fact.has_shape() && axis >= 0 && axis < value->fact.rank() &&
         value->fact.dims[axis] == Expr(0);
}

bool ReplaceOperands(Rewriter& rewriter, Node& concat, std::span<Value* const> operands) {
  return rewriter.Replace(concat, operands.size() == 1 ? operands[0] : rewriter.EmitLike(concat, operands));
}

// Whether the Concat `inner` dies when `outer` takes over its operands.
bool MergesInto(const Node* inner, const Node* outer) {
  return inner != nullptr && outer != nullptr && inner->Is("Concat") && outer->Is("Concat") &&
         HasOneUse(inner->output()) && JoinAxisOf(*inner) == JoinAxisOf(*outer) &&
         !IsShapeArithmetic(outer->output());
}

// Sound: joining along one axis is associative, and an operand of length 0 adds nothing.
bool FlattenConcat(Rewriter& rewriter, Node& node) {
  // The outermost one does it all, so that a long nest is not copied at each level.
  const Node* outer = HasOneUse(node.output()) ? node.output()->uses[0].node : nullptr;
  if (!HasAllInputs(node) || (MergesInto(&node, outer) && outer->valid && !outer->pinned)) return false;
  const int64_t axis = JoinAxisOf(node);
  std::vector<Value*> operands;
  std::vector<Value*> pending(node.inputs().rbegin(), node.inputs().rend());
  while (!pending.empty()) {
    Value* operand = pending.back();
    pending.pop_back();
    if (const Node* inner = UncheckedProducerOf(operand); MergesInto(inner, &node) && HasAllInputs(*inner)) {
      pending.insert(pending.end(), inner->inputs().rbegin(), inner->inputs().rend());
    } else if (!IsEmptyAlong(operand, axis)) {
      operands.push_back(operand);
    }
  }
  if (operands.empty() || (operands.size() > 1 && std::ranges::equal(operands, node.inputs()))) return false;
  return ReplaceOperands(rewriter, node, operands);
}

// How many of `operands`, from the first on, are all the outputs of one Split in order.
size_t CountSplitOutputs(std::span<Value* const> operands, int64_t axis) {
  const Node* split = ProducerOf(operands[0], "Split");
  if (split == nullptr || JoinAxisOf(*split) != axis || split->outputs().size() > operands.size()) return 0;
  const size_t count = split->outputs().size();
  return split->input(0) != nullptr && std::ranges::equal(split->outputs(), operands.first(count)) ? count
                                                                                                   : 0;
}

// The one range of a Slice that takes a contiguous piece along `axis`, clamped if the length is known.
std::optional<AxisRange> PieceAlong(const Node* slice, int64_t axis) {
  const std::optional<std::vector<AxisRange>> ranges = slice != nullptr ? RangesOf(*slice) : std::nullopt;
  if (!ranges || ranges->size() != 1 || ranges->front().axis != axis || ranges->front().step != 1)
    return std::nullopt;
  const Expr length = slice->input(0)->fact.dims[axis];
  return length.is_constant() ? Clamped(ranges->front(), length.value()) : ranges->front();
}

// Whether the bound `a` is at or before `b` at every length.
bool IsNeverAfter(int64_t a, int64_t b) { return a == 0 || b == kInt64Max || ((a < 0) == (b < 0) && a <= b); }

// How many of `operands` are Slices of one tensor, each starting where the one before ends.
size_t CountAdjacentSlices(std::span<Value* const> operands, int64_t axis, AxisRange& joined) {
  size_t count = 0;
  for (const Value* operand : operands) {
    const Node* slice = PrivateProducerOf(operand, "Slice");
    const std::optional<AxisRange> piece = PieceAlong(slice, axis);
    if (!piece || !IsNeverAfter(piece->start, piece->end)) break;
    if (count == 0) {
      joined = *piece;
    } else if (slice->input(0) == operands[0]->producer->input(0) && piece->start == joined.end) {
      joined.end = piece->end;
    } else {
      break;
    }
    ++count;
  }
  return count;
}

// Sound: the pieces are put back in the order in which they were cut.
bool RejoinPieces(Rewriter& rewriter, Node& node) {
  if (!HasAllInputs(node)) return false;
  const int64_t axis = JoinAxisOf(node);
  std::vector<Value*> operands;
  for (std::span<Value* const> rest = node.inputs(); !rest.empty();) {
    AxisRange joined;
    size_t count = CountSplitOutputs(rest, axis);
    if (count > 1) {
      operands.push_back(rest[0]->producer->input(0));
    } else if (count = CountAdjacentSlices(rest, axis, joined); count > 1) {
      operands.push_back(EmitRanges(rewriter, rest[0]->producer->input(0), std::array{joined}));
    } else {
      operands.push_back(rest[0]);
    }
    rest = rest.subspan(std::max<size_t>(count, 1));
  }
  return operands.size() < node.inputs().size() && ReplaceOperands(rewriter, node, operands);
}

// The operand of `concat` that is exactly the positions [start, end) of its result, or null.
Value* OperandAt(const Node& concat, int64_t axis, Expr start, Expr end) {
  if (concat.inputs().size() > 8 * kFewUses || !HasAllInputs(concat) || JoinAxisOf(concat) != axis)
    return nullptr;
  Expr offset = 0;
  for (Value* operand : concat.inputs()) {
    if (!HasRank(operand, concat.output()->fact.rank())) return nullptr;
    const Expr next = offset + operand->fact.dims[axis];
    if (ProvenEqual(offset, start) && ProvenEqual(next, end)) return operand;
    offset = next;
  }
  return nullptr;
}

// Sound: those positions of a Concat's result hold that operand.
bool SliceOfConcat(Rewriter& rewriter, Node& node) {
  const Node* concat = ProducerOf(node.input(0), "Concat");
  if (concat == nullptr) return false;
  const int64_t axis = JoinAxisOf(*concat);
  const std::optional<AxisRange> piece = PieceAlong(&node, axis);
  if (!piece) return false;
  const Expr length = node.input(0)->fact.dims[axis];
  const auto position = [&](int64_t bound) {
    return bound == kInt64Max ? length : bound < 0 ? length + bound : bound;
  };
  Value* operand = OperandAt(*concat, axis, position(piece->start), position(piece->end));
  return operand != nullptr && SameShape(operand, node.output()) && rewriter.Replace(node, operand);
}

// Sound: as above, for each output.
bool SplitOfConcat(Rewriter& rewriter, Node& node) {
  if (node.outputs().size() == 1) return node.output() != nullptr && rewriter.Replace(node, node.input(0));
  const Node* concat = ProducerOf(node.input(0), "Concat");
  if (concat == nullptr || JoinAxisOf(*concat) != JoinAxisOf(node) ||
      !std::ranges::equal(concat->inputs(), node.outputs(), [](const Value* operand, const Value* piece) {
        return operand != nullptr && piece != nullptr && SameShape(operand, piece);
      })) {
    return false;
  }
  for (size_t i = 0; i < node.outputs().size(); ++i) rewriter.Replace(node.output(i), concat->input(i));
  return true;
}

}  // namespace

void AddConcatRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "flatten-concat",
                            .summary = "Merges nested Concats, and drops empty operands",
                            .roots = {"Concat"},
                            .apply = FlattenConcat,
                            .numerics = Numerics::kExact,
                            .takes_unchecked = true});
  pipeline.rules.push_back({.name = "rejoin-pieces",
                            .summary = "Removes a Split or Slices whose pieces a Concat puts back together",
                            .roots = {"Concat"},
                            .apply = RejoinPieces,
                            .numerics = Numerics::kExact});
  constexpr std::string_view kSummary = "Uses the operand of a Concat that a Slice or Split takes out again";
  pipeline.rules.push_back({.name = "pick-from-concat",
                            .summary = kSummary,
                            .roots = {"Slice"},
                            .apply = SliceOfConcat,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = "pick-from-concat",
                            .summary = kSummary,
                            .roots = {"Split"},
                            .apply = SplitOfConcat,
                            .numerics = Numerics::kExact,
                            .takes_unchecked = true});
}

}  // namespace onnxfold
