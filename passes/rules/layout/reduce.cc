// Reductions that only change the shape, and those that the next node continues or reshapes.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/rules/operands.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// Sound: the sum, mean, product, least and greatest of one number are that number.
bool ReduceOfOneElement(Rewriter& rewriter, Node& node) {
  const Fact& input = node.input(0)->fact;
  const std::optional<Ints> axes = ReducedAxesOf(node);
  if (!axes || !node.output()->fact.has_shape()) return false;
  if (!std::ranges::all_of(*axes, [&](int64_t axis) { return input.dims[axis] == Expr(1); })) return false;
  // A sum may start from +0, and so lose the sign of -0.
  if (!IsIntegerOrBool(input.dtype)) rewriter.Weaken(Numerics::kSpecialValues);
  Value* view = rewriter.EmitView(node.input(0), node.output()->fact.dims);
  return rewriter.Replace(node, view);
}

Exprs ReducedDims(std::span<const Expr> input, const Ints& axes, bool keep) {
  Exprs dims;
  for (int64_t axis = 0; axis < std::ssize(input); ++axis) {
    const bool reduced = std::ranges::binary_search(axes, axis);
    if (!reduced || keep) dims.push_back(reduced ? Expr(1) : input[axis]);
  }
  return dims;
}

// Whether `outer` of the results of `inner` is `inner` over the axes of both.
bool ContinuesReduction(const Node& outer, const Node& inner) {
  if (outer.Is("ReduceSum")) return IsAnyOf(inner, {"ReduceSum", "ReduceSumSquare", "ReduceL1"});
  // On integers these cut off a fraction each time.
  if (IsAnyOf(outer, {"ReduceMean", "ReduceL2"}) && !IsFloat(outer.output()->fact.dtype)) return false;
  return inner.op == outer.op;
}

// Sound: these reductions are associative, and the groups of a mean have one size.
bool MergeReductions(Rewriter& rewriter, Node& node) {
  const Node* inner = HasOneUse(node.input(0)) ? AnyProducerOf(node.input(0)) : nullptr;
  if (inner == nullptr || !ContinuesReduction(node, *inner) || !node.output()->fact.has_shape()) return false;
  const Ints first = ReducedAxesOf(*inner).value_or(Ints());
  const Ints second = ReducedAxesOf(node).value_or(Ints());
  if (first.empty() || second.empty()) return false;
  const Exprs& input = inner->input(0)->fact.dims;
  const bool inner_keeps = IntOf(*inner, "keepdims", 1) != 0;
  Ints axes;
  for (int64_t axis = 0, axis_between = 0; axis < std::ssize(input); ++axis) {
    const bool is_first = std::ranges::binary_search(first, axis);
    if (is_first || std::ranges::binary_search(second, axis_between)) axes.push_back(axis);
    if (!is_first || inner_keeps) ++axis_between;
  }
  if (IsFloat(node.output()->fact.dtype))
    rewriter.Weaken(IsAnyOf(node, {"ReduceMin", "ReduceMax"}) ? Numerics::kSpecialValues : Numerics::kRounds);
  for (const bool keep : {true, false}) {
    if (ProvenEqual(ReducedDims(input, axes, keep), node.output()->fact.dims))
      return rewriter.Replace(node, EmitReduceLike(rewriter, *inner, inner->input(0), axes, keep));
  }
  return false;
}

// Sound: `keepdims` decides only whether the reduced axes stay, with length 1.
bool FoldViewIntoKeepdims(Rewriter& rewriter, Node& view) {
  const Node* reduce = IsView(&view) && HasOneUse(view.input(0)) ? AnyProducerOf(view.input(0)) : nullptr;
  if (reduce == nullptr || !reduce->Has(kReduces)) return false;
  const std::optional<Ints> axes = ReducedAxesOf(*reduce);
  if (!axes || axes->empty()) return false;
  const bool keep = IntOf(*reduce, "keepdims", 1) == 0;
  if (!ProvenEqual(ReducedDims(reduce->input(0)->fact.dims, *axes, keep), view.output()->fact.dims))
    return false;
  return rewriter.Replace(
      view, rewriter.EmitLike(*reduce, reduce->inputs(), {IntAttribute("keepdims", keep ? 1 : 0)}));
}

}  // namespace

void AddReduceRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "remove-unit-reduce",
       .summary = "Turns a reduction over axes of length 1 into a Reshape, or into nothing",
       .roots = {"ReduceSum", "ReduceMean", "ReduceProd", "ReduceMin", "ReduceMax"},
       .apply = ReduceOfOneElement,
       .numerics = Numerics::kExact});
  pipeline.rules.push_back(
      {.name = "merge-reductions",
       .summary = "Merges consecutive reductions of one kind",
       .roots = {"ReduceSum", "ReduceMean", "ReduceProd", "ReduceMin", "ReduceMax", "ReduceL1", "ReduceL2"},
       .apply = MergeReductions,
       .numerics = Numerics::kExact});
  pipeline.rules.push_back(
      {.name = "fold-into-keepdims",
       .summary = "Lets a reduction keep or drop its axes, in place of the Reshape after it",
       .roots = {kView},
       .apply = FoldViewIntoKeepdims,
       .numerics = Numerics::kExact});
}

}  // namespace onnxfold
