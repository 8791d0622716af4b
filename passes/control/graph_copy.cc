#include "passes/control/graph_copy.h"

#include "ir/text.h"

namespace onnxfold::control {

std::vector<Value*> GraphCopier::Run(const Graph& body, std::span<Value* const> inputs) {
  for (size_t i = 0; i < body.inputs.size(); ++i)
    copies_[body.inputs[i]] = i < inputs.size() ? inputs[i] : nullptr;
  for (Node* copy : CopyNodes(body, *holder_.graph(), &holder_)) r_.Changed(*copy);
  std::vector<Value*> results;
  for (Value* output : body.output_values()) results.push_back(CopyOf(output));
  return results;
}

// A value from outside the body is read as it is.
Value* GraphCopier::CopyOf(Value* value) const {
  const auto found = copies_.find(value);
  return found != copies_.end() ? found->second : value;
}

Value* GraphCopier::CopyValue(const Value& value, Graph& target) {
  Value* copy = model_.NewValue(&target, value.name);
  copy->role = value.role;
  copy->is_new = true;
  copy->stored = value.role == ValueRole::kDefaulted ? value.stored : nullptr;
  copy->sparse = value.sparse;
  if (value.is_constant()) copy->fact = value.fact;
  // A body's own value_info names dims in the body's terms. A subgraph's inputs need a type.
  if (&target != holder_.graph() && value.role != ValueRole::kResult) copy->declared = value.declared;
  return copies_[&value] = copy;
}

Graph* GraphCopier::CopySubgraph(const Graph& source) {
  Graph* copy = model_.NewGraph(holder_.graph()->function);
  copy->name = source.name;
  copy->extra = source.extra;
  for (const Value* input : source.inputs) copy->inputs.push_back(CopyValue(*input, *copy));
  CopyNodes(source, *copy, copy->sink());
  for (size_t i = 0; i < source.outputs.size(); ++i)
    copy->AddOutput(source.outputs[i], CopyOf(source.output_values()[i]));
  return copy;
}

std::span<const Attribute> GraphCopier::CopyAttributes(const Node& node) {
  const Function* function = holder_.op->function;
  if (function == nullptr && !node.has_subgraphs()) return node.attributes;
  std::vector<Attribute> bound;
  for (const Attribute& attribute : node.attributes) {
    const bool is_given = function != nullptr && !attribute.reference.empty();
    const Attribute* value = is_given ? holder_.attribute(attribute.reference) : &attribute;
    if (value == nullptr) value = FindAttribute(function->attribute_defaults, attribute.reference);
    if (value == nullptr) continue;
    std::vector<Graph*> graphs;
    for (const Graph* graph : value->graphs) graphs.push_back(CopySubgraph(*graph));
    bound.push_back(*value);
    bound.back().name = attribute.name;
    bound.back().graphs = model_.arena.SaveArray<Graph*>(graphs);
  }
  return model_.arena.SaveArray<Attribute>(bound);
}

const OpType* GraphCopier::ImportOp(const OpType& op) {
  if (holder_.op->function == nullptr) return &op;
  if (op.version > 0 && model_.graph->OpsetVersion(op.domain) == 0)
    model_.opsets.push_back({op.domain, op.version});
  return &op;
}

std::vector<Node*> GraphCopier::CopyNodes(const Graph& source, Graph& target, Node* position) {
  for (const Value* initializer : source.initializers) {
    if (initializer->graph != &source || (initializer->is_constant() && initializer->uses.empty())) continue;
    const auto copied = copies_.find(initializer);
    target.initializers.push_back(copied != copies_.end() ? copied->second : CopyValue(*initializer, target));
  }
  std::vector<Node*> nodes;
  for (const Node* node = source.first(); !node->is_sink(); node = node->next()) {
    Node* copy = nodes.emplace_back(model_.NewNode(ImportOp(*node->op)));
    if (!node->name.empty()) copy->name = model_.arena.Save(Cat(prefix_, "/", node->name));
    copy->extra = node->extra;
    copy->ancestors = node->ancestors;
    copy->attributes = CopyAttributes(*node);
    for (size_t i = 0; i < node->inputs().size(); ++i) copy->SetInput(i, CopyOf(node->input(i)));
    for (size_t i = 0; i < node->outputs().size(); ++i) {
      copy->SetOutput(i, node->output(i) != nullptr ? CopyValue(*node->output(i), target) : nullptr);
    }
    target.InsertBefore(position, copy);
    if (copy->op->function != nullptr) calls_.push_back(copy);
  }
  return nodes;
}

int64_t CountNodes(const Graph& body) {
  int64_t count = 0;
  body.ForEachNode([&](const Node&) { ++count; });
  return count;
}

bool MayRepeat(const Graph& body) {
  bool may = true;
  body.ForEachNode([&](const Node& node) {
    may &= node.repeatable || (node.attribute("seed") == nullptr && node.op->function == nullptr);
  });
  return may;
}

void LiftConstants(Graph& body) {
  Graph& outer = *body.parent();
  body.ForEachGraph([&](Graph& graph) {
    std::erase_if(graph.initializers, [&](Value* value) {
      if (value->graph != &graph || value->role == ValueRole::kDefaulted) return false;
      value->graph = &outer;
      outer.initializers.push_back(value);
      return true;
    });
  });
}

Value* Settled(Rewriter& r, Value* draft) {
  draft->producer->draft = false;
  r.Changed(*draft->producer);
  return draft;
}

}  // namespace onnxfold::control
