#include "passes/interface/made_with.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "ir/status_macros.h"
#include "ir/text.h"
#include "passes/interface/rename.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {
namespace {

std::vector<std::string_view> EarlierAssumptions(const Model& model) {
  const auto entry = std::ranges::find(model.metadata, "onnxfold.assumptions", &MetadataEntry::key);
  return entry != model.metadata.end() ? SplitAt(entry->value, ';') : std::vector<std::string_view>();
}

std::vector<std::string_view> AssumptionsLike(const Model& model, std::string_view pattern) {
  const std::vector<std::string_view> all = EarlierAssumptions(model);
  NameList list("assumption");
  for (const std::string_view assumption : all) list.Add(assumption);
  std::vector<std::string_view> found;
  for (const size_t position : list.Match(pattern)) found.push_back(all[position]);
  return found;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> UndoJobs(Model& model, Settings& settings) {
  RETURN_IF_ERROR(RenamePorts(model, ReversedRenames(*model.graph, settings.rename)).status());
  const Graph& graph = *model.graph;
  std::vector<std::string> warnings;
  // A node's name may have gone with the cut, or with a fusion.
  const auto is_gone = [&](std::string_view flag, const std::string& name) {
    const absl::Status status = FindValues(graph, flag, {name}).status();
    if (!status.ok()) warnings.emplace_back(status.message());
    return !status.ok();
  };
  if (std::ranges::any_of(settings.outputs, std::bind_front(is_gone, "--outputs"))) settings.outputs.clear();
  NameList outputs("output");
  for (const GraphOutput& output : graph.outputs) outputs.Add(output.name);
  std::erase_if(settings.unused_outputs,
                [&](const std::string& name) { return outputs.Match(name).empty(); });

  const InputFinder inputs(graph);
  for (const std::string& name : std::exchange(settings.inputs, {})) {
    if (const auto found = inputs.Find(name); found.ok()) {
      for (const Value* input : *found) settings.inputs.emplace_back(input->name);
    } else if (is_gone("--inputs", name)) {
      settings.drop_unused_inputs = true;
    } else {
      settings.inputs.push_back(name);
    }
  }
  return warnings;
}

bool InputsMayBeGone(const Settings& settings) {
  const bool removes_inputs =
      !settings.inputs.empty() || !settings.input_values.empty() || settings.drop_unused_inputs;
  return settings.before_cut || (settings.check && removes_inputs);
}

bool WasAssumed(const Model& model, std::string_view condition) {
  return !AssumptionsLike(model, Trimmed(condition)).empty();
}

std::string BoundAsCondition(std::string_view name, Interval sizes) {
  if (sizes.lo == sizes.hi) return Cat(name, " == ", sizes.lo);
  return sizes.hi == kInt64Max ? Cat(name, " >= ", sizes.lo) : Cat(sizes.lo, " <= ", name, " <= ", sizes.hi);
}

absl::Status CheckPinnedEarlier(const Model& model, std::string_view name, Interval sizes,
                                absl::Status not_found) {
  if (WasAssumed(model, BoundAsCondition(name, sizes))) return absl::OkStatus();
  for (const std::string_view pin : AssumptionsLike(model, Cat(name, " == *"))) {
    const absl::StatusOr<int64_t> size = ParseDimSize(pin.substr(pin.rfind(' ') + 1));
    if (!size.ok()) continue;
    return Interval{*size, *size}.Within(sizes)
               ? absl::OkStatus()
               : absl::FailedPreconditionError(Cat("the model was made with ", pin));
  }
  return not_found;
}

bool WasBatched(const Model& model, const Settings& settings) {
  return settings.check && !settings.dynamic_batch.empty() &&
         WasAssumed(model, BoundAsCondition(settings.dynamic_batch, {1, kInt64Max}));
}

void LeaveFirstAxesOpen(std::vector<StatedShape>& shapes) {
  for (StatedShape& shape : shapes) {
    if (!shape.entries.empty()) shape.entries[0] = "?";
  }
}

}  // namespace onnxfold
