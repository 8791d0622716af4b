// Moves Reshapes and Expands across the elementwise ops between them.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/layout/arrangement.h"
#include "passes/rules/layout/movable.h"
#include "passes/rules/layout/region.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

bool HasFewKnownOperands(const Node& node) {
  const std::span<Value* const> operands = DataInputsOf(node);
  return !operands.empty() && operands.size() <= kFewUses && node.output() != nullptr &&
         node.output()->fact.has_shape() && !IsShapeArithmetic(node.output()) &&
         std::ranges::all_of(
             operands, [](const Value* operand) { return operand != nullptr && operand->fact.has_shape(); });
}

bool IsMovableElementwise(const Node& node) {
  return node.Has(kPointwise) && node.outputs().size() == 1 && HasFewKnownOperands(node) &&
         !IsIntegerPower(node);
}

// The shape under which a constant that broadcasts to `from` gives the same elements against `to`.
std::optional<Ints> BroadcastShapeInView(std::span<const Expr> constant, const Exprs& from, const Exprs& to) {
  const Exprs padded = WithRank(constant, static_cast<int>(from.size()));
  Exprs runs;
  std::vector<bool> varies;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == Expr(1)) continue;
    const bool here = padded[axis] != Expr(1);
    if (runs.empty() || varies.back() != here) {
      runs.push_back(1);
      varies.push_back(here);
    }
    runs.back() = runs.back() * from[axis];
  }
  const std::optional<Ints> run_of_axis = AssignToRuns(to, runs);
  if (!run_of_axis) return std::nullopt;
  Exprs dims;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const int64_t run = (*run_of_axis)[axis];
    dims.push_back(run >= 0 && varies[run] ? to[axis] : Expr(1));
  }
  return Product(dims) == Product(constant) ? ToInts(dims) : std::nullopt;
}

// How a leaf comes by its other shape: as a view of `source`, which adds `cost` nodes.
struct ViewedLeaf {
  Value* source;
  Exprs dims;
  int cost;
};

std::optional<ViewedLeaf> PlanViewedLeaf(const Rewriter& rewriter, const Region::Leaf& leaf,
                                         const Exprs& from, const Exprs& to) {
  Value* value = leaf.value;
  const Exprs& dims = value->fact.dims;
  if (HasOneElement(value) && dims.size() <= to.size()) return ViewedLeaf{value, dims, 0};
  if (value->is_constant()) {
    const std::optional<Ints> shape = BroadcastShapeInView(dims, from, to);
    if (!shape) return std::nullopt;
    return ViewedLeaf{value, ToExprs(*shape), 0};
  }
  if (!ProvenEqual(dims, from)) return std::nullopt;
  if (const Node* inner = AnyProducerOf(value); IsView(inner)) {
    Value* source = inner->input(0);
    const int freed = leaf.dies ? 1 : 0;
    if (ProvenEqual(source->fact.dims, to)) return ViewedLeaf{source, to, -freed};
    if (rewriter.CanView(source->fact.dims, to)) return ViewedLeaf{source, to, 1 - freed};
  }
  return rewriter.CanView(from, to) ? std::optional(ViewedLeaf{value, to, 1}) : std::nullopt;
}

Value* EmitViewedLeaf(Rewriter& rewriter, const ViewedLeaf& leaf) {
  const Fact& fact = leaf.source->fact;
  if (ProvenEqual(fact.dims, leaf.dims)) return leaf.source;
  if (leaf.source->is_constant()) return rewriter.Constant(fact.constant.Reshaped(*ToInts(leaf.dims)));
  return rewriter.EmitView(leaf.source, leaf.dims);
}

// Sound: a view keeps the elements' order, and each operand still lines up with the same elements.
bool HoistView(Rewriter& rewriter, Node& node) {
  if (!IsView(&node) || !HasOneUse(node.input(0)) || HasOneElement(node.input(0))) return false;
  const auto admits = [&](const Node& inner) {
    return IsMovableElementwise(inner) && SameShape(inner.output(), node.input(0));
  };
  Node* producer = AnyProducerOf(node.input(0));
  if (producer == nullptr || !admits(*producer)) return false;
  Region region(*producer);
  do {
    std::vector<ViewedLeaf> plans;
    int cost = 0;
    for (const Region::Leaf& leaf : region.leaves()) {
      std::optional<ViewedLeaf> plan =
          PlanViewedLeaf(rewriter, leaf, node.input(0)->fact.dims, node.output()->fact.dims);
      cost += plan ? plan->cost : 0;
      if (plan) plans.push_back(std::move(*plan));
    }
    if (cost >= 1 || plans.size() < region.leaves().size()) continue;
    std::vector<Value*> values;
    for (const ViewedLeaf& plan : plans) {
      if (values.emplace_back(EmitViewedLeaf(rewriter, plan)) == nullptr) return false;
    }
    return rewriter.Replace(node,
                            region.Rebuild(values, [&](const Node& inner, std::span<Value* const> operands) {
                              rewriter.Weaken(NumericsOfRebroadcast(inner));
                              return rewriter.EmitLike(inner, operands);
                            }));
  } while (region.Grow(admits));
  return false;
}

// Sound: broadcasting is associative, so it may as well come last. There a later op may make it needless.
bool SinkExpand(Rewriter& rewriter, Node& node) {
  const Node* expand = nullptr;
  for (const Value* operand : DataInputsOf(node)) {
    if (expand == nullptr) expand = ProducerOf(operand, "Expand");
  }
  // Before an Expand to an empty shape, an op would meet elements that it never met after it.
  const auto admits = [&](const Node& inner) {
    return IsMovableElementwise(inner) && (!MayFailOnAnElement(inner) || IsNeverEmpty(inner.output()));
  };
  if (expand == nullptr || !admits(node)) return false;
  Value* source = expand->input(0);
  if (node.output()->fact.splat) return false;
  Region region(node);
  do {
    std::vector<Value*> values;
    for (const Region::Leaf& leaf : region.leaves()) {
      const bool expanded = leaf.value == expand->output();
      if (expanded ? leaf.dies
                   : HasOneElement(leaf.value) || BroadcastsInto(leaf.value->fact.dims, source->fact.dims)) {
        values.push_back(expanded ? source : leaf.value);
      }
    }
    if (values.size() < region.leaves().size()) continue;
    Value* small = region.Rebuild(values, [&](const Node& inner, std::span<Value* const> operands) {
      rewriter.Weaken(NumericsOfMove(inner));
      return rewriter.EmitLike(inner, operands);
    });
    return rewriter.Replace(node, rewriter.EmitLike(*expand, {small, expand->input(1)}));
  } while (region.Grow(admits));
  return false;
}

}  // namespace

void AddRegionRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "move-reshape",
                            .summary = "Moves a Reshape across elementwise ops, where that removes one",
                            .roots = {kView},
                            .apply = HoistView,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = "sink-expand",
                            .summary = "Applies elementwise ops before an Expand, to the smaller tensor",
                            .roots = {kBroadcasts, "Cast", "Not", "Neg", "Sqrt", "Reciprocal"},
                            .apply = SinkExpand,
                            .numerics = Numerics::kExact});
}

}  // namespace onnxfold
