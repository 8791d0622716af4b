// A view op only renames the dims of its input's elements, so a chain of them is described by the
// shape that goes in and the shape that comes out.
#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/view_plan.h"
#include "passes/shape/rules.h"

namespace onnxfold {
namespace {

// Longer chains merge piece by piece.
constexpr int kLongestViewChain = 8;

// An explicit target means the same for any input. A 0 that copies reads the input's dims, and so
// does a -1 beside a true 0, which ONNX Runtime infers from the nonzero ones.
bool TargetIgnoresInput(const Node& reshape) {
  const std::optional<Exprs> target = reshape.input(1)->fact.IntElements();
  if (!target) return false;
  return std::ranges::all_of(*target, [](Expr entry) { return ProvenUnequal(entry, 0); }) ||
         (IntOf(reshape, "allowzero", 0) != 0 &&
          std::ranges::all_of(*target, [](Expr entry) { return ProvenLe(0, entry); }));
}

bool MergeViews(Rewriter& r, Node& node) {
  Value* result = node.output();
  if (result == nullptr || !result->fact.has_shape() || result->fact.constant) return false;
  absl::InlinedVector<Value*, kLongestViewChain> sources;
  bool is_private = true;
  size_t private_count = 0;
  for (Value* value = node.input(0); std::ssize(sources) < kLongestViewChain;) {
    is_private &= HasOneUse(value);
    const Node* view = AnyProducerOf(value);
    if (view == nullptr || !view->Has(kView) || !view->input(0)->fact.has_shape()) break;
    value = view->input(0);
    if (ProvenEqual(value->fact.dims, result->fact.dims)) {
      return r.Replace(result, value);
    }
    sources.push_back(value);
    private_count += is_private ? 1 : 0;
  }
  // Past a view that others read, the chain still gets shorter, and that view dies with its last reader.
  for (size_t i = sources.size(); i-- > 0;) {
    if (i >= private_count && !result->fact.elements.empty()) continue;
    if (Value* view = r.EmitView(sources[i], result->fact.dims)) {
      return r.Replace(result, view);
    }
  }
  if (sources.empty() || !node.Is("Reshape") || !TargetIgnoresInput(node)) return false;
  r.SetInput(node, 0, sources.back());
  return true;
}

// The target that the exporter computed gives way to a constant one.
bool ConstantViewOperand(Rewriter& r, Node& node) {
  Value* result = node.output();
  const Value* operand = node.input(1);
  const Fact& input = node.input(0)->fact;
  if (result == nullptr || operand == nullptr || operand->is_constant()) return false;
  if (!result->fact.has_shape() || !input.has_shape()) return false;
  const std::optional<ViewPlan> plan =
      PlanReshape(input.dims, result->fact.dims, {r.opset(), !r.settings().no_reshape_zero});
  if (plan && !plan->allow_zero) {
    r.RemoveAttribute(node, "allowzero");
    r.SetInput(node, 1, r.IntVector(plan->operand));
    return true;
  }
  return r.Replace(result, r.EmitView(node.input(0), result->fact.dims));
}

}  // namespace

void AddViewRules(Pipeline& pipeline) {
  pipeline.rules.push_back({"merge-views",
                            "Makes one op, or none, of a chain of Reshape, Flatten, Squeeze and Unsqueeze",
                            {kView},
                            MergeViews,
                            Numerics::kExact});
  pipeline.rules.push_back({"constant-reshape-target",
                            "Gives a Reshape a constant target, with 0 and -1 for dynamic dims",
                            {"Reshape"},
                            ConstantViewOperand,
                            Numerics::kExact});
}

}  // namespace onnxfold
