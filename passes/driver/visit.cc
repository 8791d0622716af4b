// What the driver does with one node.
#include <algorithm>

#include "ir/text.h"
#include "passes/driver/declared_facts.h"
#include "passes/driver/driver.h"
#include "passes/driver/store_policy.h"
#include "passes/edit/match.h"

namespace onnxfold {
namespace {

bool RefersToCaller(const Node& node) {
  return std::ranges::any_of(node.attributes, [](const Attribute& a) { return !a.reference.empty(); });
}

bool IsUsed(const Value* value) { return value != nullptr && (!value->uses.empty() || value->pinned); }

// Rules take the first output for granted. Only the recurrent ops may leave it out.
bool HasMainOutput(const Node& node) {
  return node.output() != nullptr || node.Is("LSTM") || node.Is("GRU") || node.Is("RNN");
}

bool AllUsedOutputsAreConstant(const Node& node) {
  return std::ranges::all_of(node.outputs(), [](const Value* v) { return !IsUsed(v) || v->fact.constant; });
}

bool IsOffered(const Rule& rule, const Node& node, bool late) {
  // Before it, broadcasting and Dropout mean something else.
  constexpr int64_t kOldestOpset = 7;
  if ((rule.late && !late) || (!node.checked && !rule.takes_unchecked)) return false;
  return !rule.data_only || (!IsShapeArithmetic(node.output()) &&
                             (node.op->version >= kOldestOpset || !node.op->domain.empty()));
}

}  // namespace

absl::Status Driver::Visit(Node& node) {
  const bool only_late = std::exchange(node.only_late, false) && !node.stale;
  const bool may_edit = visits_left_ > 0;
  visits_left_ -= may_edit ? 1 : 0;
  // Even while it only infers: the pool must hold the constants in use before a rule drafts their like.
  if (may_edit && merge_constants_->enabled) MergeConstantInputs(node);
  if (node.stale) {
    RETURN_IF_ERROR(Infer(node, true));
    if (node.is_erased()) return absl::OkStatus();
  }
  if (watchers_) watchers_->Watch(node);
  if (!may_edit || only_infers_ || node.pinned) return absl::OkStatus();
  if (!only_late && node.valid && (Fold(node) || MergeWithTwin(node) || MergeEqualOutputs(node)))
    return absl::OkStatus();
  if (finder_ != nullptr && (TryUserRules(node) || reserved_.contains(&node))) return absl::OkStatus();
  if (node.valid) TryRules(node, only_late);
  return absl::OkStatus();
}

absl::Status Driver::Infer(Node& node, bool in_walk) {
  node.stale = false;
  node.inferred_at = model_.exprs.epoch();
  if (node.valid && !node.has_subgraphs() && !node.outputs().empty() && AllUsedOutputsAreConstant(node)) {
    return absl::OkStatus();
  }
  const size_t entered_before = entered_.size();
  if (RefersToCaller(node)) return in_walk ? EnterRemainingSubgraphs(node, entered_before) : absl::OkStatus();

  absl::InlinedVector<const Fact*, 4> inputs;
  for (Value* input : node.inputs()) {
    if (input != nullptr && !input->fact.constant) input->fact.ResolveAll();
    inputs.push_back(input != nullptr ? &input->fact : nullptr);
  }
  if (!in_walk && node.has_subgraphs()) return absl::OkStatus();
  // A rule or a pass may add a node to any graph, whichever is being walked.
  const int scope = model_.exprs.scope();
  if (!in_walk) model_.exprs.set_scope(node.graph()->depth());
  // A caller may ignore some of a function's results, so not all of its nodes have to succeed.
  Inference result = evaluator_.Apply({.op = node.op,
                                       .attributes = node.attributes,
                                       .inputs = inputs,
                                       .output_count = static_cast<int>(node.outputs().size()),
                                       .node = &node,
                                       .scope = this,
                                       .in_place = true,
                                       .harvest = in_walk && node.graph()->function == nullptr});
  model_.exprs.set_scope(scope);
  RETURN_IF_ERROR(rewriter_.error_);
  if (IsFatal(result.outcome)) {
    return {result.outcome.code(),
            Cat("node '", NameOf(node), "' (", node.op->name, "): ", result.outcome.message())};
  }
  node.invalid = IsInvalid(result.outcome);
  node.valid = result.defined && !node.invalid && (HasMainOutput(node) || !node.op->domain.empty());
  node.checked = node.valid && result.checked;
  node.fails = result.fails && IsInvalid(result.outcome);
  node.disputed_input = result.disputed_input;
  node.disputed_shape = result.disputed_shape;
  node.repeatable = !result.random;
  if (IsInvalid(result.outcome) && result.diagnostic != nullptr) {
    result.diagnostic->node = NameOf(node);
    diagnostics_[&node] = *std::move(result.diagnostic);
  } else if (!diagnostics_.empty()) {
    diagnostics_.erase(&node);
  }
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    Value* output = node.output(i);
    if (output == nullptr) continue;
    if (!result.defined && result.outputs[i].kind == ValueKind::kUnknown) {
      result.outputs[i] = DeclaredFact(*output, model_, settings_);
      evaluator_.Complete(result.outputs[i], nullptr);
    }
    SetFact(*output, std::move(result.outputs[i]));
  }
  return EnterRemainingSubgraphs(node, entered_before);
}

