// Reductions that only change the shape, or whose shape the next node changes.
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

// Sound: `keepdims` decides only whether the reduced axes stay, with length 1.
bool FoldViewIntoKeepdims(Rewriter& rewriter, Node& view) {
  const Node* reduce = IsView(&view) && HasOneUse(view.input(0)) ? AnyProducerOf(view.input(0)) : nullptr;
  if (reduce == nullptr || !reduce->Has(kReduces)) return false;
  const std::optional<Ints> axes = ReducedAxesOf(*reduce);
  if (!axes || axes->empty()) return false;
  const bool keep = IntOf(*reduce, "keepdims", 1) == 0;
  const Exprs& input = reduce->input(0)->fact.dims;
  Exprs dims;
  for (int64_t axis = 0; axis < std::ssize(input); ++axis) {
    const bool reduced = std::ranges::binary_search(*axes, axis);
    if (!reduced || keep) dims.push_back(reduced ? Expr(1) : input[axis]);
  }
  if (!ProvenEqual(dims, view.output()->fact.dims)) return false;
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
      {.name = "fold-into-keepdims",
       .summary = "Lets a reduction keep or drop its axes, in place of the Reshape after it",
       .roots = {kView},
       .apply = FoldViewIntoKeepdims,
       .numerics = Numerics::kExact});
}

}  // namespace onnxfold
