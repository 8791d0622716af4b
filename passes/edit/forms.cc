// The rewriter's builders for ops whose form depends on the opset.
#include <algorithm>

#include "passes/edit/rewriter.h"
#include "passes/edit/view_plan.h"

namespace onnxfold {

Value* Rewriter::EmitWithAxes(std::string_view op, Value* input, ListOf<int64_t> axes,
                              ListOf<Attribute> attributes) {
  const int64_t input_since = op == "Unsqueeze" || op == "Squeeze" || op == "ReduceSum" ? 13 : 18;
  if (opset() >= input_since) return Emit(op, {input, IntVector(axes)}, attributes);
  std::vector<Attribute> all(attributes.begin(), attributes.end());
  all.push_back(IntsAttribute("axes", axes));
  return Emit(op, {input}, all);
}

Value* Rewriter::EmitSlice(Value* input, ListOf<int64_t> starts, ListOf<int64_t> ends, ListOf<int64_t> axes,
                           ListOf<int64_t> steps) {
  constexpr int64_t kInputsSince = 10;
  const bool unit_steps = std::ranges::count(steps, 1) == std::ssize(steps);
  if (opset() < kInputsSince) {
    if (!unit_steps) return nullptr;
    return Emit("Slice", {input},
                {IntsAttribute("starts", starts), IntsAttribute("ends", ends), IntsAttribute("axes", axes)});
  }
  std::vector<Value*> inputs = {input, IntVector(starts), IntVector(ends), IntVector(axes)};
  if (!unit_steps) inputs.push_back(IntVector(steps));
  return Emit("Slice", inputs);
}

bool Rewriter::CanView(std::span<const Expr> from, std::span<const Expr> to) const {
  return ProvenEqual(from, to) || PlanView(from, to, {opset(), !settings().no_reshape_zero}).has_value();
}

Value* Rewriter::EmitView(Value* input, std::span<const Expr> dims) {
  if (!input->fact.has_shape()) return nullptr;
  if (ProvenEqual(input->fact.dims, dims)) return input;
  const std::optional<ViewPlan> plan =
      PlanView(input->fact.dims, dims, {opset(), !settings().no_reshape_zero});
  if (!plan) return nullptr;
  const Exprs wanted(dims.begin(), dims.end());
  Value* view = nullptr;
  if (plan->op == "Flatten") {
    view = Emit(plan->op, {input}, {IntAttribute("axis", plan->operand[0])});
  } else if (plan->op != "Reshape") {
    view = EmitWithAxes(plan->op, input, plan->operand);
  } else if (plan->allow_zero) {
    view = Emit(plan->op, {input, IntVector(plan->operand)}, {IntAttribute("allowzero", 1)});
  } else {
    view = Emit(plan->op, {input, IntVector(plan->operand)});
  }
  // A -1 hides the form that the caller has proven.
  if (view->fact.rank() == std::ssize(wanted) && view->fact.elements.empty() && !view->fact.formula.known() &&
      !view->fact.constant) {
    view->fact.dims = wanted;
  }
  return view;
}

Node* Rewriter::EmitSplit(Value* input, int64_t axis, ListOf<int64_t> sizes) {
  constexpr int64_t kInputSince = 13;
  const Attribute along = IntAttribute("axis", axis);
  const int count = static_cast<int>(sizes.size());
  return opset() >= kInputSince ? EmitNode("Split", {input, IntVector(sizes)}, {along}, count)
                                : EmitNode("Split", {input}, {along, IntsAttribute("split", sizes)}, count);
}

bool Rewriter::MayEmit(std::string_view op) const {
  const OpType& type = *model().Op(graph(), op);
  return evaluator().SignatureOf(type) != nullptr && !IsAvoided(settings(), type);
}

}  // namespace onnxfold
