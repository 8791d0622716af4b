// Inlines calls of local functions into the main graph, and removes the functions that are left unused.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/text.h"
#include "passes/control/graph_copy.h"
#include "passes/control/rules.h"
#include "passes/edit/match.h"

namespace onnxfold::control {
namespace {

// Nodes that a model may have with every call inlined. A few nested functions can stand for billions.
constexpr int64_t kMostExpandedNodes = 1 << 20;
constexpr int kDeepestCalls = 64;
// About what a node takes in a file, with its names.
constexpr int64_t kInlinedNodeBytes = 64;

// What a graph amounts to with every call inlined.
struct Expansion {
  int64_t nodes = 0;
  bool reads_shapes = false;
};

class Expansions {
 public:
  Expansion Of(const Graph& graph, int depth = 0) {
    constexpr Expansion kEndless = {.nodes = kInt64Max};
    if (depth > kDeepestCalls) return kEndless;
    // A function that calls itself meets this entry.
    if (const auto [entry, is_new] = known_.try_emplace(&graph, kEndless); !is_new) return entry->second;
    Expansion total;
    graph.ForEachNode([&](const Node& node) {
      const Expansion part =
          node.op->function != nullptr ? Of(*node.op->function->body, depth + 1) : Expansion();
      total.nodes = SaturatingAdd(total.nodes, SaturatingAdd(part.nodes, 1));
      total.reads_shapes |= part.reads_shapes || node.Is("Shape") || node.Is("Size") || node.Is("CastLike");
    });
    return known_[&graph] = total;
  }

 private:
  absl::flat_hash_map<const Graph*, Expansion> known_;
};

bool HoldsGraph(std::span<const Attribute> attributes) {
  return std::ranges::any_of(attributes,
                             [](const Attribute& attribute) { return !attribute.graphs.empty(); });
}

// The body's ops have to mean the same under the model's opsets, and each result has to be there.
bool CanInline(const Node& call) {
  const Function& function = *call.op->function;
  const Graph& body = *function.body;
  bool can = !call.pinned && !HoldsGraph(call.attributes) && !HoldsGraph(function.attribute_defaults) &&
             call.outputs().size() <= body.outputs.size() && call.inputs().size() <= body.inputs.size();
  for (size_t i = 0; can && i < call.outputs().size(); ++i) {
    const Value* result = body.output_values()[i];
    const auto passed = std::ranges::find(body.inputs, result);
    can = call.output(i) == nullptr ||
          (!call.output(i)->pinned && result != nullptr &&
           (passed == body.inputs.end() || call.input(passed - body.inputs.begin()) != nullptr));
  }
  body.ForEachNode([&](const Node& node) {
    const int64_t version = call.graph()->OpsetVersion(node.op->domain);
    can &= version == 0 || version == node.op->version || node.op->function != nullptr;
  });
  return can;
}

// Whether some node of the body reads only what this call makes constant.
bool MakesNodeConstant(const Node& call) {
  const Graph& body = *call.op->function->body;
  absl::flat_hash_set<const Value*> given;
  for (size_t i = 0; i < body.inputs.size(); ++i) {
    if (call.input(i) != nullptr && call.input(i)->fact.constant) given.insert(body.inputs[i]);
  }
  bool found = false;
  body.ForEachNode([&](const Node& node) {
    if (node.Is("Constant")) given.insert(node.output());
    const auto is_given = [&](const Value* input) { return given.contains(input); };
    const auto is_known = [&](const Value* input) {
      return input == nullptr || input->fact.constant || is_given(input);
    };
    found |= std::ranges::any_of(node.inputs(), is_given) && std::ranges::all_of(node.inputs(), is_known);
  });
  return found;
}

// Whether a sequence of known members goes in or comes out, which only tensors would then stand for.
bool PassesKnownList(const Node& call) {
  const auto is_known = [](const Value* value) { return value != nullptr && value->fact.items != nullptr; };
  return std::ranges::any_of(call.inputs(), is_known) || std::ranges::any_of(call.outputs(), is_known);
}

// The calls that come with the body are added to `calls`.
void Inline(Rewriter& r, Node& call, std::vector<Node*>& calls) {
  GraphCopier copier(r, call, std::string(NameOf(call)));
  const std::vector<Value*> results = copier.Run(*call.op->function->body, call.inputs());
  for (size_t i = 0; i < call.outputs().size(); ++i) {
    if (call.output(i) != nullptr) r.Rewire(call.output(i), results[i]);
  }
  r.Remove(call);
  calls.insert(calls.end(), copier.calls().begin(), copier.calls().end());
}

void WarnOnce(RunLog& log, const std::string& warning) {
  if (std::ranges::count(log.warnings, warning) == 0) log.warnings.push_back(warning);
}

}  // namespace

absl::Status InlineFunctions(Rewriter& r) {
  const Model& model = r.model();
  if (model.functions.empty()) return absl::OkStatus();
  const bool all = r.settings().inline_functions;
  Expansions expansions;
  if (expansions.Of(*model.graph).nodes > kMostExpandedNodes) {
    if (!all) return absl::OkStatus();
    return absl::InvalidArgumentError(Cat("--inline-functions: the calls are recursive, nest more than ",
                                          kDeepestCalls, " deep, or stand for more than ", kMostExpandedNodes,
                                          " nodes"));
  }
  std::vector<Node*> calls;
  absl::flat_hash_map<const Function*, int64_t> call_counts;
  model.graph->ForEachNode([&](Node& node) {
    if (node.op->function == nullptr) return;
    calls.push_back(&node);
    ++call_counts[node.op->function];
  });
  const auto pays = [&](const Node& call) {
    const Expansion expansion = expansions.Of(*call.op->function->body);
    const int64_t growth = (call_counts[call.op->function] - 1) * expansion.nodes * kInlinedNodeBytes;
    const bool knows_shape = std::ranges::any_of(
        call.inputs(), [](const Value* v) { return v != nullptr && v->fact.has_shape(); });
    return growth <= r.settings().fold.max_growth &&
           ((expansion.reads_shapes && knows_shape) || MakesNodeConstant(call) || PassesKnownList(call));
  };
  // The calls that inlining uncovers have no facts yet, so whether they pay is for the next turn to see.
  std::vector<Node*> next_turn;
  for (size_t i = 0; i < calls.size(); ++i) {
    Node& call = *calls[i];
    if (!all && !pays(call)) continue;
    if (CanInline(call)) {
      Inline(r, call, all ? calls : next_turn);
    } else if (all) {
      WarnOnce(r.log(), Cat("a call of '", call.op->name,
                            "' is not inlined: it is kept, passes a graph, does not fit the function, or the "
                            "opsets differ"));
    }
  }
  return absl::OkStatus();
}

absl::Status RemoveUnusedFunctions(Rewriter& r) {
  Model& model = r.model();
  if (model.functions.empty()) return absl::OkStatus();
  absl::flat_hash_set<const Function*> called;
  std::vector<const Graph*> pending = {model.graph};
  while (!pending.empty()) {
    const Graph* graph = pending.back();
    pending.pop_back();
    graph->ForEachNode([&](const Node& node) {
      const Function* function = node.op->function;
      if (function == nullptr || !called.insert(function).second) return;
      pending.push_back(function->body);
      for (const Attribute& attribute : function->attribute_defaults) {
        pending.insert(pending.end(), attribute.graphs.begin(), attribute.graphs.end());
      }
    });
  }
  if (std::erase_if(model.functions, [&](const Function* function) { return !called.contains(function); }) >
      0)
    r.NoteEdit();
  return absl::OkStatus();
}

}  // namespace onnxfold::control
