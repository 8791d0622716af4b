// Slices and Gathers that cut one tensor into consecutive pieces.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/rules/operands.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

constexpr size_t kMostSiblings = 256;

struct SiblingPiece {
  Node* node;
  AxisRange range;
};

std::optional<AxisRange> GatheredRange(const Node& gather, const Fact& data) {
  const std::optional<int> axis = AxisIn(IntOf(gather, "axis", 0), data.rank());
  const Value* indices = gather.input(1);
  if (!axis || indices == nullptr || !data.dims[*axis].is_constant() ||
      indices->fact.StaticCount() > kMaxElements)
    return std::nullopt;
  const std::optional<Ints> values = indices->fact.IntConstants();
  if (!values || values->empty()) return std::nullopt;
  const int64_t length = data.dims[*axis].value();
  const auto position = [&](int64_t index) { return index < 0 ? index + length : index; };
  AxisRange range = {*axis, position(values->front()), position(values->front())};
  for (const int64_t index : *values) {
    if (position(index) != range.end || range.end < 0 || range.end >= length) return std::nullopt;
    ++range.end;
  }
  return range;
}

// The contiguous part of an axis of known length that the node takes from its input 0.
std::optional<AxisRange> CutOf(const Node& node) {
  if (!IsAnyOf(node, {"Gather", "Slice"}) || node.pinned || node.output() == nullptr ||
      !node.output()->fact.has_shape())
    return std::nullopt;
  const Fact& data = node.input(0)->fact;
  if (node.Is("Gather")) return GatheredRange(node, data);
  std::optional<std::vector<AxisRange>> ranges = RangesOf(node);
  if (!ranges) return std::nullopt;
  std::erase_if(*ranges, [&](const AxisRange& range) {
    return range.step == 1 && range.start == 0 && ProvenLe(data.dims[range.axis], range.end);
  });
  if (ranges->size() != 1 || ranges->front().step != 1) return std::nullopt;
  const Expr length = data.dims[ranges->front().axis];
  return length.is_constant() ? std::optional(Clamped(ranges->front(), length.value())) : std::nullopt;
}

// `first` and the siblings that follow it to the end of the axis. Empty if they leave a gap.
std::vector<SiblingPiece> TileAxis(const SiblingPiece& first) {
  const Value* source = first.node->input(0);
  std::vector<SiblingPiece> candidates;
  for (const Use& use : source->uses) {
    if (use.index != 0 || use.node->graph() != first.node->graph()) continue;
    const std::optional<AxisRange> range = CutOf(*use.node);
    if (range && range->axis == first.range.axis && range->start < range->end)
      candidates.push_back({use.node, *range});
  }
  std::ranges::sort(candidates, [](const SiblingPiece& a, const SiblingPiece& b) {
    if (a.range.start != b.range.start) return a.range.start < b.range.start;
    return a.range.end != b.range.end ? a.range.end < b.range.end : a.node->IsBefore(*b.node);
  });
  std::vector<SiblingPiece> pieces = {first};
  for (const SiblingPiece& piece : candidates) {
    if (piece.range.start == pieces.back().range.end) pieces.push_back(piece);
  }
  if (source->fact.dims[first.range.axis] != Expr(pieces.back().range.end)) pieces.clear();
  return pieces;
}

// The nodes that it takes, beside the Split, to give a piece the shape of the node that it replaces.
std::optional<int> ViewsNeededFor(const Rewriter& rewriter, const SiblingPiece& piece) {
  const Value* result = piece.node->output();
  Exprs dims = piece.node->input(0)->fact.dims;
  dims[piece.range.axis] = piece.range.end - piece.range.start;
  if (ProvenEqual(dims, result->fact.dims)) return 0;
  if (!rewriter.CanView(dims, result->fact.dims)) return std::nullopt;
  const Node* user = SoleUserOf(result);
  return IsView(user) && user->input(0) == result && rewriter.CanView(dims, user->output()->fact.dims) ? 0
                                                                                                       : 1;
}

// Sound: the pieces cover the axis once and in order, as Split's outputs do.
bool SplitSiblings(Rewriter& rewriter, Node& node) {
  Value* source = node.input(0);
  if (!source->fact.has_shape() || source->fact.constant || source->uses.size() < 2 ||
      source->uses.size() > kMostSiblings) {
    return false;
  }
  const std::optional<AxisRange> range = CutOf(node);
  if (!range || range->start != 0 || range->end == 0) return false;
  const std::vector<SiblingPiece> pieces = TileAxis({&node, *range});
  int cost = 1;
  Ints sizes;
  Node* earliest = &node;
  for (const SiblingPiece& piece : pieces) {
    const std::optional<int> views = ViewsNeededFor(rewriter, piece);
    if (!views) return false;
    cost += *views;
    sizes.push_back(piece.range.end - piece.range.start);
    if (piece.node->IsBefore(*earliest)) earliest = piece.node;
  }
  if (cost >= std::ssize(pieces)) return false;

  rewriter.SetPosition(earliest);
  const Node* split = rewriter.EmitSplit(source, range->axis, sizes);
  for (size_t i = 0; i < pieces.size(); ++i) {
    Value* old = pieces[i].node->output();
    if (!rewriter.Replace(old, rewriter.EmitView(split->output(i), old->fact.dims))) return false;
  }
  return true;
}

}  // namespace

void AddSplitRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "split-siblings",
                            .summary = "Turns Slices or Gathers that share out one axis into one Split",
                            .roots = {"Slice", "Gather"},
                            .apply = SplitSiblings,
                            .numerics = Numerics::kExact,
                            .late = true});  // Slices first merge with each other and with Concats.
}

}  // namespace onnxfold
