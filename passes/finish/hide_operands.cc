#include <algorithm>
#include <vector>

#include "passes/finish/finish.h"

namespace onnxfold {

absl::flat_hash_set<const Value*> DisputedValues(const Graph& graph) {
  absl::flat_hash_set<const Value*> disputed;
  std::vector<const Node*> reached;
  graph.ForEachNode([&](const Node& node) {
    if (node.disputed_shape) reached.push_back(&node);
  });
  const auto add = [&](const Value* value) {
    if (value == nullptr || !disputed.insert(value).second) return;
    for (const Use& use : value->uses)
      reached.push_back(use.node->is_sink() ? use.node->graph()->owner : use.node);
  };
  while (!reached.empty()) {
    const Node* node = reached.back();
    reached.pop_back();
    if (node == nullptr) continue;
    std::ranges::for_each(node->outputs(), add);
    node->ForEachSubgraph([&](const Graph& subgraph) { std::ranges::for_each(subgraph.inputs, add); });
  }
  return disputed;
}

absl::Status HideDisputedOperands(Rewriter& rewriter) {
  for (Graph* root : rewriter.model().RootGraphs()) {
    const absl::flat_hash_set<const Value*> disputed = DisputedValues(*root);
    root->ForEachNode([&](Node& node) {
      const bool reshapes_disputed =
          !disputed.empty() && node.Is("Reshape") && disputed.contains(node.input(0));
      const int index = reshapes_disputed ? 1 : node.disputed_input;
      Value* operand = index >= 0 ? node.input(index) : nullptr;
      if (operand == nullptr || !operand->is_constant()) return;
      rewriter.SetPosition(&node);
      rewriter.SetInput(node, index, rewriter.Emit("Identity", {operand}));
      rewriter.Commit(Numerics::kExact);
    });
  }
  return absl::OkStatus();
}

}  // namespace onnxfold
