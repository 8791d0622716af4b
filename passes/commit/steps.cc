#include "passes/commit/steps.h"

#include <algorithm>

#include "passes/edit/match.h"

namespace onnxfold {
namespace {

bool PassesBitsOn(const Node& node) {
  return node.Has(kPointwise | kMovesData | kView | kSelects | kStepsInSettings) || node.Is("CastLike");
}

size_t PositionAmong(std::span<Value* const> values, const Value& value) {
  return std::ranges::find(values, &value) - values.begin();
}

}  // namespace

bool IsStep(const Node& node) {
  if (node.Is("Cast")) return !IsFloat(DTypeFromCode(IntOf(node, "to", 0)));
  if (node.Is("CastLike")) return node.input(1) == nullptr || !IsFloat(node.input(1)->fact.dtype);
  return node.Has(kStep);
}

const Node* StepSensitivity::StepAfter(const Value& value) {
  if (!is_known_) Analyse();
  const auto found = steps_.find(&value);
  return found != steps_.end() ? found->second : nullptr;
}

void StepSensitivity::Inherit(const Value& old, const Value& value) {
  if (!is_known_) return;
  if (const Node* step = StepAfter(old)) Mark(&value, step);
  Propagate();
}

void StepSensitivity::Notice(const Node& node) {
  if (!is_known_) return;
  MarkStepInputs(node);
  for (const Value* output : node.outputs()) {
    if (steps_.contains(output)) pending_.push_back(output);
  }
  Propagate();
}

void StepSensitivity::Analyse() {
  is_known_ = true;
  steps_.clear();
  calls_.clear();
  for (const Graph* root : model_.RootGraphs()) {
    root->ForEachNode([&](const Node& node) {
      if (node.op->function != nullptr) calls_[node.op->function].push_back(&node);
      MarkStepInputs(node);
    });
  }
  Propagate();
}

void StepSensitivity::MarkStepInputs(const Node& node) {
  if (IsStep(node)) MarkAll(node.inputs(), &node);
  if (node.Has(kStepsInSettings) && !node.inputs().empty()) MarkAll(node.inputs().subspan(1), &node);
}

// Integers have no last bit to lose, and a step that made them has marked its own inputs.
void StepSensitivity::Mark(const Value* value, const Node* step) {
  if (value == nullptr || IsIntegerOrBool(value->fact.dtype)) return;
  if (steps_.try_emplace(value, step).second) pending_.push_back(value);
}

void StepSensitivity::MarkAll(std::span<Value* const> values, const Node* step) {
  for (const Value* value : values) Mark(value, step);
}

// Any value that a loop takes in or hands on may come round to any other.
void StepSensitivity::MarkAroundSubgraphs(const Node& owner, const Node* step) {
  MarkAll(owner.inputs(), step);
  owner.ForEachSubgraph([&](const Graph& subgraph) { MarkAll(subgraph.output_values(), step); });
}

void StepSensitivity::MarkSources(const Value& value, const Node* step) {
  const Node* producer = value.producer;
  if (producer == nullptr) {
    const Graph& graph = *value.graph;
    if (value.role != ValueRole::kInput) return;
    if (graph.owner != nullptr) return MarkAroundSubgraphs(*graph.owner, step);
    if (graph.function == nullptr) return;
    const size_t position = PositionAmong(graph.inputs, value);
    for (const Node* call : calls_[graph.function]) Mark(call->input(position), step);
  } else if (producer->op->function != nullptr) {
    Mark(producer->op->function->body->sink()->input(PositionAmong(producer->outputs(), value)), step);
  } else if (producer->Is("If")) {
    const size_t position = PositionAmong(producer->outputs(), value);
    producer->ForEachSubgraph([&](const Graph& branch) { Mark(branch.sink()->input(position), step); });
  } else if (producer->has_subgraphs()) {
    MarkAroundSubgraphs(*producer, step);
  } else if (PassesBitsOn(*producer)) {
    MarkAll(producer->inputs(), step);
  }
}

void StepSensitivity::Propagate() {
  while (!pending_.empty()) {
    const Value* value = pending_.back();
    pending_.pop_back();
    MarkSources(*value, steps_[value]);
  }
}

}  // namespace onnxfold
