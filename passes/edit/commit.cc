// How the rewriter decides on an edit and makes it. It keeps facts current, removes what the edit leaves
// dead, and has the driver look at the neighbours again.
#include <algorithm>

#include "ir/text.h"
#include "passes/commit/consequences.h"
#include "passes/driver/driver.h"
#include "passes/edit/rewriter.h"
#include "passes/pipeline/settings.h"
#include "passes/record/journal.h"

namespace onnxfold {
namespace {

// Patterns care whether a value has one use, or two. Past that, a change in the count matters to none.
constexpr size_t kUsesThatMatter = 2;

bool IsDead(const Node& node) {
  return !node.pinned && std::ranges::all_of(node.outputs(), [](const Value* output) {
    return output == nullptr || (output->uses.empty() && !output->pinned);
  });
}

// A folded weight's memory goes with it. Small constants stay for whoever needs them next.
void ReleaseIfUnused(Value& value) {
  constexpr int64_t kLargestKept = 256;
  const Tensor& tensor = value.fact.constant;
  if (value.is_constant() && value.uses.empty() && !value.pinned && tensor && tensor.count() > kLargestKept) {
    value.fact.constant = {};
  }
}

}  // namespace

Rewriter::Rewriter(Driver& driver, Evaluator& evaluator, const Settings& settings,
                   std::span<const EditCheck> checks, RunLog& log)
    : driver_(driver),
      context_{evaluator, settings, StepSensitivity(evaluator.model()),
               GrowthLedger(evaluator.model(), settings.fold, evaluator.constant_bytes())},
      checks_(checks),
      log_(log) {}

std::optional<Refusal> Rewriter::Commit(Numerics numerics) {
  if (edit_.empty()) {
    ClearEdit();
    return std::nullopt;
  }
  Weaken(numerics);
  FindConsequences(edit_);
  for (const EditCheck& check : checks_) {
    if ((check.waiver & edit_.waivers) != 0) continue;
    if (Objection objection = check.run(context_, edit_)) {
      Refusal refusal = {check.name, *std::move(objection)};
      const Node* root = edit_.replaced.empty() ? edit_.changed[0].node : edit_.replaced[0].old->producer;
      if (root != nullptr) driver_.NoteRefusal(step_, *root, refusal);
      TakeBack();
      return refusal;
    }
  }
  context_.growth.Enter(edit_);
  InheritNotes(edit_, model().arena);
  Apply();
  if (Journal* journal = settings().journal) journal->EndEntry();
  return std::nullopt;
}

void Rewriter::Apply() {
  if (Journal* journal = settings().journal) journal->Apply(step_, edit_);
  for (Node* node : edit_.added) {
    node->draft = false;
    driver_.Adopt(*node);
    context_.steps.Notice(*node);
    for (Value* output : node->outputs()) LostUse(output);
  }
  for (const Edit::Change& change : edit_.changed) {
    for (size_t i = 0; i < change.inputs.size(); ++i) {
      if (change.node->input(i) != change.inputs[i]) LostUse(change.inputs[i]);
    }
    for (Value* output : change.outputs) {
      if (output != nullptr && output->producer == nullptr) output->fact = {};
    }
    Edited(*change.node);
  }
  for (const auto& [old, value] : edit_.replaced) MoveUses(old, value);
  for (Value* constant : edit_.new_constants) constant->fresh = false;
  ClearEdit();
}

void Rewriter::MoveUses(Value* old, Value* value) {
  ++edits_;
  if (settings().trace && !old->is_new && !old->name.empty()) log_.touched.emplace_back(old->name, step_);
  context_.steps.Inherit(*old, *value);
  // Names in a function or a subgraph mean nothing outside it.
  const bool takes_name =
      value->is_new && (!old->is_new || value->name.empty()) && value->graph == old->graph;
  if (takes_name) {
    value->name = old->name;
    value->is_new = old->is_new;
    if (!value->is_constant()) value->declared = old->declared;
    if (value->producer != nullptr && old->producer != nullptr && value->producer->name.empty()) {
      std::swap(value->producer->name, old->producer->name);
    }
  }
  if (!value->is_constant() && value->graph == old->graph && value->producer != nullptr) {
    // What was known of the old value holds for the new one.
    Fact merged = value->fact;
    const int scope = model().exprs.scope();
    model().exprs.set_scope(value->graph->depth());
    evaluator().Complete(merged, &old->fact);
    model().exprs.set_scope(scope);
    if (takes_name) value->fact = std::move(merged);
  }
  const bool same_fact = value->fact.SameAs(old->fact);
  bool was_output = false;
  while (!old->uses.empty()) {
    const Use use = old->uses.back();
    was_output |= use.node == old->graph->sink();
    use.node->SetInput(use.index, value);
    driver_.Requeue(*use.node, !same_fact);
  }
  // It may live on as an unused output of a node that stays.
  if (takes_name || was_output) {
    old->name = {};
    old->is_new = true;
  }
  LostUse(old);
}

void Rewriter::Rewire(Value* old, Value* value) {
  if (!Replace(old, value) && !old->uses.empty())
    Fail(absl::InternalError(Cat("'", step_, "' has nothing in place of '", old->name, "'")));
  FindConsequences(edit_);
  Apply();
}

void Rewriter::Rewire(Node& node, size_t i, Value* value) {
  if (node.input(i) == value) return;
  LostUse(node.input(i));
  SetInputAndTrim(node, i, value);
  Edited(node);
}

void Rewriter::LostUse(Value* value) {
  if (value != nullptr) lost_use_.push_back(value);
}

void Rewriter::Edited(Node& node) {
  if (Journal* journal = settings().journal) journal->Touch(step_, node);
  ++edits_;
  context_.steps.Notice(node);
  for (const Value* output : node.outputs()) {
    if (output == nullptr) continue;
    if (settings().trace && !output->is_new) log_.touched.emplace_back(output->name, step_);
    if (output->uses.size() > kUsesThatMatter) continue;
    for (const Use& use : output->uses) driver_.Requeue(*use.node, false);
  }
  node.dirty = false;
  driver_.Requeue(node, true);
}

void Rewriter::Changed(Node& node) {
  const auto renew = [&](Node& moved) {
    moved.dirty = moved.stale = true;
    context_.steps.Notice(moved);
    for (Value* input : moved.inputs()) {
      if (input != nullptr) input->pooled = false;
    }
    for (Value* output : moved.outputs()) LostUse(output);
  };
  renew(node);
  node.ForEachSubgraph([&](const Graph& subgraph) { subgraph.ForEachNode(renew); });
  Edited(node);
}

void Rewriter::Infer(Node& node) { driver_.InferDraft(node); }

void Rewriter::Fail(absl::Status error) { error_.Update(std::move(error)); }

void Rewriter::Remove(Node& node) {
  ++edits_;
  Erase(node);
  if (Journal* journal = settings().journal) journal->EndEntry();
}

void Rewriter::Erase(Node& node) {
  if (Journal* journal = settings().journal) journal->Erase(step_, node);
  const auto release = [&](const Node& dying) {
    for (Value* input : dying.inputs()) LostUse(input);
  };
  release(node);
  node.ForEachSubgraph([&](Graph& subgraph) {
    subgraph.ForEachNode(release);
    subgraph.ForEachGraph([&](Graph& nested) { release(*nested.sink()); });
  });
  for (Value* output : node.outputs()) {
    if (output != nullptr) output->fact.ClearContents();
  }
  node.graph()->Erase(&node);
}

// Their operands are left as they were, so no neighbour is woken: it would propose the same again.
void Rewriter::DropDrafts() {
  for (Node* node : drafts_) {
    if (!node->draft || node->is_erased()) continue;
    for (Value* output : node->outputs()) output->fact.ClearContents();
    // Unless a committed edit has left one to this draft alone.
    const absl::InlinedVector<Value*, 4> inputs(node->inputs().begin(), node->inputs().end());
    node->graph()->Erase(node);
    for (Value* input : inputs) {
      const bool is_left = input != nullptr && input->uses.empty() && input->producer != nullptr;
      if (is_left && !input->producer->draft && IsDead(*input->producer)) LostUse(input);
    }
  }
  drafts_.clear();
  for (Value* constant : fresh_constants_) {
    constant->fresh = false;
    ReleaseIfUnused(*constant);
  }
  fresh_constants_.clear();
}

void Rewriter::Sweep() {
  TakeBack();
  DropDrafts();
  while (!lost_use_.empty()) {
    Value* value = lost_use_.back();
    lost_use_.pop_back();
    Node* producer = value->producer;
    if (producer != nullptr && producer->is_erased()) continue;
    if (producer != nullptr && value->uses.empty() && IsDead(*producer)) {
      Erase(*producer);
    } else if (value->uses.size() <= kUsesThatMatter) {
      if (producer != nullptr) driver_.Requeue(*producer, false);
      for (const Use& use : value->uses) {
        if (!use.node->is_sink()) driver_.Requeue(*use.node, false);
      }
      ReleaseIfUnused(*value);
    }
  }
  if (Journal* journal = settings().journal) journal->EndEntry();
}

}  // namespace onnxfold
