#include "proto/write/names.h"

#include "absl/container/flat_hash_set.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

bool IsWithin(const Graph* inner, const Graph* outer) {
  while (inner != nullptr && inner != outer) inner = inner->parent();
  return inner != nullptr;
}

}  // namespace

std::string_view NameMaker::Fresh(std::string_view stem, absl::FunctionRef<bool(std::string_view)> is_taken) {
  int64_t& count = counts_[stem];
  std::string name;
  do {
    name = Cat(stem, "_", ++count);
  } while (is_taken(name));
  return arena_.Save(name);
}

ValueNames::ValueNames(const Graph& root) {
  ClaimAll(root);
  // Every wish that is free is granted before any name is made up.
  std::erase_if(waiting_, [&](const Value* value) {
    return !value->name.empty() && last_claim_.try_emplace(value->name).second;
  });
  for (const Value* value : waiting_) {
    renamed_[value] = maker_.Fresh(value->name.empty() ? "v" : value->name,
                                   [&](std::string_view name) { return last_claim_.contains(name); });
  }
}

bool ValueNames::Holds(const Value& value) const {
  const auto claim = last_claim_.find(value.name);
  return claim != last_claim_.end() && claim->second.first == &value;
}

bool ValueNames::Claim(const Value& value, const Graph& graph) {
  if (value.name.empty()) return false;
  auto& [holder, scope] = last_claim_[value.name];
  // A graph claims before its subgraphs do, so a claim that is not from around it is from a finished one.
  if (holder == nullptr || !IsWithin(&graph, scope)) {
    holder = &value;
    scope = &graph;
  }
  return holder == &value;
}

void ValueNames::ClaimAll(const Graph& graph) {
  std::vector<const Value*> values(graph.inputs.begin(), graph.inputs.end());
  for (const Value* value : graph.initializers) {
    if (value->role != ValueRole::kDefaulted) values.push_back(value);
  }
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
    for (const Value* result : node->outputs()) {
      if (result != nullptr) values.push_back(result);
    }
  }
  last_claim_.reserve(last_claim_.size() + values.size());
  if (graph.owner == nullptr) {
    for (const Value* input : graph.inputs) Claim(*input, graph);
    for (const Value* output : graph.output_values()) Claim(*output, graph);
  }
  for (const Value* value : values) {
    if (value->pinned) Claim(*value, graph);
  }
  for (const Value* value : values) {
    const bool gives_way = value->is_new && !Holds(*value);
    if (gives_way || !Claim(*value, graph)) waiting_.push_back(value);
  }
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
    node->ForEachSubgraph([&](const Graph& subgraph) { ClaimAll(subgraph); });
  }
}

NodeNames::NodeNames(const Graph& graph) {
  size_t count = 0;
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) count += !node->name.empty();
  absl::flat_hash_set<std::string_view, TextHash> taken;
  taken.reserve(count);
  std::vector<const Node*> repeats;
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
    if (!node->name.empty() && !taken.insert(node->name).second) repeats.push_back(node);
  }
  for (const Node* node : repeats) {
    renamed_[node] = maker_.Fresh(node->name, [&](std::string_view name) { return taken.contains(name); });
  }
}

}  // namespace onnxfold
