#include "passes/commit/checks.h"

#include <algorithm>

#include "ir/text.h"
#include "passes/commit/constants.h"
#include "passes/commit/quantization.h"
#include "passes/edit/match.h"

namespace onnxfold {
namespace {

// The first objection to a node that the edit adds or changes.
Objection ForEachNewForm(const Edit& edit, absl::FunctionRef<Objection(const Node&)> check) {
  for (const Node* node : edit.added) {
    if (Objection objection = check(*node)) return objection;
  }
  for (const Edit::Change& change : edit.changed) {
    if (Objection objection = check(*change.node)) return objection;
  }
  return std::nullopt;
}

// This also rules out a cycle.
Objection CheckOrder(CommitContext& /*context*/, const Edit& edit) {
  for (const auto& [old, value] : edit.replaced) {
    const auto sees = [value = value](const Use& use) {
      return use.node->draft || IsVisibleAt(*value, *use.node);
    };
    if (!std::ranges::all_of(old->uses, sees)) {
      return Cat("what replaces '", old->name, "' is not computed before each of its uses");
    }
  }
  return ForEachNewForm(edit, [&](const Node& node) -> Objection {
    for (const Value* input : node.inputs()) {
      if (input == nullptr) continue;
      const auto replaced = std::ranges::find(edit.replaced, input, &Edit::Replacement::old);
      if (!IsVisibleAt(replaced != edit.replaced.end() ? *replaced->value : *input, node)) {
        return Cat("a ", node.op->name, " would read '", input->name, "', which is not yet computed");
      }
    }
    return std::nullopt;
  });
}

Objection CheckKept(CommitContext& /*context*/, const Edit& edit) {
  for (const auto& [old, value] : edit.replaced) {
    if (old->pinned || (old->producer != nullptr && old->producer->pinned))
      return Cat("'", old->name, "' is kept");
    const bool takes_the_name =
        value->producer != nullptr && value->producer->draft && value->graph == old->graph;
    if (!takes_the_name && IsIrreplaceableOutput(old)) {
      return Cat("the output '", old->name, "' would need an Identity, which this opset lacks for its type");
    }
  }
  for (const Edit::Change& change : edit.changed) {
    if (change.node->pinned) return Cat("'", NameOf(*change.node), "' is kept");
  }
  return std::nullopt;
}

Objection CheckOpset(CommitContext& context, const Edit& edit) {
  // A model may have ops of its own in ONNX's domain, and forms that ONNX's checker would refuse.
  const auto was_as_faulty = [&](const Node& node) {
    return std::ranges::any_of(edit.removed, [&](const Node* old) {
      return old->op == node.op && OpsetFault(context.evaluator, *old);
    });
  };
  return ForEachNewForm(edit, [&](const Node& node) -> Objection {
    const bool is_foreign = !node.draft && context.evaluator.SignatureOf(*node.op) == nullptr;
    Objection fault = is_foreign ? std::nullopt : OpsetFault(context.evaluator, node);
    return fault && !was_as_faulty(node) ? fault : std::nullopt;
  });
}

Objection CheckTarget(CommitContext& context, const Edit& edit) {
  for (const Node* node : edit.added) {
    if (!IsAvoided(context.settings, *node->op)) continue;
    // Where one cannot be lowered, it may still be simplified.
    const auto count = [&](std::span<Node* const> nodes) {
      return std::ranges::count(nodes, node->op, &Node::op);
    };
    if (count(edit.added) > count(edit.removed)) return Cat(node->op->name, " is to be avoided");
  }
  return std::nullopt;
}

bool ProvenDifferent(const Fact& a, const Fact& b) {
  if (a.kind == ValueKind::kUnknown || b.kind == ValueKind::kUnknown) return false;
  if (a.kind != b.kind) return true;
  if (a.dtype != b.dtype && a.dtype != DType::kUndefined && b.dtype != DType::kUndefined) return true;
  const auto may_be_equal = [](Expr x, Expr y) { return x == y || !ProvenUnequal(x, y); };
  return a.has_shape() && b.has_shape() && !std::ranges::equal(a.dims, b.dims, may_be_equal);
}

Objection ChangeFault(Evaluator& evaluator, const Node& node) {
  if (!node.checked || node.has_subgraphs()) return std::nullopt;
  absl::InlinedVector<const Fact*, 4> inputs;
  for (const Value* input : node.inputs()) inputs.push_back(input != nullptr ? &input->fact : nullptr);
  ExprPool& pool = evaluator.model().exprs;
  const int scope = pool.scope();
  pool.set_scope(node.graph()->depth());
  const Inference result = evaluator.Apply({.op = node.op,
                                            .attributes = node.attributes,
                                            .inputs = inputs,
                                            .output_count = static_cast<int>(node.outputs().size()),
                                            .node = &node});
  pool.set_scope(scope);
  if (IsInvalid(result.outcome) || IsFatal(result.outcome)) {
    return Cat("the ", node.op->name, " would be invalid: ", result.outcome.message());
  }
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    const Value* output = node.output(i);
    if (output != nullptr && ProvenDifferent(output->fact, result.outputs[i])) {
      return Cat("it makes ", result.outputs[i], " of '", output->name, "', which is ", output->fact);
    }
  }
  return std::nullopt;
}

Objection CheckShape(CommitContext& context, const Edit& edit) {
  for (const Node* node : edit.added) {
    if (node->invalid) return Cat("the new ", node->op->name, " node is invalid");
  }
  for (const auto& [old, value] : edit.replaced) {
    if (ProvenDifferent(old->fact, value->fact)) {
      return Cat("it replaces '", old->name, "', which is ", old->fact, ", with ", value->fact);
    }
  }
  for (const Edit::Change& change : edit.changed) {
    if (Objection fault = ChangeFault(context.evaluator, *change.node)) return fault;
  }
  return std::nullopt;
}

// ONNX Runtime refuses to load a constant integer divisor of 0, even in a branch that never runs.
bool IsZeroDivisor(const Value& divisor, std::span<const Use> uses) {
  const auto divides = [](const Use& use) { return use.index == 1 && IsAnyOf(*use.node, {"Div", "Mod"}); };
  if (!divisor.is_constant() || !IsInteger(divisor.fact.dtype) || std::ranges::none_of(uses, divides))
    return false;
  const std::optional<Ints> numbers = divisor.fact.IntConstants();
  return numbers && std::ranges::count(*numbers, 0) > 0;
}

// A model that ONNX Runtime could run, it still can. One that it could not is for another runtime.
Objection CheckRuntime(CommitContext& context, const Edit& edit) {
  for (const auto& [old, value] : edit.replaced) {
    if (!old->is_constant() && IsZeroDivisor(*value, old->uses)) return "a divisor would be a constant 0";
  }
  const auto lacks_kernel = [&](const Node* node) {
    const Signature* signature = context.evaluator.SignatureOf(*node->op);
    return signature != nullptr && !IsRunnable(*signature, *node);
  };
  const auto never_ran = [&](const Node* node) { return node->Has(kFromPlugin) || lacks_kernel(node); };
  const auto lacking = std::ranges::find_if(edit.added, lacks_kernel);
  if (lacking == edit.added.end() || std::ranges::any_of(edit.removed, never_ran)) return std::nullopt;
  return Cat("ONNX Runtime has no ", (*lacking)->op->name, " for these types");
}

Objection CheckExact(CommitContext& context, const Edit& edit) {
  if (!context.settings.fold.exact || edit.numerics == Numerics::kExact) return std::nullopt;
  return "the bits of a float might change";
}

Objection CheckSteps(CommitContext& context, const Edit& edit) {
  if (edit.numerics != Numerics::kRounds) return std::nullopt;
  const auto check = [&](const Value* value) -> Objection {
    if (value == nullptr || IsIntegerOrBool(value->fact.dtype)) return std::nullopt;
    const Node* step = context.steps.StepAfter(*value);
    if (step == nullptr) return std::nullopt;
    return Cat("the ", step->op->name, " node '", NameOf(*step), "' would magnify a change in the last bit");
  };
  for (const Edit::Replacement& replacement : edit.replaced) {
    if (Objection objection = check(replacement.old)) return objection;
  }
  for (const Edit::Change& change : edit.changed) {
    for (const Value* output : change.node->outputs()) {
      if (Objection objection = check(output)) return objection;
    }
  }
  return std::nullopt;
}

}  // namespace

