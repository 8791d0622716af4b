#include "passes/interface/jobs.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "ir/status_macros.h"
#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/interface/cut.h"
#include "passes/interface/input_values.h"
#include "passes/interface/made_with.h"
#include "passes/interface/open_dims.h"
#include "passes/interface/rename.h"
#include "passes/interface/requirements.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {
namespace {

// For a run whose result is only looked at.
Settings WithoutJobs(Settings settings) {
  settings.inputs.clear();
  settings.outputs.clear();
  settings.unused_outputs.clear();
  settings.keep.clear();
  settings.dynamic_batch.clear();
  settings.avoid_ops.clear();
  settings.lower.clear();
  settings.opset = 0;
  settings.drop_unused_inputs = false;
  settings.explain = false;
  settings.journal = nullptr;
  return settings;
}

// Runtimes overlook an operand that is empty, so its kernel cannot call such a node invalid. But no caller
// pins a model for empty inputs alone.
bool JoinsUnlikeShapes(const Node& node) {
  if (!node.Is("Concat") || !node.checked) return false;
  const int rank = node.output()->fact.rank();
  const std::optional<int> joined = AxisIn(IntOf(node, "axis", 0), rank);
  std::vector<std::optional<int64_t>> sizes(static_cast<size_t>(rank));
  for (const Value* operand : node.inputs()) {
    if (operand == nullptr || operand->fact.rank() != rank || Resolve(Product(operand->fact.dims)) == 0)
      continue;
    for (int axis = 0; axis < rank; ++axis) {
      const Expr dim = Resolve(operand->fact.dims[axis]);
      if (axis == joined || !dim.is_constant()) continue;
      if (std::exchange(sizes[axis], dim.value()).value_or(dim.value()) != dim.value()) return true;
    }
  }
  return false;
}

// Those of a subgraph may never run.
std::vector<const Node*> InvalidLiveNodes(const Graph& graph) {
  std::vector<const Node*> nodes;
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
    if (node->invalid || JoinsUnlikeShapes(*node)) nodes.push_back(node);
  }
  return nodes;
}

std::string WhyInvalid(const Node& node, const RunLog& log) {
  const auto found = std::ranges::find(log.diagnostics, NameOf(node), &Diagnostic::node);
  if (found != log.diagnostics.end()) return ToString(*found);
  std::vector<std::string> operands;
  for (const Value* input : node.inputs())
    operands.push_back(input != nullptr ? ToString(input->fact) : "none");
  return Cat("the ", node.op->name, " node '", NameOf(node), "' cannot take ", ListOfNames(operands));
}

std::string PinningFlags(const Settings& settings) {
  std::string flags;
  for (const auto& [flag, list] : {std::pair("--input-shape", &settings.input_shapes),
                                   {"--overwrite-input-shape", &settings.overwrite_input_shapes},
                                   {"--dim", &settings.dims},
                                   {"--assume", &settings.assumptions},
                                   {"--input-value", &settings.input_values}}) {
    if (!list->empty()) flags += Cat(flags.empty() ? "" : " and ", flag);
  }
  return flags;
}

// A node that is invalid without the pins too is the model's own fault, and stays a warning.
absl::Status CheckPins(const Pipeline& pipeline, const Model& model, const Settings& settings,
                       const RunLog& log, Reload reload) {
  const std::string flags = PinningFlags(settings);
  const std::vector<const Node*> invalid =
      flags.empty() ? std::vector<const Node*>() : InvalidLiveNodes(*model.graph);
  if (invalid.empty()) return absl::OkStatus();
  Settings unpinned = WithoutJobs(settings);
  unpinned.input_shapes.clear();
  unpinned.overwrite_input_shapes.clear();
  unpinned.dims.clear();
  unpinned.assumptions.clear();
  unpinned.input_values.clear();
  ASSIGN_OR_RETURN(const LoadedModel plain, reload());
  ASSIGN_OR_RETURN(const RunLog plain_log, pipeline.Run(*plain.model, unpinned, plain.schemas.get()));
  absl::flat_hash_set<std::string_view> anyway;
  for (const Diagnostic& diagnostic : plain_log.diagnostics) anyway.insert(diagnostic.node);
  for (const Node* node : InvalidLiveNodes(*plain.model->graph)) anyway.insert(NameOf(*node));
  for (const Node* node : invalid) {
    if (anyway.contains(NameOf(*node))) continue;
    return absl::InvalidArgumentError(
        Cat("the model cannot run as ", flags, " would have it: ", WhyInvalid(*node, log)));
  }
  return absl::OkStatus();
}

