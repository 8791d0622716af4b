// Inlines calls of local functions into the main graph, and removes the functions that are left unused.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/text.h"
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

// Copies a function's body in front of one call.
class Inliner {
 public:
  Inliner(Rewriter& r, Node& call) : r_(r), model_(r.model()), call_(call), function_(*call.op->function) {}

  // The calls that came with the body are added to `calls`.
  void Run(std::vector<Node*>& calls) {
    const Graph& body = *function_.body;
    for (size_t i = 0; i < body.inputs.size(); ++i) copies_[body.inputs[i]] = call_.input(i);
    for (Node* copy : CopyNodes(body, *call_.graph(), &call_, calls)) r_.Changed(*copy);
    for (size_t i = 0; i < call_.outputs().size(); ++i) {
      if (call_.output(i) != nullptr) r_.Rewire(call_.output(i), copies_[body.output_values()[i]]);
    }
    r_.Remove(call_);
  }

 private:
  Value* CopyValue(const Value& value, Graph& target) {
    Value* copy = model_.NewValue(&target, value.name);
    copy->role = value.role;
    copy->is_new = true;
    copy->stored = value.role == ValueRole::kDefaulted ? value.stored : nullptr;
    copy->sparse = value.sparse;
    if (value.is_constant()) copy->fact = value.fact;
    // A function's own value_info names dims in the function's terms. A subgraph's inputs need a type.
    if (value.graph != function_.body && value.role != ValueRole::kResult) copy->declared = value.declared;
    return copies_[&value] = copy;
  }

  Graph* CopySubgraph(const Graph& source, std::vector<Node*>& calls) {
    Graph* copy = model_.NewGraph();
    copy->name = source.name;
    copy->extra = source.extra;
    for (const Value* input : source.inputs) copy->inputs.push_back(CopyValue(*input, *copy));
    CopyNodes(source, *copy, copy->sink(), calls);
    for (size_t i = 0; i < source.outputs.size(); ++i)
      copy->AddOutput(source.outputs[i], copies_[source.output_values()[i]]);
    return copy;
  }

  std::span<const Attribute> BindAttributes(const Node& node, std::vector<Node*>& calls) {
    std::vector<Attribute> bound;
    for (const Attribute& attribute : node.attributes) {
      const Attribute* value =
          attribute.reference.empty() ? &attribute : call_.attribute(attribute.reference);
      if (value == nullptr) value = FindAttribute(function_.attribute_defaults, attribute.reference);
      if (value == nullptr) continue;
      std::vector<Graph*> graphs;
      for (const Graph* graph : value->graphs) graphs.push_back(CopySubgraph(*graph, calls));
      bound.push_back(*value);
      bound.back().name = attribute.name;
      bound.back().graphs = model_.arena.SaveArray<Graph*>(graphs);
    }
    return model_.arena.SaveArray<Attribute>(bound);
  }

  const OpType* ImportOp(const OpType& op) {
    if (op.version > 0 && model_.graph->OpsetVersion(op.domain) == 0)
      model_.opsets.push_back({op.domain, op.version});
    return model_.Op(*model_.graph, op.name, op.domain, op.overload);
  }

  std::vector<Node*> CopyNodes(const Graph& source, Graph& target, Node* position,
                               std::vector<Node*>& calls) {
    for (const Value* initializer : source.initializers) {
      if (initializer->graph != &source || (initializer->is_constant() && initializer->uses.empty()))
        continue;
      const auto copied = copies_.find(initializer);
      target.initializers.push_back(copied != copies_.end() ? copied->second
                                                            : CopyValue(*initializer, target));
    }
    std::vector<Node*> nodes;
    for (const Node* node = source.first(); !node->is_sink(); node = node->next()) {
      Node* copy = nodes.emplace_back(model_.NewNode(ImportOp(*node->op)));
      if (!node->name.empty()) copy->name = model_.arena.Save(Cat(NameOf(call_), "/", node->name));
      copy->extra = node->extra;
      copy->attributes = BindAttributes(*node, calls);
      for (size_t i = 0; i < node->inputs().size(); ++i) copy->SetInput(i, copies_[node->input(i)]);
      for (size_t i = 0; i < node->outputs().size(); ++i) {
        copy->SetOutput(i, node->output(i) != nullptr ? CopyValue(*node->output(i), target) : nullptr);
      }
      target.InsertBefore(position, copy);
      if (copy->op->function != nullptr) calls.push_back(copy);
    }
    return nodes;
  }

  Rewriter& r_;
  Model& model_;
  Node& call_;
  const Function& function_;
  absl::flat_hash_map<const Value*, Value*> copies_;
};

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
           ((expansion.reads_shapes && knows_shape) || MakesNodeConstant(call));
  };
  // The calls that inlining uncovers have no facts yet, so whether they pay is for the next turn to see.
  std::vector<Node*> next_turn;
  for (size_t i = 0; i < calls.size(); ++i) {
    Node& call = *calls[i];
    if (!all && !pays(call)) continue;
    if (CanInline(call)) {
      Inliner(r, call).Run(all ? calls : next_turn);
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
