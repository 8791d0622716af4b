// --input-shape states a fact about a model. This changes the model: one input gets another declaration.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/status_macros.h"
#include "ir/text.h"
#include "passes/declarations/declarations.h"
#include "passes/edit/rewriter.h"
#include "passes/interface/input_dims.h"
#include "passes/interface/input_shapes.h"
#include "passes/interface/made_with.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {
namespace {

// What the file says of its other values, and no longer holds.
struct Outdated {
  bool all_sizes = false;
  absl::flat_hash_set<std::string_view> names;
};

absl::Status Overwrite(Rewriter& rewriter, const StatedShape& shape, Outdated& outdated) {
  Value* input = shape.input;
  const std::vector<std::string_view>& entries = shape.entries;
  std::vector<DeclaredDim> dims(input->declared->dims.begin(), input->declared->dims.end());
  if (input->declared->ranked && entries.size() != dims.size()) {
    return absl::InvalidArgumentError(Cat("'", input->name, "' has ", dims.size(), " dims"));
  }
  dims.resize(entries.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    DeclaredDim& dim = dims[axis];
    const bool was_fixed = IsFixedDim(dim);
    const int64_t size = ParseDimSize(entries[axis]).value_or(-1);
    if (entries[axis] == "-1") {
      // That is how onnxsim takes it.
      if (was_fixed)
        rewriter.log().warnings.push_back(
            Cat("-1 keeps axis ", axis, " of '", input->name, "' at ", dim.number, "; ? makes it dynamic"));
    } else if (entries[axis] == "?") {
      outdated.all_sizes |= was_fixed;
      if (was_fixed) dim = {.extra = dim.extra};
    } else if (size < 0) {
      return absl::InvalidArgumentError(
          Cat("'", entries[axis], "' is not a size, 0 to keep the dim, or ? to make it dynamic"));
    } else if (size > 0) {
      outdated.all_sizes |= was_fixed && dim.number != size;
      if (dim.form == DeclaredDim::kName) outdated.names.insert(dim.name);
      dim = {.form = DeclaredDim::kNumber, .number = size, .extra = dim.extra};
    }
  }
  input->declared = WithDeclaredDims(rewriter.model(), *input->declared, dims);
  return absl::OkStatus();
}

void Forget(Model& model, const Outdated& outdated) {
  // A name that no input has any more stands for nothing, so it may stay.
  absl::flat_hash_set<std::string_view> ambiguous;
  for (const Value* input : model.graph->inputs) {
    if (input->declared == nullptr) continue;
    for (const DeclaredDim& dim : input->declared->dims) {
      if (outdated.names.contains(dim.name)) ambiguous.insert(dim.name);
    }
  }
  if (!outdated.all_sizes && ambiguous.empty()) return;
  const auto forget = [&](const DeclaredType*& type) {
    if (type == nullptr || type->kind != ValueKind::kTensor || !type->ranked) return;
    std::vector<DeclaredDim> dims;
    for (const DeclaredDim& dim : type->dims) {
      dims.push_back(outdated.all_sizes || ambiguous.contains(dim.name) ? DeclaredDim{.extra = dim.extra}
                                                                        : dim);
    }
    type = WithDeclaredDims(model, *type, dims);
  };
  model.graph->ForEachGraph([&](Graph& graph) {
    for (GraphOutput& output : graph.outputs) forget(output.declared);
    if (&graph == model.graph) return;
    for (Value* input : graph.inputs) forget(input->declared);
  });
  model.graph->ForEachNode([&](const Node& node) {
    for (Value* output : node.outputs()) {
      if (output == nullptr || output->declared == nullptr) continue;
      if (output->declared->kind != ValueKind::kTensor) output->declared = nullptr;
      forget(output->declared);
    }
  });
}

}  // namespace

absl::Status OverwriteInputShapes(Rewriter& rewriter) {
  const Settings& settings = rewriter.settings();
  if (settings.overwrite_input_shapes.empty()) return absl::OkStatus();
  const InputFinder inputs(*rewriter.model().graph);
  Outdated outdated;
  for (const std::string& text : settings.overwrite_input_shapes) {
    absl::StatusOr<std::vector<StatedShape>> shapes = ParseInputShapes(inputs, text);
    if (absl::IsNotFound(shapes.status()) && InputsMayBeGone(settings)) continue;
    RETURN_IF_ERROR(AboutFlag("--overwrite-input-shape", text, shapes.status()));
    if (WasBatched(rewriter.model(), settings)) LeaveFirstAxesOpen(*shapes);
    for (const StatedShape& shape : *shapes) {
      RETURN_IF_ERROR(AboutFlag("--overwrite-input-shape", text, Overwrite(rewriter, shape, outdated)));
    }
  }
  Forget(rewriter.model(), outdated);
  return absl::OkStatus();
}

}  // namespace onnxfold
