// Consecutive Slices.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/rules/operands.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// The range that takes `second` out of `first`, on an axis of that length.
std::optional<AxisRange> ComposeRanges(AxisRange first, AxisRange second, Expr length) {
  if (first.step < 0 || second.step < 0) return std::nullopt;
  if (length.is_constant()) {
    first = Clamped(first, length.value());
    second = Clamped(second, first.end == first.start ? 0 : (first.end - first.start - 1) / first.step + 1);
  }
  if (first.start < 0 || second.start < 0) return std::nullopt;
  const auto position = [&](int64_t index) {
    return SaturatingAdd(first.start, SaturatingMul(index, first.step));
  };
  AxisRange range = {first.axis, position(second.start), 0, SaturatingMul(first.step, second.step)};
  if (range.step > std::numeric_limits<int32_t>::max()) return std::nullopt;
  if (first.end >= 0 && second.end >= 0) {
    range.end = std::min(first.end, position(second.end));
  } else if (second.end == kInt64Max) {
    range.end = first.end;
  } else if (first.step == 1 && first.end == kInt64Max) {
    range.end = second.end;
  } else if (first.step != 1 || first.end >= 0 || second.end >= 0 ||
             __builtin_add_overflow(first.end, second.end, &range.end)) {
    return std::nullopt;
  }
  return range;
}

// The ranges of one Slice that does the work of `outer` and of the Slice before it.
std::optional<std::vector<AxisRange>> MergedRanges(const Node& inner, const Node& outer) {
  std::optional<std::vector<AxisRange>> ranges = RangesOf(inner);
  const std::optional<std::vector<AxisRange>> later = RangesOf(outer);
  if (!ranges || !later) return std::nullopt;
  for (const AxisRange& range : *later) {
    const auto earlier = std::ranges::find(*ranges, range.axis, &AxisRange::axis);
    if (earlier == ranges->end()) {
      ranges->push_back(range);
      continue;
    }
    const std::optional<AxisRange> composed =
        ComposeRanges(*earlier, range, inner.input(0)->fact.dims[range.axis]);
    if (!composed) return std::nullopt;
    *earlier = *composed;
  }
  std::ranges::sort(*ranges, {}, &AxisRange::axis);
  return ranges;
}

// Sound: axes are sliced independently, and on one axis the index maps compose.
bool MergeSlices(Rewriter& rewriter, Node& node, size_t most_users) {
  const Value* between = node.input(0);
  const Node* inner = ProducerOf(between, "Slice");
  if (inner == nullptr || inner->graph() != node.graph() || between->pinned ||
      between->uses.size() > most_users)
    return false;
  // The inner Slice goes only if all of its users can do without it.
  if (!std::ranges::all_of(between->uses, [&](const Use& use) {
        return use.index == 0 && use.node->Is("Slice") && use.node->checked && !use.node->pinned &&
               MergedRanges(*inner, *use.node);
      })) {
    return false;
  }
  Value* merged = EmitRanges(rewriter, inner->input(0), *MergedRanges(*inner, node));
  return rewriter.Replace(node, NamedAfter(node, merged));
}

}  // namespace

void AddSliceRules(Pipeline& pipeline) {
  for (const bool shared : {false, true}) {
    pipeline.rules.push_back(
        {.name = "merge-slices",
         .summary = "Merges consecutive Slices",
         .roots = {"Slice"},
         .apply = [shared](Rewriter& rewriter,
                           Node& node) { return MergeSlices(rewriter, node, shared ? kFewUses : 1); },
         .numerics = Numerics::kExact,
         .late = shared});  // Its users may be better off as one Split.
  }
}

}  // namespace onnxfold
