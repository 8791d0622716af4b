#include "proto/read/function_calls.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace onnxfold {
namespace {

class CallMeter {
 public:
  // What a graph would be with every call inlined.
  struct Extent {
    int64_t own_nodes = 0;
    int64_t called_nodes = 0;
    int depth = 0;
  };

  // `level` counts what lies around the graph, and so bounds the recursion.
  absl::StatusOr<Extent> Measure(const Graph& graph, int level) {
    if (level > kMaxNesting) return TooDeep();
    Extent extent;
    for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
      ++extent.own_nodes;
      for (const Attribute& attribute : node->attributes) {
        for (const Graph* subgraph : attribute.graphs) {
          ASSIGN_OR_RETURN(const Extent inner, Measure(*subgraph, level + 1));
          extent.own_nodes += inner.own_nodes;
          extent.called_nodes += inner.called_nodes;
          extent.depth = std::max(extent.depth, inner.depth + 1);
        }
      }
      if (const Function* callee = node->op->function) {
        ASSIGN_OR_RETURN(const Extent body, Measure(*callee, level + 1));
        extent.called_nodes += body.own_nodes + body.called_nodes;
        extent.depth = std::max(extent.depth, body.depth + 1);
      }
      if (extent.called_nodes > kMaxExpandedNodes) {
        return BadModel("its function calls expand to more than ", kMaxExpandedNodes, " nodes");
      }
    }
    if (extent.depth > kMaxNesting) return TooDeep();
    return extent;
  }

  absl::StatusOr<Extent> Measure(const Function& function, int level) {
    if (const auto [known, is_new] = functions_.try_emplace(&function); !is_new) {
      if (known->second.has_value()) return *known->second;
      return BadModel("the function '", function.name,
                      "' is recursive: it calls itself, directly or through others");
    }
    ASSIGN_OR_RETURN(Extent extent, Measure(*function.body, level));
    for (const Attribute& attribute : function.attribute_defaults) {
      for (const Graph* graph : attribute.graphs) {
        ASSIGN_OR_RETURN(const Extent inner, Measure(*graph, level + 1));
        extent.called_nodes += inner.own_nodes + inner.called_nodes;
        extent.depth = std::max(extent.depth, inner.depth + 1);
      }
    }
    functions_[&function] = extent;
    return extent;
  }

 private:
  static absl::Status TooDeep() {
    return BadModel("function calls and subgraphs are nested more than ", kMaxNesting, " deep");
  }

  absl::flat_hash_map<const Function*, std::optional<Extent>> functions_;  // Empty while it is measured.
};

}  // namespace

absl::Status CheckFunctionCalls(const Model& model) {
  if (model.functions.empty()) return absl::OkStatus();
  CallMeter meter;
  for (const Function* function : model.functions) RETURN_IF_ERROR(meter.Measure(*function, 0).status());
  return meter.Measure(*model.graph, 0).status();
}

}  // namespace onnxfold
