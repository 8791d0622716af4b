#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "proto/errors.h"
#include "proto/fields.h"
#include "proto/read/function_calls.h"
#include "proto/read/graph_reader.h"
#include "proto/read/source.h"
#include "proto/read/tensor_reader.h"

namespace onnxfold {
namespace {

constexpr int64_t kOldestIrVersion = 3;

struct ModelMessage {
  Pieces graph;
  std::vector<std::string_view> functions;
  bool has_training = false;
};

absl::Status AddOpset(Arena& arena, Scanner scanner, std::vector<Opset>& opsets) {
  Opset& opset = opsets.emplace_back();
  Joiner extra;
  for (WireField field; scanner.Next(field);) {
    if (field.tag == Delimited(fields::opset::kDomain)) {
      opset.domain = field.payload;
    } else if (field.tag == Varint(fields::opset::kVersion)) {
      opset.version = field.integer;
    } else {
      extra.Add(field.whole);
    }
  }
  opset.extra = extra.Finish(arena);
  return scanner.status();
}

absl::Status ScanModel(Scanner scanner, ModelMessage& message, Model& model) {
  namespace f = fields::model;
  Joiner extra;
  for (WireField field; scanner.Next(field);) {
    switch (field.tag) {
      case Varint(f::kIrVersion):
        model.ir_version = field.integer;
        break;
      case Delimited(f::kGraph):
        message.graph.push_back(field.payload);
        break;
      case Delimited(f::kOpset):
        RETURN_IF_ERROR(AddOpset(model.arena, Scanner(field.payload), model.opsets));
        break;
      case Delimited(f::kMetadata): {
        ASSIGN_OR_RETURN(model.metadata.emplace_back(), ReadEntry(model.arena, field.payload));
        break;
      }
      case Delimited(f::kFunction):
        message.functions.push_back(field.payload);
        break;
      case Delimited(f::kTraining):
        message.has_training = true;
        [[fallthrough]];
      default:
        extra.Add(field.whole);
    }
  }
  model.extra = extra.Finish(model.arena);
  return scanner.status();
}

absl::Status ScanFunction(Arena& arena, Scanner scanner, Function& function, BodyFields& body,
                          std::vector<std::string_view>& defaults) {
  namespace f = fields::function;
  Joiner extra;
  for (WireField field; scanner.Next(field);) {
    switch (field.tag) {
      case Delimited(f::kName):
        function.name = field.payload;
        break;
      case Delimited(f::kDomain):
        function.domain = field.payload;
        break;
      case Delimited(f::kOverload):
        function.overload = field.payload;
        break;
      case Delimited(f::kInput):
        body.input_names.push_back(field.payload);
        break;
      case Delimited(f::kOutput):
        body.output_names.push_back(field.payload);
        break;
      case Delimited(f::kNode):
        body.nodes.push_back(field.payload);
        break;
      case Delimited(f::kValueInfo):
        body.value_infos.push_back(field.payload);
        break;
      case Delimited(f::kAttributeName):
        function.attribute_names.push_back(field.payload);
        break;
      case Delimited(f::kAttributeDefault):
        defaults.push_back(field.payload);
        break;
      case Delimited(f::kOpset):
        RETURN_IF_ERROR(AddOpset(arena, Scanner(field.payload), function.opsets));
        break;
      default:
        extra.Add(field.whole);
    }
  }
  function.extra = extra.Finish(arena);
  return scanner.status();
}

absl::Status FillFunction(Source& source, std::string_view message, Function& function) {
  Model& model = source.model;
  BodyFields body;
  std::vector<std::string_view> default_messages;
  RETURN_IF_ERROR(ScanFunction(model.arena, Scanner(message), function, body, default_messages));
  std::vector<Attribute> defaults;
  std::vector<UnreadGraph> default_graphs;
  RETURN_IF_ERROR(ReadAttributes(source, default_messages, &function, defaults, default_graphs));
  function.attribute_defaults = model.arena.SaveArray<Attribute>(defaults);
  for (const UnreadGraph& unread : default_graphs) {
    RETURN_IF_ERROR(GraphReader(source, *unread.graph).ReadGraph(unread.message));
  }
  function.body = model.NewGraph(&function);
  return GraphReader(source, *function.body).ReadBody(body);
}

absl::Status AddFunctions(Source& source, const std::vector<std::string_view>& messages) {
  absl::flat_hash_set<std::tuple<std::string_view, std::string_view, std::string_view>> seen;
  for (const std::string_view message : messages) {
    ASSIGN_OR_RETURN(Function * function, ReadFunction(source, message));
    if (!seen.emplace(function->domain, function->name, function->overload).second) {
      return BadModel("the function '", function->name, "' of the domain '", function->domain,
                      "' is defined twice");
    }
    source.model.AddFunction(function);
  }
  return absl::OkStatus();
}

absl::Status CheckVersions(Model& model) {
  if (model.ir_version < kOldestIrVersion) {
    return BadModel("its IR version is ", model.ir_version, ", and the oldest supported is ",
                    kOldestIrVersion);
  }
  if (model.opsets.empty()) return BadModel("it imports no opset: it may be truncated");
  if (model.ir_version > kNewestIrVersion) {
    model.warnings.push_back(Cat("IR version ", model.ir_version, " is newer than ", kNewestIrVersion,
                                 ", the newest known: it is kept, with the fields that are not understood"));
  }
  if (const int64_t opset = model.graph->OpsetVersion(); opset > kNewestOpset) {
    model.warnings.push_back(Cat("opset ", opset, " is newer than ", kNewestOpset,
                                 ", the newest known: it is kept, and only what is certain is folded"));
  }
  return absl::OkStatus();
}

// Training graphs are written back unread. They update the main graph's initializers, and may read
// any of its values.
void PinForTraining(Model& model) {
  model.has_training_info = true;
  for (Value* initializer : model.graph->initializers) initializer->pinned = true;
  model.graph->ForEachNode([](Node& node) {
    node.pinned = true;
    for (Value* result : node.outputs()) {
      if (result != nullptr) result->pinned = true;
    }
  });
  model.warnings.emplace_back("the model has training information, so its nodes and initializers are kept");
}

}  // namespace

absl::StatusOr<Function*> ReadFunction(Source& source, std::string_view message) {
  auto* function = source.model.arena.New<Function>();
  const absl::Status status = FillFunction(source, message, *function);
  if (!status.ok()) return Within(Cat("function '", function->name, "'"), status);
  return function;
}

absl::Status ReadModel(Source& source) {
  Model& model = source.model;
  ModelMessage message;
  RETURN_IF_ERROR(ScanModel(Scanner(source.file->bytes()), message, model));
  if (message.graph.empty()) return BadModel("it has no graph: it is truncated, or is not an ONNX model");
  RETURN_IF_ERROR(CheckVersions(model));
  RETURN_IF_ERROR(AddFunctions(source, message.functions));
  RETURN_IF_ERROR(GraphReader(source, *model.graph).ReadGraph(message.graph));
  if (message.has_training) PinForTraining(model);
  return CheckFunctionCalls(model);
}

}  // namespace onnxfold
