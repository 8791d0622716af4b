// --input-shape states a fact about a model. This changes the model: one input gets another declaration.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "ir/status_macros.h"
#include "ir/text.h"
#include "passes/declarations/declarations.h"
#include "passes/edit/rewriter.h"
#include "passes/interface/input_dims.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {
namespace {

const DeclaredType* WithDims(Model& model, const DeclaredType& old, std::span<const DeclaredDim> dims) {
  auto* type = model.arena.New<DeclaredType>(old);
  type->ranked = true;
  type->dims = model.arena.SaveArray<DeclaredDim>(dims);
  type->encoded = {};
  return type;
}

absl::StatusOr<Value*> InputToOverwrite(const Graph& graph, const std::string& text) {
  const size_t colon = text.rfind(':');
  std::vector<Value*> fed = graph.inputs;
  std::erase_if(fed, [](const Value* input) { return input->role != ValueRole::kInput; });
  if (colon == std::string::npos && fed.size() == 1) return fed[0];
  std::vector<std::string> names;
  for (Value* input : fed) {
    if (colon != std::string::npos && input->name == text.substr(0, colon)) return input;
    names.emplace_back(input->name);
  }
  return absl::InvalidArgumentError(Cat("expected NAME:DIMS, for one of the inputs: ", ListOfNames(names)));
}

// What the file says of its other values, and no longer holds.
struct Outdated {
  bool all_sizes = false;
  absl::flat_hash_set<std::string_view> names;
};

absl::Status Overwrite(Model& model, const std::string& text, Outdated& outdated) {
  ASSIGN_OR_RETURN(Value* const input, InputToOverwrite(*model.graph, text));
  if (input->declared == nullptr || input->declared->kind != ValueKind::kTensor) {
    return absl::InvalidArgumentError(Cat("'", input->name, "' is not a tensor"));
  }
  const std::string list = text.substr(text.rfind(':') + 1);
  std::vector<std::string> entries;
  if (!list.empty()) entries = absl::StrSplit(list, absl::ByAnyChar(",x"));
  std::vector<DeclaredDim> dims(input->declared->dims.begin(), input->declared->dims.end());
  if (input->declared->ranked && entries.size() != dims.size()) {
    return absl::InvalidArgumentError(Cat("'", input->name, "' has ", dims.size(), " dims"));
  }
  dims.resize(entries.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    DeclaredDim& dim = dims[axis];
    const bool was_fixed = dim.form == DeclaredDim::kNumber && dim.number >= 0;
    int64_t size = 0;
    if (absl::StripAsciiWhitespace(entries[axis]) == "?") {
      outdated.all_sizes |= was_fixed;
      if (was_fixed) dim = {.extra = dim.extra};
    } else if (!absl::SimpleAtoi(entries[axis], &size) || size < -1) {
      return absl::InvalidArgumentError(
          Cat("'", entries[axis], "' is not a size, 0 to keep the dim, or ? to make it dynamic"));
    } else if (size > 0) {
      outdated.all_sizes |= was_fixed && dim.number != size;
      if (dim.form == DeclaredDim::kName) outdated.names.insert(dim.name);
      dim = {.form = DeclaredDim::kNumber, .number = size, .extra = dim.extra};
    }
  }
  input->declared = WithDims(model, *input->declared, dims);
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
    type = WithDims(model, *type, dims);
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
  if (rewriter.settings().overwrite_input_shapes.empty()) return absl::OkStatus();
  Outdated outdated;
  for (const std::string& text : rewriter.settings().overwrite_input_shapes) {
    if (const absl::Status status = Overwrite(rewriter.model(), text, outdated); !status.ok()) {
      return absl::InvalidArgumentError(Cat("--overwrite-input-shape '", text, "': ", status.message()));
    }
  }
  Forget(rewriter.model(), outdated);
  return absl::OkStatus();
}

}  // namespace onnxfold
