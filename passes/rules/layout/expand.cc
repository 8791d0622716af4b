// Operands that are stretched or given leading axes, though their user would broadcast them anyway.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/layout/movable.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// The value that `value` is a broadcast copy of, or null.
Value* UnstretchedSource(const Value* value) {
  const Node* producer = AnyProducerOf(value);
  if (producer == nullptr || producer->input(0) == nullptr) return nullptr;
  Value* source = producer->input(0);
  if (!source->fact.has_shape()) return nullptr;
  if (producer->Is("Expand")) return source;
  if (!IsView(producer) && !producer->Is("Tile")) return nullptr;
  if (!value->fact.has_shape() || source->fact.rank() > value->fact.rank()) return nullptr;
  const Exprs padded = WithRank(source->fact.dims, value->fact.rank());
  for (size_t axis = 0; axis < padded.size(); ++axis) {
    const bool repeats_one = producer->Is("Tile") && padded[axis] == Expr(1);
    if (!repeats_one && !ProvenEqual(padded[axis], value->fact.dims[axis])) return nullptr;
  }
  return source;
}

// Whether the node's result keeps its shape if operand `i` has the shape `dims` instead.
bool ShapeSurvives(const Node& node, size_t i, std::span<const Expr> dims) {
  Exprs others(dims.begin(), dims.end());
  for (size_t k = 0; k < node.inputs().size(); ++k) {
    if (k == i) continue;
    if (node.input(k) == nullptr || !node.input(k)->fact.has_shape()) return false;
    others = BroadcastDims(others, node.input(k)->fact.dims);
  }
  const Fact& operand = node.input(i)->fact;
  return node.output()->fact.has_shape() && (ProvenEqual(others, node.output()->fact.dims) ||
                                             (operand.has_shape() && BroadcastsInto(operand.dims, others)));
}

bool BroadcastsAllOperands(const Node& node) {
  return node.inputs().size() <= kFewUses &&
         (node.op->version >= 8 || !IsAnyOf(node, {"Min", "Max", "Sum", "Mean"}));
}

// Sound: the op repeats the smaller operand in the same way, to the same shape.
bool BypassStretch(Rewriter& rewriter, Node& node) {
  if (!BroadcastsAllOperands(node) || IsIntegerPower(node)) return false;
  rewriter.Weaken(NumericsOfRebroadcast(node));
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    Value* source = UnstretchedSource(node.input(i));
    if (source == nullptr || !ShapeSurvives(node, i, source->fact.dims)) continue;
    // An empty copy holds none of the source's zeros.
    if (i == 1 && MayFailOnAnElement(node) && !IsNeverEmpty(node.output())) continue;
    rewriter.SetInput(node, i, source);
    return true;
  }
  return false;
}

// Sound: as above, for a tensor whose elements are all one number.
bool ShrinkSplat(Rewriter& rewriter, Node& node) {
  if (!BroadcastsAllOperands(node) || IsIntegerPower(node)) return false;
  rewriter.Weaken(NumericsOfRebroadcast(node));
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Value* operand = node.input(i);
    if (operand == nullptr || AnyProducerOf(operand) == nullptr || !operand->fact.splat) continue;
    if (!ShapeSurvives(node, i, {}) || (i == 1 && MayFailOnAnElement(node))) continue;
    rewriter.SetInput(node, i, rewriter.Constant(operand->fact.splat));
    return true;
  }
  return false;
}

// Sound: the outer Expand alone reaches the same shape.
bool BypassStretchBeforeExpand(Rewriter& rewriter, Node& node) {
  Value* source = UnstretchedSource(node.input(0));
  if (source == nullptr || !node.output()->fact.has_shape()) return false;
  const std::optional<Exprs> target = node.input(1)->fact.IntElements();
  if (!target || !ProvenEqual(BroadcastDims(source->fact.dims, *target), node.output()->fact.dims))
    return false;
  rewriter.SetInput(node, 0, source);
  return true;
}

// Sound: MatMul broadcasts all axes but the last two.
bool BypassBatchExpand(Rewriter& rewriter, Node& node) {
  for (size_t i = 0; i < 2; ++i) {
    if (ProducerOf(node.input(i), "Expand") == nullptr) continue;
    Value* source = UnstretchedSource(node.input(i));
    if (source == nullptr) continue;
    const std::array facts = {&source->fact, &node.input(i)->fact, &node.input(1 - i)->fact,
                              &node.output()->fact};
    if (!std::ranges::all_of(facts, [](const Fact* fact) { return fact->has_shape() && fact->rank() >= 2; }))
      continue;
    const auto batch = [&](int k) { return std::span(facts[k]->dims).first(facts[k]->dims.size() - 2); };
    const auto matrix = [&](int k) { return std::span(facts[k]->dims).last(2); };
    if (!ProvenEqual(matrix(0), matrix(1)) || !ProvenEqual(BroadcastDims(batch(0), batch(2)), batch(3)))
      continue;
    rewriter.SetInput(node, i, source);
    return true;
  }
  return false;
}

// Sound: every element of the result is known to be that number, and it has the fill's shape.
bool RefillInPlaceOfOp(Rewriter& rewriter, Node& node) {
  const Tensor& number = node.output()->fact.splat;
  if (!number) return false;
  for (const Value* operand : node.inputs()) {
    const Node* fill = PrivateProducerOf(operand, "ConstantOfShape");
    if (fill == nullptr || !SameShape(operand, node.output())) continue;
    const StoredTensor* stored =
        rewriter.model().arena.New<StoredTensor>(StoredTensor{.tensor = number.Reshaped(Ints{1})});
    const Attribute value = {.name = "value",
                             .type = AttributeType::kTensor,
                             .tensors = rewriter.model().arena.SaveArray<const StoredTensor*>({&stored, 1})};
    return rewriter.Replace(node, rewriter.EmitLike(*fill, fill->inputs(), {value}));
  }
  return false;
}

}  // namespace

void AddExpandRules(Pipeline& pipeline) {
  constexpr std::string_view kName = "remove-needless-broadcast";
  constexpr std::string_view kSummary =
      "Skips an Expand, Tile or Unsqueeze whose user broadcasts to the same shape";
  pipeline.rules.push_back({.name = "shrink-uniform-operand",
                            .summary = "Uses a scalar for a computed tensor whose elements are all equal",
                            .roots = {kBroadcasts},
                            .apply = ShrinkSplat,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = "fold-into-fill",
                            .summary = "Applies an elementwise op to the number of a ConstantOfShape",
                            .roots = {kPointwise},
                            .apply = RefillInPlaceOfOp,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = kName,
                            .summary = kSummary,
                            .roots = {kBroadcasts},
                            .apply = BypassStretch,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = kName,
                            .summary = kSummary,
                            .roots = {"Expand"},
                            .apply = BypassStretchBeforeExpand,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = kName,
                            .summary = kSummary,
                            .roots = {"MatMul"},
                            .apply = BypassBatchExpand,
                            .numerics = Numerics::kRounds});
}

}  // namespace onnxfold
