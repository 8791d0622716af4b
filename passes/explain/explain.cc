// Groups the nodes that still compute from shapes and constants by the reason why they stayed.
#include <algorithm>
#include <map>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "passes/edit/match.h"
#include "passes/explain/reasons.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {
namespace {

bool HasConstantInputs(const Node& node) {
  return !node.has_subgraphs() && !node.inputs().empty() &&
         std::ranges::all_of(node.inputs(), [](const Value* v) { return v == nullptr || v->fact.constant; });
}

class Explainer {
 public:
  explicit Explainer(Rewriter& rewriter) : rewriter_(rewriter) {}

  void Run() {
    rewriter_.model().graph->ForEachNode([&](const Node& node) { Look(node); });
    // A node that only computes an operand stays for the reason of the first node that needs it.
    for (auto node = shape_nodes_.rbegin(); node != shape_nodes_.rend(); ++node) {
      const auto found = needed_for_.find(*node);
      if (found == needed_for_.end()) continue;
      const Reason reason = found->second;
      for (const Value* input : (*node)->inputs()) {
        if (IsFromShapes(input) && !input->is_constant()) needed_for_.try_emplace(input->producer, reason);
      }
    }
    // The others go on from such a node's result.
    for (const Node* node : shape_nodes_) {
      const auto source =
          std::ranges::find_if(node->inputs(), [&](const Value* v) { return IsFromShapes(v); });
      const Reason inherited = source != node->inputs().end()
                                   ? needed_for_[(*source)->producer]
                                   : Reason{"the model uses a dynamic dim's value"};
      Add(*node, needed_for_.try_emplace(node, inherited).first->second);
    }
    std::ranges::stable_sort(rewriter_.log().leftovers, std::greater(),
                             [](const Leftover& group) { return group.nodes.size(); });
  }

 private:
  bool IsFromShapes(const Value* value) const {
    return value != nullptr && from_shapes_.contains(value->producer);
  }

  void Look(const Node& node) {
    if (HasConstantInputs(node)) {
      if (const std::optional<Reason> reason = WhyNotFolded(rewriter_, node)) Add(node, *reason);
      return;
    }
    const auto is_shape = [&](const Value* value) { return IsFromShapes(value); };
    const auto is_given = [&](const Value* value) {
      return value == nullptr || value->fact.constant || is_shape(value);
    };
    const bool is_shape_work =
        node.Is("Shape") || node.Is("Size") ||
        (node.repeatable && !node.has_subgraphs() && std::ranges::any_of(node.inputs(), is_shape) &&
         std::ranges::all_of(node.inputs(), is_given));
    if (is_shape_work) {
      from_shapes_.insert(&node);
      shape_nodes_.push_back(&node);
    }
    // The nodes that end a chain of shape vectors are those that make or change a tensor by one.
    if (is_shape_work && (node.output() == nullptr || !node.output()->fact.elements.empty())) return;
    bool is_listed = is_shape_work;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const Value* operand = node.input(i);
      if (!is_shape(operand) || (operand->fact.elements.empty() && !operand->producer->Is("Shape"))) continue;
      const Reason reason = WhyOperandStays(rewriter_, node, i);
      needed_for_.try_emplace(operand->producer, reason);
      if (is_shape_work) needed_for_.try_emplace(&node, reason);
      if (!std::exchange(is_listed, true) && i > 0 && !node.Has(kPointwise)) Add(node, reason);
    }
  }

  void Add(const Node& node, const Reason& reason) {
    std::vector<Leftover>& groups = rewriter_.log().leftovers;
    const auto [entry, is_new] =
        group_of_.try_emplace({reason.text, reason.hint, node.op->name}, groups.size());
    if (is_new) groups.push_back({reason.text, reason.hint, std::string(node.op->name)});
    groups[entry->second].nodes.emplace_back(NameOf(node));
  }

  Rewriter& rewriter_;
  absl::flat_hash_set<const Node*> from_shapes_;
  std::vector<const Node*> shape_nodes_;
  absl::flat_hash_map<const Node*, Reason> needed_for_;
  std::map<std::tuple<std::string, std::string, std::string_view>, size_t> group_of_;
};

absl::Status Explain(Rewriter& rewriter) {
  if (rewriter.settings().explain) Explainer(rewriter).Run();
  return absl::OkStatus();
}

}  // namespace

void AddExplainPass(Pipeline& pipeline) {
  pipeline.passes.push_back(
      {.name = "explain",
       .summary = "With --explain, finds why each shape node and each constant node stayed",
       .stage = Stage::kFinish,
       .run = Explain,
       .required = true});
}

}  // namespace onnxfold
