#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/finish/finish.h"

namespace onnxfold {
namespace {

Value* CopyForOutput(Model& model, Graph& graph, Value* value) {
  if (value->is_constant() && value->fact.constant.file_bytes() <= kLargestCopiedConstant) {
    return model.NewConstant(&graph, {}, value->fact.constant);
  }
  Node* identity = model.NewNode(model.Op(graph, "Identity"));
  Value* copy = model.NewValue(&graph, {});
  copy->fact = value->fact;
  identity->SetInput(0, value);
  identity->SetOutput(0, copy);
  graph.Append(identity);
  return copy;
}

void BindOutputsOf(Model& model, Graph& graph) {
  absl::flat_hash_set<const Value*> taken;
  // A graph may list one name twice.
  absl::flat_hash_map<std::string_view, Value*> bound;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    Value* value = graph.output_values()[i];
    if (value == nullptr || value->graph != &graph || value->is_new || value->name != graph.outputs[i].name)
      continue;
    taken.insert(value);
    bound[value->name] = value;
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    Value* value = graph.output_values()[i];
    if (value == nullptr) continue;
    const std::string_view name = graph.outputs[i].name;
    Value*& named = bound[name];
    if (named == nullptr) {
      const bool can_be_renamed = value->graph == &graph && !value->pinned && !taken.contains(value) &&
                                  (value->role == ValueRole::kResult || value->is_constant());
      named = can_be_renamed ? value : CopyForOutput(model, graph, value);
      named->name = name;
      // In a subgraph the name is only a wish, as an outer value may have it too.
      named->is_new = value->graph != &graph && value->name == name;
      taken.insert(named);
    }
    graph.sink()->SetInput(i, named);
  }
}

void NameNewValues(Model& model, const Graph& graph) {
  int count = 0;
  graph.ForEachNode([&](const Node& node) {
    for (Value* output : node.outputs()) {
      if (output != nullptr && output->name.empty())
        output->name = model.arena.Save(Cat(node.op->name, "_", ++count));
    }
  });
}

void DropUnusedInitializers(Graph& graph) {
  absl::flat_hash_set<const Value*> listed;
  std::erase_if(graph.initializers, [&](const Value* value) {
    const bool needed = value->role == ValueRole::kDefaulted || value->pinned || !value->uses.empty();
    return !needed || value->graph != &graph || !listed.insert(value).second;
  });
}

}  // namespace

absl::Status BindOutputs(Rewriter& rewriter) {
  for (Graph* root : rewriter.model().RootGraphs()) {
    root->ForEachGraph([&](Graph& graph) { BindOutputsOf(rewriter.model(), graph); });
    root->ForEachGraph(DropUnusedInitializers);
    NameNewValues(rewriter.model(), *root);
  }
  return absl::OkStatus();
}

}  // namespace onnxfold
