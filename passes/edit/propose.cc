// The rewriter's drafts and proposals, none of which the driver hears of until they are committed.
#include <algorithm>

#include "passes/driver/driver.h"
#include "passes/edit/rewriter.h"

namespace onnxfold {

Value* NamedAfter(const Node& node, Value* value) {
  if (value != nullptr && value->uses.empty() && value->producer != nullptr && value->producer->draft) {
    value->producer->name = node.name;
    value->producer->extra = node.extra;
    value->producer->ancestors = node.ancestors;
  }
  return value;
}

std::span<const Attribute> Rewriter::SaveAttributes(std::span<const Attribute> attributes) {
  absl::InlinedVector<Attribute, 2> saved;
  for (const Attribute& attribute : attributes) saved.push_back(SaveAttribute(model().arena, attribute));
  return model().arena.SaveArray<Attribute>(saved);
}

Node* Rewriter::EmitNode(const OpType* op, ListOf<Value*> inputs, ListOf<Attribute> attributes,
                         int output_count) {
  Node* node = drafts_.emplace_back(model().NewNode(op));
  node->draft = true;
  node->attributes = SaveAttributes(attributes);
  for (size_t i = 0; i < inputs.size(); ++i) node->SetInput(i, inputs[i]);
  for (int i = 0; i < output_count; ++i) {
    Value* output = model().NewValue(&graph(), {});
    output->is_new = true;
    node->SetOutput(i, output);
  }
  graph().InsertBefore(position_, node);
  // Asking ONNX about an op that the opset lacks would take long, and tell nothing.
  const bool is_unknown = op->domain.empty() && op->function == nullptr && evaluator().Find(*op) == nullptr &&
                          evaluator().SignatureOf(*op) == nullptr;
  if (!is_unknown) driver_.InferDraft(*node);
  return node;
}

Node* Rewriter::EmitNode(std::string_view op, ListOf<Value*> inputs, ListOf<Attribute> attributes,
                         int output_count) {
  return EmitNode(model().Op(graph(), op), inputs, attributes, output_count);
}

Value* Rewriter::EmitLike(const Node& node, ListOf<Value*> inputs, ListOf<Attribute> changed) {
  std::vector<Attribute> attributes(changed.begin(), changed.end());
  for (const Attribute& attribute : node.attributes) {
    if (FindAttribute(changed, attribute.name) == nullptr) attributes.push_back(attribute);
  }
  return NamedAfter(node, EmitNode(node.op, inputs, attributes, 1)->output());
}

Value* Rewriter::Constant(Tensor tensor, std::string_view name) {
  const size_t hash = tensor.SampleHash();
  Value* constant = driver_.constants().Find(graph(), tensor, hash);
  if (constant == nullptr) {
    constant = model().NewConstant(&graph(), model().arena.Save(name), std::move(tensor));
    constant->is_new = true;
    driver_.constants().Add(constant, hash);
  }
  if (constant->uses.empty() && !std::exchange(constant->fresh, true)) fresh_constants_.push_back(constant);
  return constant;
}

bool Rewriter::Replace(Value* old, Value* value) {
  if (value == nullptr) return false;
  if (old != value && !old->uses.empty()) edit_.replaced.push_back({old, value});
  return true;
}

void Rewriter::WillChange(Node& node) {
  if (node.draft || (!edit_.changed.empty() && edit_.changed.back().node == &node)) return;
  edit_.changed.push_back({&node,
                           {node.inputs().begin(), node.inputs().end()},
                           {node.outputs().begin(), node.outputs().end()},
                           node.attributes});
}

void Rewriter::SetInput(Node& node, size_t i, Value* value) {
  if (node.input(i) == value) return;
  WillChange(node);
  SetInputAndTrim(node, i, value);
}

void Rewriter::SetInputAndTrim(Node& node, size_t i, Value* value) {
  node.SetInput(i, value);
  while (!node.inputs().empty() && node.inputs().back() == nullptr)
    node.TruncateInputs(node.inputs().size() - 1);
}

void Rewriter::SetAttribute(Node& node, const Attribute& attribute) {
  WillChange(node);
  std::vector<Attribute> attributes(node.attributes.begin(), node.attributes.end());
  auto slot = std::ranges::find(attributes, attribute.name, &Attribute::name);
  if (slot == attributes.end()) slot = attributes.emplace(slot);
  *slot = SaveAttribute(model().arena, attribute);
  node.attributes = model().arena.SaveArray<Attribute>(attributes);
}

void Rewriter::RemoveAttribute(Node& node, std::string_view name) {
  if (node.attribute(name) == nullptr) return;
  WillChange(node);
  std::vector<Attribute> attributes(node.attributes.begin(), node.attributes.end());
  std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.name == name; });
  node.attributes = model().arena.SaveArray<Attribute>(attributes);
}

void Rewriter::DropOutput(Node& node, size_t i) {
  if (node.output(i) == nullptr) return;
  WillChange(node);
  node.SetOutput(i, nullptr);
  while (!node.outputs().empty() && node.outputs().back() == nullptr) {
    node.TruncateOutputs(node.outputs().size() - 1);
  }
}

void Rewriter::TakeBack() {
  for (auto change = edit_.changed.rbegin(); change != edit_.changed.rend(); ++change) {
    Node& node = *change->node;
    node.TruncateInputs(change->inputs.size());
    for (size_t i = 0; i < change->inputs.size(); ++i) {
      if (i >= node.inputs().size() || node.input(i) != change->inputs[i])
        node.SetInput(i, change->inputs[i]);
    }
    for (size_t i = 0; i < change->outputs.size(); ++i) node.SetOutput(i, change->outputs[i]);
    node.attributes = change->attributes;
  }
  ClearEdit();
}

// The lists keep their room for the next edit.
void Rewriter::ClearEdit() {
  edit_.replaced.clear();
  edit_.changed.clear();
  edit_.added.clear();
  edit_.removed.clear();
  edit_.new_constants.clear();
  edit_.freed_constants.clear();
  edit_.numerics = Numerics::kExact;
  edit_.waivers = 0;
  edit_.is_fold = false;
}

}  // namespace onnxfold