// The front is simplified on a copy, so that nothing that it requires or proves binds the rest.
absl::Status CutAtInputs(const Pipeline& pipeline, Model& model, Settings& settings, Reload reload) {
  ASSIGN_OR_RETURN(const std::vector<NamedValue> cuts, FindValues(*model.graph, "--inputs", settings.inputs));
  settings.inputs.clear();
  for (const NamedValue& cut : cuts) settings.inputs.emplace_back(cut.label.name);
  const auto is_input = [](const NamedValue& cut) { return cut.value->role == ValueRole::kInput; };
  if (std::ranges::all_of(cuts, is_input)) return absl::OkStatus();
  Settings front_settings = WithoutJobs(settings);
  front_settings.outputs = settings.inputs;
  front_settings.before_cut = true;
  ASSIGN_OR_RETURN(const LoadedModel front, reload());
  ASSIGN_OR_RETURN(const RunLog log, pipeline.Run(*front.model, front_settings, front.schemas.get()));
  RETURN_IF_ERROR(CheckPins(pipeline, *front.model, settings, log, reload));
  return CutFront(model, cuts, *front.model->graph);
}

// Empty tensors excuse almost anything, so this asks a copy whose inputs are not empty.
absl::StatusOr<std::vector<std::string>> FindRequirements(const Pipeline& pipeline, const Model& model,
                                                          const Settings& settings, Reload reload) {
  Settings filled = WithoutJobs(settings);
  filled.before_cut = true;
  const std::vector<std::string> bounds = BoundsAgainstEmptiness(*model.graph);
  filled.dims.insert(filled.dims.end(), bounds.begin(), bounds.end());
  if (bounds.empty() || !settings.inputs.empty() || !settings.outputs.empty() ||
      !settings.unused_outputs.empty())
    return DimRequirements(model);
  ASSIGN_OR_RETURN(const LoadedModel copy, reload());
  RETURN_IF_ERROR(pipeline.Run(*copy.model, filled, copy.schemas.get()).status());
  return DimRequirements(*copy.model);
}

std::vector<RemovedInput> InputsWithValues(const Graph& graph, const Settings& settings) {
  absl::flat_hash_map<const Value*, std::string_view> values;
  const InputFinder finder(graph);
  for (const std::string& text : settings.input_values) {
    // The run reports a fault.
    const StatedValue stated = ParseInputValue(finder, text).value_or(StatedValue());
    for (const Value* input : stated.inputs) values[input] = stated.text;
  }
  std::vector<RemovedInput> inputs;
  for (const Value* input : graph.inputs) {
    if (input->role == ValueRole::kInput || values.contains(input))
      inputs.push_back({input, input->name, Cat(values[input])});
  }
  return inputs;
}

}  // namespace

absl::StatusOr<JobLog> RunJobs(const Pipeline& pipeline, Model& model, Settings settings, Schemas* schemas,
                               Reload reload) {
  JobLog log;
  Graph& graph = *model.graph;
  std::vector<std::string> warnings;
  if (settings.check) {
    ASSIGN_OR_RETURN(warnings, UndoJobs(model, settings));
  }
  if (!settings.inputs.empty()) RETURN_IF_ERROR(CutAtInputs(pipeline, model, settings, reload));
  if (!settings.inputs.empty() || !settings.input_values.empty() || settings.drop_unused_inputs) {
    log.removed_inputs = InputsWithValues(graph, settings);
  }
  settings.inline_functions |= !settings.dynamic_batch.empty();
  ASSIGN_OR_RETURN(log.run, pipeline.Run(model, settings, schemas));
  log.run.warnings.insert(log.run.warnings.end(), warnings.begin(), warnings.end());
  if (!log.removed_inputs.empty()) {
    const InputFinder left(graph);
    std::erase_if(log.removed_inputs, [&](const RemovedInput& entry) { return left.Has(entry.name); });
  }
  if (settings.strict && !log.run.diagnostics.empty()) return log;
  RETURN_IF_ERROR(CheckPins(pipeline, model, settings, log.run, reload));
  if (!settings.inputs.empty()) RETURN_IF_ERROR(CheckCutRanks(graph, settings.inputs));
  if (const absl::Status is_static = settings.require_static ? RequireStatic(graph) : absl::OkStatus();
      !is_static.ok()) {
    if (!settings.check) return is_static;
    log.unmet.emplace_back(is_static.message());
  }
  if (settings.inspect) {
    ASSIGN_OR_RETURN(log.requirements, FindRequirements(pipeline, model, settings, reload));
  }
  ASSIGN_OR_RETURN(log.original_names, RenamePorts(model, settings.rename));
  return log;
}

}  // namespace onnxfold
