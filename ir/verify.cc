#include "ir/verify.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "ir/status_macros.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

absl::Status Holds(bool holds, const Value& value, std::string_view fault) {
  return holds ? absl::OkStatus() : absl::InternalError(Cat("the value '", value.name, "' ", fault));
}

absl::Status Holds(bool holds, const Node& node, std::string_view fault) {
  if (holds) return absl::OkStatus();
  return absl::InternalError(Cat("the ", node.op->name, " node '", node.name, "' ", fault));
}

absl::Status VerifyFact(const Value& value) {
  const Fact& fact = value.fact;
  const bool fits = !fact.constant || (fact.has_shape() && fact.dtype == fact.constant.dtype() &&
                                       fact.dims == ToExprs(fact.constant.dims()));
  RETURN_IF_ERROR(Holds(fits, value, "has a constant of another type or shape"));
  RETURN_IF_ERROR(
      Holds(!fact.splat || fact.splat.dtype() == fact.dtype, value, "has a splat of another type"));
  RETURN_IF_ERROR(Holds(fact.elements.empty() || std::ssize(fact.elements) == fact.StaticCount(), value,
                        "has another number of elements than its shape"));
  return Holds(!value.is_constant() || value.uses.empty() || fact.constant, value,
               "is a constant without data");
}

class IrVerifier {
 public:
  absl::Status Run(const Graph& root) {
    RETURN_IF_ERROR(VerifyGraph(root));
    for (const auto& [value, reads] : reads_) {
      const auto is_mutual = [value = value](const Use& use) { return use.node->input(use.index) == value; };
      RETURN_IF_ERROR(Holds(value->uses.size() == reads && std::ranges::all_of(value->uses, is_mutual),
                            *value, "does not list exactly the nodes that read it"));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Define(const Value& value, const Graph& graph) {
    reads_.try_emplace(&value, 0);
    RETURN_IF_ERROR(Holds(value.graph == &graph, value, "belongs to another graph"));
    return VerifyFact(value);
  }

  absl::Status VerifyGraph(const Graph& graph) {
    for (const Value* input : graph.inputs) RETURN_IF_ERROR(Define(*input, graph));
    for (const Value* value : graph.initializers) {
      if (value->graph == &graph) RETURN_IF_ERROR(Define(*value, graph));
    }
    const Node* previous = nullptr;
    for (const Node* node = graph.first(); node != nullptr; node = node->next()) {
      const bool is_linked = node->graph() == &graph && !node->is_erased() && node->previous() == previous &&
                             (previous == nullptr || previous->IsBefore(*node));
      RETURN_IF_ERROR(Holds(is_linked, *node, "is not linked in order"));
      RETURN_IF_ERROR(VerifyNode(*node));
      previous = node;
    }
    return Holds(previous == graph.sink() && previous->inputs().size() <= graph.outputs.size(), *graph.sink(),
                 "does not end its graph with that graph's outputs");
  }

  absl::Status VerifyNode(const Node& node) {
    RETURN_IF_ERROR(Holds(!node.draft, node, "was never committed"));
    for (const Value* input : node.inputs()) {
      if (input == nullptr) continue;
      const auto defined = reads_.find(input);
      RETURN_IF_ERROR(Holds(defined != reads_.end() && IsVisibleAt(*input, node), *input,
                            "is read where it is not defined"));
      ++defined->second;
    }
    absl::Status status;
    node.ForEachSubgraph([&](const Graph& subgraph) {
      status.Update(Holds(subgraph.owner == &node, node, "holds the subgraph of another"));
      if (status.ok()) status = VerifyGraph(subgraph);
    });
    RETURN_IF_ERROR(status);
    for (const Value* output : node.outputs()) {
      if (output == nullptr) continue;
      const bool is_own = output->producer == &node && output->role == ValueRole::kResult;
      RETURN_IF_ERROR(Holds(is_own && !reads_.contains(output), *output, "has another producer too"));
      RETURN_IF_ERROR(Define(*output, *node.graph()));
    }
    return absl::OkStatus();
  }

  absl::flat_hash_map<const Value*, size_t> reads_;  // Of each value that is defined so far.
};

}  // namespace

absl::Status VerifyIr(const Model& model) {
  for (const Graph* root : model.RootGraphs()) RETURN_IF_ERROR(IrVerifier().Run(*root));
  return absl::OkStatus();
}

}  // namespace onnxfold
