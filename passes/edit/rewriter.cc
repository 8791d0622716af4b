#include "passes/edit/rewriter.h"

#include <algorithm>

#include "passes/driver/driver.h"
#include "passes/edit/match.h"
#include "passes/edit/store_policy.h"

namespace onnxfold {
namespace {

// Patterns care whether a value has one use, or a few. Past that, a change in the count matters to none.
constexpr size_t kFewUses = 2;

bool IsDead(const Node& node) {
  return !node.pinned && std::ranges::all_of(node.outputs(), [](const Value* output) {
    return output == nullptr || (output->uses.empty() && !output->pinned);
  });
}

}  // namespace

bool Rewriter::Has(const Node& node, Trait trait) const {
  const OpDef* definition = evaluator_.Find(*node.op);
  return definition != nullptr && definition->Has(trait);
}

std::span<const Attribute> Rewriter::SaveAttributes(std::span<const Attribute> attributes) {
  absl::InlinedVector<Attribute, 2> saved;
  for (const Attribute& attribute : attributes) saved.push_back(SaveAttribute(model().arena, attribute));
  return model().arena.SaveArray<Attribute>(saved);
}

Node* Rewriter::EmitNode(const OpType* op, ListOf<Value*> inputs, ListOf<Attribute> attributes,
                         int output_count) {
  Node* node = model().NewNode(op);
  node->attributes = SaveAttributes(attributes);
  for (size_t i = 0; i < inputs.size(); ++i) node->SetInput(i, inputs[i]);
  for (int i = 0; i < output_count; ++i) {
    Value* output = model().NewValue(&graph(), {});
    output->is_new = true;
    node->SetOutput(i, output);
    lost_use_.push_back(output);
  }
  graph().InsertBefore(position_, node);
  driver_.InferNew(*node);
  return node;
}

Node* Rewriter::EmitNode(std::string_view op, ListOf<Value*> inputs, ListOf<Attribute> attributes,
                         int output_count) {
  return EmitNode(model().Op(graph(), op), inputs, attributes, output_count);
}

Value* Rewriter::Constant(Tensor tensor, std::string_view name) {
  const size_t hash = tensor.SampleHash();
  if (Value* equal = driver_.constants().Find(graph(), tensor, hash)) return equal;
  Value* constant = model().NewConstant(&graph(), model().arena.Save(name), std::move(tensor));
  constant->is_new = true;
  driver_.constants().Add(constant, hash);
  lost_use_.push_back(constant);
  return constant;
}

bool Rewriter::MayStore(int64_t bytes, ListOf<Value*> consumed) const {
  const int64_t budget = settings_.fold.max_growth;
  if (budget == FoldOptions::kUnlimited) return true;
  const int64_t allowed = std::min(budget, kModestGrowth);
  return bytes <= allowed || bytes - WhatIsFreed(consumed, nullptr).bytes <= allowed;
}

void Rewriter::Touch(const Value& value) {
  ++edits_;
  if (!value.is_new && !value.name.empty()) log_.touched.emplace_back(value.name, step_);
}

void Rewriter::LostUse(Value* value) {
  if (value != nullptr) lost_use_.push_back(value);
}

void Rewriter::Replace(Value* old, Value* value) {
  if (old == value || old->uses.empty()) return;
  Touch(*old);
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
    evaluator_.Complete(merged, &old->fact);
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

void Rewriter::SetInput(Node& node, size_t i, Value* value) {
  if (node.input(i) == value) return;
  LostUse(node.input(i));
  node.SetInput(i, value);
  while (!node.inputs().empty() && node.inputs().back() == nullptr)
    node.TruncateInputs(node.inputs().size() - 1);
  Edited(node);
}

void Rewriter::SetAttribute(Node& node, const Attribute& attribute) {
  std::vector<Attribute> attributes(node.attributes.begin(), node.attributes.end());
  auto slot = std::ranges::find(attributes, attribute.name, &Attribute::name);
  if (slot == attributes.end()) slot = attributes.emplace(slot);
  *slot = SaveAttribute(model().arena, attribute);
  node.attributes = model().arena.SaveArray<Attribute>(attributes);
  Edited(node);
}

void Rewriter::RemoveAttribute(Node& node, std::string_view name) {
  std::vector<Attribute> attributes(node.attributes.begin(), node.attributes.end());
  if (std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.name == name; }) == 0)
    return;
  node.attributes = model().arena.SaveArray<Attribute>(attributes);
  Edited(node);
}

void Rewriter::DropOutput(Node& node, size_t i) {
  if (node.output(i) == nullptr) return;
  node.output(i)->fact = {};
  node.SetOutput(i, nullptr);
  while (!node.outputs().empty() && node.outputs().back() == nullptr)
    node.TruncateOutputs(node.outputs().size() - 1);
  Edited(node);
}

void Rewriter::Edited(Node& node) {
  ++edits_;
  for (const Value* output : node.outputs()) {
    if (output == nullptr) continue;
    if (!output->is_new) log_.touched.emplace_back(output->name, step_);
    if (output->uses.size() > kFewUses) continue;
    for (const Use& use : output->uses) driver_.Requeue(*use.node, false);
  }
  node.dirty = false;
  driver_.Requeue(node, true);
}

void Rewriter::Changed(Node& node) {
  const auto renew = [&](Node& moved) {
    moved.dirty = moved.stale = true;
    for (Value* input : moved.inputs()) {
      if (input != nullptr) input->pooled = false;
    }
    for (Value* output : moved.outputs()) LostUse(output);
  };
  renew(node);
  node.ForEachSubgraph([&](const Graph& subgraph) { subgraph.ForEachNode(renew); });
  Edited(node);
}

void Rewriter::Fail(absl::Status error) { error_.Update(std::move(error)); }

void Rewriter::Remove(Node& node) {
  ++edits_;
  Erase(node);
}

void Rewriter::Erase(Node& node) {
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

void Rewriter::Sweep() {
  // A folded weight's memory goes with it. Small constants stay for whoever needs them next.
  constexpr int64_t kLargestKept = 256;
  while (!lost_use_.empty()) {
    Value* value = lost_use_.back();
    lost_use_.pop_back();
    Node* producer = value->producer;
    if (producer != nullptr && producer->is_erased()) continue;
    if (producer != nullptr && value->uses.empty() && IsDead(*producer)) {
      Erase(*producer);
    } else if (value->uses.size() <= kFewUses) {
      if (producer != nullptr) driver_.Requeue(*producer, false);
      for (const Use& use : value->uses) {
        if (!use.node->is_sink()) driver_.Requeue(*use.node, false);
      }
      const Tensor& tensor = value->fact.constant;
      if (value->is_constant() && value->uses.empty() && !value->pinned && tensor &&
          tensor.count() > kLargestKept) {
        value->fact.constant = {};
      }
    }
  }
}

}  // namespace onnxfold