absl::Status Driver::EnterRemainingSubgraphs(Node& node, size_t entered_before) {
  absl::Status status;
  node.ForEachSubgraph([&](Graph& subgraph) {
    const auto entered = std::span(entered_).subspan(entered_before);
    // What an unknown op does with a graph is unknown too.
    const bool understood = node.op->domain.empty() && evaluator_.Find(*node.op) != nullptr;
    if (status.ok() && understood && !node.pinned && std::ranges::count(entered, &subgraph) == 0) {
      status = Enter(subgraph, {}).status();
    }
  });
  entered_.resize(entered_before);
  return status;
}

void Driver::SetFact(Value& value, Fact fact) {
  if (fact.SameAs(value.fact)) return;
  value.fact = std::move(fact);
  for (const Use& use : value.uses) Requeue(*use.node, true);
}

void Driver::MergeConstantInputs(Node& node) {
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    Value* constant = node.input(i);
    if (constant == nullptr || !constant->is_constant() || constant->pooled) continue;
    const size_t hash = constant->fact.constant.SampleHash();
    Value* equal = constants_.Find(*constant->graph, constant->fact.constant, hash);
    if (equal == nullptr || equal == constant || constant->pinned || IsGraphOutput(*constant)) {
      constants_.Add(constant, hash);
      continue;
    }
    const Clock::time_point start = Clock::now();
    BeginStep(*merge_constants_, node);
    rewriter_.Replace(constant, equal);
    EndStep(*merge_constants_, start);
  }
}

bool Driver::Fold(Node& node) {
  if (!fold_->enabled) return false;
  int64_t bytes = -1;
  for (const Value* output : node.outputs()) {
    if (IsUsed(output) && output->fact.constant) {
      bytes = SaturatingAdd(std::max<int64_t>(bytes, 0), output->fact.constant.file_bytes());
    }
  }
  // A node that stays frees nothing.
  if (bytes < 0 ||
      (bytes > std::min(kModestGrowth, settings_.fold.max_growth) && !AllUsedOutputsAreConstant(node))) {
    return false;
  }
  if (!IsWorthStoring(node, bytes, settings_.fold)) return false;
  if (node.Is("Identity") && IsNeededAsOutput(node)) return false;
  const Clock::time_point start = Clock::now();
  BeginStep(*fold_, node);
  rewriter_.edit_.is_fold = true;
  for (Value* output : node.outputs()) {
    if (IsUsed(output) && output->fact.constant)
      rewriter_.Replace(output, rewriter_.Constant(output->fact.constant));
  }
  return EndStep(*fold_, start);
}

bool Driver::MergeWithTwin(Node& node) {
  if (!merge_nodes_->enabled || !node.repeatable || node.has_subgraphs() || node.Is("Identity")) return false;
  Node* twin = numbers_.Twin(node, node.attributes.empty() ? nullptr : evaluator_.SignatureOf(*node.op));
  if (twin == nullptr) return false;
  if (twin->graph() == node.graph() && node.IsBefore(*twin)) {
    Requeue(*twin, false);
    return false;
  }
  const Clock::time_point start = Clock::now();
  BeginStep(*merge_nodes_, node);
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (IsUsed(node.output(i))) rewriter_.Replace(node.output(i), twin->output(i));
  }
  return EndStep(*merge_nodes_, start);
}

bool Driver::MergeEqualOutputs(Node& node) {
  if (!merge_values_->enabled || node.Is("Identity")) return false;
  for (Value* output : node.outputs()) {
    Value* equal = IsUsed(output) ? numbers_.Equal(*output) : nullptr;
    if (equal == nullptr) continue;
    if (!IsVisibleAt(*equal, node)) {
      if (equal->producer != nullptr && equal->producer != &node) Requeue(*equal->producer, false);
      continue;
    }
    const Clock::time_point start = Clock::now();
    BeginStep(*merge_values_, node);
    rewriter_.Replace(output, equal);
    return EndStep(*merge_values_, start);
  }
  return false;
}

void Driver::TryRules(Node& node, bool only_late) {
  // A rule may add op types, which moves the table.
  const std::span<Step* const> rules = RulesFor(*node.op);
  if (rules.empty()) return;
  const Clock::time_point start = Clock::now();
  for (Step* step : rules) {
    if (only_late && !step->rule->late) continue;
    if (IsOffered(*step->rule, node, late_) && TryRule(*step, node, start)) return;
  }
}

bool Driver::TryRule(Step& step, Node& node, Clock::time_point start) {
  adopted_.clear();
  BeginStep(step, node);
  if (!step.rule->apply(rewriter_, node)) {
    if (rewriter_.edits() == edits_before_step_ && rewriter_.IsAtRest()) return false;
    rewriter_.TakeBack();
  }
  if (!EndStep(step, start) && rewriter_.error_.ok()) return false;
  if (finder_ != nullptr) line_length_ = lineage_.Extend(step.name, node, adopted_);
  if (!node.is_erased()) Requeue(node, false);
  return true;
}

}  // namespace onnxfold
