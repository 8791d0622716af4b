#include <algorithm>
#include <array>
#include <exception>
#include <string>

#include "absl/strings/numbers.h"
#include "onnx/inliner/inliner.h"
#include "onnx/version_converter/convert.h"
#include "proto/errors.h"
#include "proto/library/call_context.h"
#include "proto/model_io.h"
#include "proto/read/source.h"
#include "proto/write/model_writer.h"
#include "proto/write/streamer.h"

namespace onnxfold {
namespace {

using ONNX_NAMESPACE::ModelProto;

// Adapters read small operands, such as axes. Larger tensors wait outside, under their index.
constexpr int64_t kLargestShownBytes = 4096;

// The IR version that ONNX released the opset with.
int64_t IrVersionFor(int64_t opset) {
  static constexpr std::array<int64_t, 11> kFirstOpsetsFromIr4 = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};
  return 3 + std::ranges::count_if(kFirstOpsetsFromIr4, [&](int64_t first) { return first <= opset; });
}

// The converter does not enter functions, so they can stay only if none of their ops changes.
bool FunctionsMeanTheSame(const Model& model, int64_t version) {
  bool same = true;
  for (const Function* function : model.functions) {
    function->body->ForEachNode([&](const Node& node) {
      OpType moved = *node.op;
      moved.version = version;
      if (moved.domain.empty() && FindSchema(*node.op) != FindSchema(moved)) same = false;
    });
  }
  return same;
}

template <typename Message>
void SetOwnOpset(Message& message, int64_t version) {
  auto& imports = *message.mutable_opset_import();
  const auto is_own = [](const auto& opset) { return opset.domain().empty() || opset.domain() == "ai.onnx"; };
  imports.erase(std::remove_if(imports.begin(), imports.end(), is_own), imports.end());
  imports.Add()->set_version(version);
  std::rotate(imports.pointer_begin(), imports.pointer_end() - 1, imports.pointer_end());
}

absl::StatusOr<ModelProto> RunConverter(const ModelProto& model, int64_t version) try {
  return ONNX_NAMESPACE::version_conversion::ConvertVersion(model, static_cast<int>(version));
} catch (const std::exception& error) {
  // An assertion's text starts with a place in ONNX's source.
  constexpr std::string_view kEndOfPlace = "` failed: ";
  const std::string_view text = error.what();
  const size_t end = text.find(kEndOfPlace);
  return BadModel(end == std::string_view::npos ? text : text.substr(end + kEndOfPlace.size()));
}

// Not all of the converter's errors name the op, so this bisects for the first node that fails.
absl::Status BlameNode(const ModelProto& model, int64_t version, absl::Status error) {
  const auto convert_first = [&](int count) {
    ModelProto part = model;
    part.mutable_graph()->mutable_node()->DeleteSubrange(count, model.graph().node_size() - count);
    part.mutable_graph()->clear_output();
    part.mutable_graph()->clear_value_info();
    return RunConverter(part, version).status();
  };
  int passing = 0;
  int failing = model.graph().node_size();
  if (!convert_first(passing).ok() || convert_first(failing).ok()) return error;
  while (failing - passing > 1) {
    const int middle = passing + (failing - passing) / 2;
    const absl::Status status = convert_first(middle);
    (status.ok() ? passing : failing) = middle;
    if (!status.ok()) error = status;
  }
  const auto& node = model.graph().node(passing);
  const bool unnamed = node.name().empty() && node.output_size() > 0;
  return Within(Cat(node.op_type(), " node '", unnamed ? node.output(0) : node.name(), "'"), error);
}

absl::StatusOr<std::string> ConvertEncoded(const Model& old, const std::string& bytes, int64_t version) try {
  ModelProto before;
  if (!before.ParseFromString(bytes)) return BadModel("protobuf cannot parse the model");
  SetOwnOpset(before, old.graph->OpsetVersion());
  if (!FunctionsMeanTheSame(old, version)) ONNX_NAMESPACE::inliner::InlineLocalFunctions(before, true);
  ModelProto functions;
  functions.mutable_functions()->Swap(before.mutable_functions());
  absl::StatusOr<ModelProto> after = RunConverter(before, version);
  if (!after.ok()) return BlameNode(before, version, after.status());
  for (auto& function : *functions.mutable_functions()) SetOwnOpset(function, version);
  after->mutable_functions()->Swap(functions.mutable_functions());
  return after->SerializeAsString();
} catch (const std::exception& error) {
  return BadModel(error.what());
}

// The converter drops the fields that it does not know, and writes its own guesses into the outputs' types.
void RestoreAnnotations(const Model& old, Model& result) {
  result.extra = old.extra;
  result.metadata = old.metadata;
  result.graph->extra = old.graph->extra;
  absl::flat_hash_map<std::string_view, const Value*> by_name;
  for (const auto* values : {&old.graph->inputs, &old.graph->initializers}) {
    for (const Value* value : *values) by_name[value->name] = value;
  }
  for (const Node* node = old.graph->first(); !node->is_sink(); node = node->next()) {
    for (const Value* value : node->outputs()) {
      if (value != nullptr) by_name[value->name] = value;
    }
  }
  const auto restore = [&](Value* value) {
    const auto found = value == nullptr ? by_name.end() : by_name.find(value->name);
    if (found == by_name.end() || found->second->role != value->role) return;
    const Value& was = *found->second;
    value->pinned = was.pinned;
    value->declared = was.declared;
    if (was.stored != nullptr && value->stored != nullptr) {
      value->stored =
          result.arena.New<StoredTensor>(StoredTensor{value->stored->tensor, value->name, was.stored->extra});
    }
    if (was.producer != nullptr) value->producer->extra = was.producer->extra;
  };
  std::ranges::for_each(result.graph->inputs, restore);
  std::ranges::for_each(result.graph->initializers, restore);
  for (Node* node = result.graph->first(); !node->is_sink(); node = node->next()) {
    std::ranges::for_each(node->outputs(), restore);
  }
  if (result.graph->outputs.size() == old.graph->outputs.size()) result.graph->outputs = old.graph->outputs;
}

absl::Status Convert(const Model& old, int64_t version, Model& result) {
  // Only training information pins nodes this early.
  if (old.graph->first()->pinned) return BadModel("the converter does not handle training information");
  std::vector<Tensor> held;
  const Placement hold = [&](const Tensor& tensor) -> std::optional<ExternalPlace> {
    if (tensor.file_bytes() <= kLargestShownBytes) return std::nullopt;
    held.push_back(tensor);
    return ExternalPlace{Cat("#", held.size() - 1)};
  };
  const auto take_back = [&](const ExternalEntries& entries, DType type,
                             std::span<const int64_t> dims) -> absl::StatusOr<Tensor> {
    size_t index = 0;
    if (!entries.location.starts_with('#') ||
        !absl::SimpleAtoi(std::string(entries.location.substr(1)), &index) || index >= held.size() ||
        held[index].dtype() != type || !std::ranges::equal(held[index].dims(), dims)) {
      return BadModel("the converter changed it without reading it");
    }
    return held[index];
  };
  ASSIGN_OR_RETURN(const std::string before, Flatten(EncodeModel(old, hold)));
  ASSIGN_OR_RETURN(std::string after, ConvertEncoded(old, before, version));
  Source source = {result, MappedFile::Borrow(*result.arena.New<std::string>(std::move(after))), take_back};
  RETURN_IF_ERROR(ReadModel(source));
  RestoreAnnotations(old, result);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> ConvertOpset(std::unique_ptr<Model> model, int64_t version) {
  const int64_t current = model->graph->OpsetVersion();
  if (current == version) return model;
  const std::string task = Cat("cannot convert from opset ", current, " to ", version);
  if (version < 1 || version > kNewestOpset || current < 1 || current > kNewestOpset) {
    return BadModel(task, ": the converter knows opsets 1 to ", kNewestOpset);
  }
  model->ir_version = std::max(model->ir_version, IrVersionFor(version));
  auto result = std::make_unique<Model>();
  if (const absl::Status status = Convert(*model, version, *result); !status.ok())
    return Within(task, status);
  result->files = model->files;
  result->had_external_data = model->had_external_data;
  result->constant_nodes = model->constant_nodes;
  result->warnings = model->warnings;
  // The held tensors and the restored fields may lie in its arena.
  result->arena.New<std::unique_ptr<Model>>(std::move(model));
  return result;
}

}  // namespace onnxfold