Objection OpsetFault(Evaluator& evaluator, const Node& node) {
  const OpType& op = *node.op;
  if (op.function != nullptr || node.Has(kFromPlugin) || !HasSignatures(op.domain)) return std::nullopt;
  const Signature* signature = evaluator.SignatureOf(op);
  if (signature == nullptr) return Cat("opset ", op.version, " has no ", op.name);
  const Objection fault = SignatureFault(*signature, node);
  return fault ? Objection(Cat("opset ", op.version, " has no ", op.name, " of that form: ", *fault)) : fault;
}

std::vector<EditCheck> StandardChecks() {
  return {
      {kOrderCheck, CheckOrder},
      {"opset", CheckOpset},
      {kShapeCheck, CheckShape},
      {"kept", CheckKept},
      {"target", CheckTarget, kWaiveTarget},
      {"exact", CheckExact, kWaiveNumerics},
      {"steps", CheckSteps, kWaiveNumerics},
      {"runtime", CheckRuntime, kWaiveRuntime},
      {"quantization",
       [](CommitContext& context, const Edit& edit) {
         return QuantizationFault(edit, context.evaluator.model(), context.settings.fold);
       },
       kWaiveQuantization},
      {"growth", [](CommitContext& context, const Edit& edit) { return context.growth.Fault(edit); },
       kWaiveGrowth},
      {"constants", [](CommitContext& /*context*/, const Edit& edit) { return ConstantsFault(edit); },
       kWaiveNumerics},
  };
}

}  // namespace onnxfold
