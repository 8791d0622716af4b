#include "passes/driver/knowledge.h"

#include "absl/functional/function_ref.h"

namespace onnxfold {
namespace {

// A constant holds no symbols, and would be costly to compute again.
void ForEachInferredValue(Graph& graph, absl::FunctionRef<void(Value&)> visit) {
  const auto visit_all = [&](std::span<Value* const> values) {
    for (Value* value : values) {
      if (value != nullptr && !value->fact.constant) visit(*value);
    }
  };
  if (graph.owner != nullptr) visit_all(graph.inputs);
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) visit_all(node->outputs());
}

// The main graph comes first.
void ForEachGraphOf(const Model& model, absl::FunctionRef<void(Graph&)> visit) {
  for (Graph* root : model.RootGraphs()) root->ForEachGraph(visit);
}

}  // namespace

Knowledge::Knowledge(Model& model) : model_(model), first_state_(model.exprs.CaptureStart()) {
  for (const Value* input : model.graph->inputs) first_facts_[input] = input->fact;
}

void Knowledge::SetAside() {
  state_ = model_.exprs.Exchange(first_state_);
  for (Value* input : model_.graph->inputs) {
    // An input that a pass has made keeps what is known of it.
    const auto first = first_facts_.find(input);
    facts_.emplace_back(input, input->fact);
    if (first != first_facts_.end()) input->fact = first->second;
  }
  ForEachGraphOf(model_, [&](Graph& graph) {
    ForEachInferredValue(graph,
                         [&](Value& value) { facts_.emplace_back(&value, std::exchange(value.fact, {})); });
    if (&graph == model_.graph) main_graph_facts_ = facts_.size();
    for (Node* node = graph.first(); !node->is_sink(); node = node->next()) {
      verdicts_.push_back({node, node->valid, node->checked, node->invalid, node->fails, node->repeatable,
                           node->disputed_shape, node->disputed_input});
    }
  });
}

void Knowledge::TakeUp(bool edited) {
  model_.exprs.Exchange(std::move(state_));
  if (edited) {
    ForEachGraphOf(model_,
                   [](Graph& graph) { ForEachInferredValue(graph, [](Value& value) { value.fact = {}; }); });
    // The others may have left the scope of their symbols.
    facts_.resize(main_graph_facts_);
    verdicts_.clear();
  }
  for (auto& [value, fact] : std::exchange(facts_, {})) {
    const bool is_gone =
        value->role == ValueRole::kResult && (value->producer == nullptr || value->producer->is_erased());
    if (!is_gone && !(edited && value->fact.constant)) value->fact = std::move(fact);
  }
  for (const Verdict& verdict : std::exchange(verdicts_, {})) {
    Node& node = *verdict.node;
    node.valid = verdict.valid;
    node.checked = verdict.checked;
    node.invalid = verdict.invalid;
    node.fails = verdict.fails;
    node.repeatable = verdict.repeatable;
    node.disputed_shape = verdict.disputed_shape;
    node.disputed_input = verdict.disputed_input;
  }
}

}  // namespace onnxfold
