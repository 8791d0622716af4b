// The edits that a user asks for by name, before anything is simplified.
#include <algorithm>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/text.h"
#include "passes/edit/rewriter.h"
#include "passes/interface/named_values.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {
namespace {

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

absl::Status DropOutputs(const std::vector<std::string>& unused, std::vector<NamedValue>& outputs) {
  NameList names("output");
  for (const NamedValue& output : outputs) names.Add(output.label.name);
  absl::flat_hash_set<std::string_view> dropped;
  for (const std::string& typed : unused) {
    const std::vector<size_t> found = names.Match(typed);
    if (found.empty()) {
      return absl::InvalidArgumentError(
          Cat("--unused-output: '", typed, "' is not one of the outputs; ", names.Choices(typed)));
    }
    for (const size_t position : found) dropped.insert(outputs[position].label.name);
  }
  std::erase_if(outputs, [&](const NamedValue& output) { return dropped.contains(output.label.name); });
  return outputs.empty() ? absl::InvalidArgumentError("no output would be left") : absl::OkStatus();
}

absl::Status SelectOutputs(Rewriter& rewriter) {
  const Settings& settings = rewriter.settings();
  if (settings.outputs.empty() && settings.unused_outputs.empty()) return absl::OkStatus();
  Graph& graph = *rewriter.model().graph;
  ASSIGN_OR_RETURN(std::vector<NamedValue> outputs, FindValues(graph, "--outputs", settings.outputs));
  for (size_t i = 0; settings.outputs.empty() && i < graph.outputs.size(); ++i) {
    outputs.push_back({graph.outputs[i], graph.output_values()[i]});
  }
  RETURN_IF_ERROR(DropOutputs(settings.unused_outputs, outputs));
  graph.outputs.clear();
  graph.sink()->TruncateInputs(0);
  for (const auto& [label, value] : outputs) graph.AddOutput(label, value);
  return absl::OkStatus();
}

// The names of values and nodes, anywhere in the model, that --keep stands for.
absl::StatusOr<absl::flat_hash_set<std::string_view>> NamesToKeep(const Model& model,
                                                                  const std::vector<std::string>& keep) {
  absl::flat_hash_set<std::string_view> kept;
  if (keep.empty()) return kept;
  std::vector<std::string_view> all;
  for (Graph* root : model.RootGraphs()) {
    root->ForEachGraph([&](const Graph& graph) {
      ForEachOwnValue(graph, [&](const Value& value) { all.push_back(value.name); });
    });
    root->ForEachNode([&](const Node& node) { all.push_back(node.name); });
  }
  NameList names("name");
  for (const std::string_view name : all) names.Add(name);
  for (const std::string& typed : keep) {
    const std::vector<size_t> found = names.Match(typed);
    if (found.empty()) {
      return absl::InvalidArgumentError(
          Cat("--keep: the model has no value or node named '", typed, "'; ", names.Choices(typed)));
    }
    for (const size_t position : found) kept.insert(all[position]);
  }
  return kept;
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
  ASSIGN_OR_RETURN(const auto names, NamesToKeep(rewriter.model(), settings.keep));
  // Whether each has been found.
  absl::flat_hash_map<std::string_view, bool> ops;
  for (const std::string& op : settings.keep_ops) ops[op] = false;
  const auto claim = [&](std::string_view op) {
    if (!ops.contains(op)) return false;
    ops[op] = true;
    return true;
  };

  for (Graph* root : rewriter.model().RootGraphs()) {
    root->ForEachNode([&](Node& node) {
      if (names.contains(node.name)) Pin(node);
      if (claim(node.op->name)) Pin(node);
      if (claim(Cat(node.op->domain, "::", node.op->name))) Pin(node);
    });
    root->ForEachGraph([&](Graph& graph) {
      ForEachOwnValue(graph, [&](Value& value) {
        if (!names.contains(value.name)) return;
        value.pinned = true;
        if (value.producer != nullptr) Pin(*value.producer);
      });
    });
  }
  absl::flat_hash_map<const Function*, bool> holds_kept;
  PinCallsOfKept(*rewriter.model().graph, holds_kept);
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
