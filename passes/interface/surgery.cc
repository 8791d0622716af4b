// The edits that a user asks for by name, before anything is simplified.
#include <algorithm>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/text.h"
#include "passes/edit/rewriter.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {
namespace {

void ForEachOwnValue(const Graph& graph, absl::FunctionRef<void(Value&)> visit) {
  for (Value* value : graph.inputs) visit(*value);
  for (Value* value : graph.initializers) visit(*value);
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
    for (Value* value : node->outputs()) {
      if (value != nullptr) visit(*value);
    }
  }
}

absl::Status FreezeInitializers(Rewriter& rewriter) {
  if (!rewriter.settings().freeze_initializers) return absl::OkStatus();
  std::erase_if(rewriter.model().graph->inputs, [](Value* input) {
    if (input->role != ValueRole::kDefaulted) return false;
    input->role = ValueRole::kConstant;
    input->fact = Fact::OfConstant(input->stored->tensor);
    return true;
  });
  return absl::OkStatus();
}

absl::Status SelectOutputs(Rewriter& rewriter) {
  const std::vector<std::string>& names = rewriter.settings().outputs;
  if (names.empty()) return absl::OkStatus();
  Graph& graph = *rewriter.model().graph;
  absl::flat_hash_map<std::string_view, std::pair<GraphOutput, Value*>> by_name;
  ForEachOwnValue(graph, [&](Value& value) { by_name[value.name] = {{value.name}, &value}; });
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    by_name[graph.outputs[i].name] = {graph.outputs[i], graph.output_values()[i]};
  }

  absl::flat_hash_set<std::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty() || !by_name.contains(name)) {
      return absl::InvalidArgumentError(Cat("--outputs: the main graph has no value named '", name, "'"));
    }
    if (!seen.insert(name).second)
      return absl::InvalidArgumentError(Cat("--outputs: '", name, "' is listed twice"));
  }
  graph.outputs.clear();
  graph.sink()->TruncateInputs(0);
  for (const std::string& name : names) graph.AddOutput(by_name[name].first, by_name[name].second);
  return absl::OkStatus();
}

void Pin(Node& node) {
  node.pinned = true;
  for (Value* value : node.outputs()) {
    if (value != nullptr) value->pinned = true;
  }
}

// Folding or inlining a call would lose what is kept inside its function. No function calls itself.
bool PinCallsOfKept(const Graph& graph, absl::flat_hash_map<const Function*, bool>& holds_kept) {
  bool holds = false;
  graph.ForEachNode([&](Node& node) {
    if (const Function* function = node.op->function) {
      if (!holds_kept.contains(function)) {
        const bool inside = PinCallsOfKept(*function->body, holds_kept);
        holds_kept[function] = inside;
      }
      if (holds_kept[function]) Pin(node);
    }
    holds |= node.pinned ||
             std::ranges::any_of(node.inputs(), [](const Value* v) { return v != nullptr && v->pinned; });
  });
  return holds;
}

absl::Status PinKept(Rewriter& rewriter) {
  const Settings& settings = rewriter.settings();
  if (settings.keep.empty() && settings.keep_ops.empty()) return absl::OkStatus();
  // Whether each has been found.
  absl::flat_hash_map<std::string_view, bool> names;
  absl::flat_hash_map<std::string_view, bool> ops;
  for (const std::string& name : settings.keep) names[name] = false;
  for (const std::string& op : settings.keep_ops) ops[op] = false;
  const auto claim = [](absl::flat_hash_map<std::string_view, bool>& wanted, std::string_view name) {
    if (name.empty() || !wanted.contains(name)) return false;
    wanted[name] = true;
    return true;
  };

  for (Graph* root : rewriter.model().RootGraphs()) {
    root->ForEachNode([&](Node& node) {
      if (claim(names, node.name)) Pin(node);
      if (claim(ops, node.op->name)) Pin(node);
      if (claim(ops, Cat(node.op->domain, "::", node.op->name))) Pin(node);
    });
    root->ForEachGraph([&](Graph& graph) {
      ForEachOwnValue(graph, [&](Value& value) {
        if (!claim(names, value.name)) return;
        value.pinned = true;
        if (value.producer != nullptr) Pin(*value.producer);
      });
    });
  }
  absl::flat_hash_map<const Function*, bool> holds_kept;
  PinCallsOfKept(*rewriter.model().graph, holds_kept);
  for (const std::string& name : settings.keep) {
    if (!names[name])
      return absl::InvalidArgumentError(Cat("--keep: the model has no value or node named '", name, "'"));
  }
  // One list of ops often serves many models, so a miss is no error.
  for (const std::string& op : settings.keep_ops) {
    if (!ops[op])
      rewriter.log().warnings.push_back(Cat("--keep-op: the model has no node of type '", op, "'"));
  }
  return absl::OkStatus();
}

}  // namespace

void AddSurgeryPasses(Pipeline& pipeline) {
  pipeline.passes.push_back(
      {.name = "freeze-initializers",
       .summary = "Makes constants of the initializers that are also inputs, if asked to",
       .stage = Stage::kPrepare,
       .run = FreezeInitializers,
       .required = true});
  pipeline.passes.push_back({.name = "select-outputs",
                             .summary = "Makes the values that --outputs names the model's only outputs",
                             .stage = Stage::kPrepare,
                             .run = SelectOutputs,
                             .required = true});
  pipeline.passes.push_back({.name = "pin-kept",
                             .summary = "Protects what --keep and --keep-op name from every pass",
                             .stage = Stage::kPrepare,
                             .run = PinKept,
                             .required = true});
}

}  // namespace onnxfold
