#include "proto/write/model_writer.h"

#include <algorithm>

#include "proto/fields.h"
#include "proto/write/names.h"
#include "proto/write/node_notes.h"

namespace onnxfold {
namespace {

constexpr int64_t kFirstIrWithFreeInitializers = 4;
constexpr int64_t kFirstIrWithFunctionValueInfo = 10;
constexpr int64_t kFirstOpsetWithAnyConstant = 9;

void WriteOpsets(Encoder& out, uint32_t number, const std::vector<Opset>& opsets) {
  for (const Opset& opset : opsets) {
    out.Nest(number, [&] {
      out.String(fields::opset::kDomain, opset.domain);
      out.Int(fields::opset::kVersion, opset.version);
      out.Raw(opset.extra);
    });
  }
}

// The one operand of any rank that ONNX's shape inference reads.
bool IsOldOneHotIndex(const Value& value) {
  constexpr int64_t kUnreadSince = 11;
  return std::ranges::any_of(value.uses, [](const Use& use) {
    return use.index == 0 && use.node->Is("OneHot") && use.node->op->version < kUnreadSince;
  });
}

// Writes a main graph or a function, with its subgraphs.
class GraphWriter {
 public:
  GraphWriter(const Model& model, const Graph& root, Encoder& out, MessageWriter& messages)
      : model_(model), out_(out), messages_(messages), names_(root) {}

  void WriteGraph(const Graph& graph);
  void WriteFunction(const Function& function);

 private:
  bool NeedsConstantNode(const Value& value, const Graph& graph) const;
  void WriteConstantNode(const Value& value);
  void WriteAttributes(uint32_t number, std::span<const Attribute> attributes);
  void WriteNode(const Node& node, std::string_view name);
  void WriteNodes(uint32_t number, const Graph& graph);
  void WriteInitializers(const Graph& graph);
  void WriteInputs(const Graph& graph);
  void WriteValueInfo(uint32_t number, const Value* value);
  void WriteValueInfos(uint32_t number, const Graph& graph);

  const Model& model_;
  Encoder& out_;
  MessageWriter& messages_;
  ValueNames names_;
};

// A function has no initializers. Under IR version 3 an initializer must also be an input, which
// in a subgraph is the last resort, for the types that an old Constant does not have.
bool GraphWriter::NeedsConstantNode(const Value& value, const Graph& graph) const {
  if (!value.is_constant() || &graph == model_.graph) return false;
  if (graph.function != nullptr) return true;
  return model_.ir_version < kFirstIrWithFreeInitializers &&
         (graph.OpsetVersion() >= kFirstOpsetWithAnyConstant || IsFloat(value.fact.dtype));
}

void GraphWriter::WriteConstantNode(const Value& value) {
  out_.String(fields::node::kOutput, names_[&value]);
  out_.String(fields::node::kOp, "Constant");
  out_.Nest(fields::node::kAttribute, [&] {
    out_.String(fields::attribute::kName, "value");
    out_.Nest(fields::attribute::kTensor,
              [&] { messages_.WriteTensor({}, value.fact.constant, value.stored, IsOldOneHotIndex(value)); });
    out_.Int(fields::attribute::kType, static_cast<int64_t>(AttributeType::kTensor));
  });
}

void GraphWriter::WriteAttributes(uint32_t number, std::span<const Attribute> attributes) {
  for (const Attribute& attribute : attributes) {
    out_.Nest(number,
              [&] { messages_.WriteAttribute(attribute, [&](const Graph& graph) { WriteGraph(graph); }); });
  }
}

void GraphWriter::WriteNode(const Node& node, std::string_view name) {
  namespace f = fields::node;
  for (const Value* input : node.inputs()) out_.String(f::kInput, names_[input]);
  for (const Value* output : node.outputs()) out_.String(f::kOutput, names_[output]);
  out_.StringIfAny(f::kName, name);
  out_.String(f::kOp, node.op->name);
  WriteAttributes(f::kAttribute, node.attributes);
  out_.StringIfAny(f::kDomain, node.op->function != nullptr ? node.op->function->domain : node.op->domain);
  out_.StringIfAny(f::kOverload, node.op->overload);
  WriteNodeNotes(node, names_, out_);
}

void GraphWriter::WriteNodes(uint32_t number, const Graph& graph) {
  for (const Value* value : graph.initializers) {
    if (NeedsConstantNode(*value, graph)) out_.Nest(number, [&] { WriteConstantNode(*value); });
  }
  const NodeNames node_names(graph);
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
    out_.Nest(number, [&] { WriteNode(*node, node_names[node]); });
  }
}

void GraphWriter::WriteInitializers(const Graph& graph) {
  for (const Value* value : graph.initializers) {
    if (value->role == ValueRole::kSparse || NeedsConstantNode(*value, graph)) continue;
    const Tensor& tensor = value->is_constant() ? value->fact.constant : value->stored->tensor;
    out_.Nest(fields::graph::kInitializer,
              [&] { messages_.WriteTensor(names_[value], tensor, value->stored, IsOldOneHotIndex(*value)); });
  }
  for (const auto* values : {&graph.inputs, &graph.initializers}) {
    for (const Value* value : *values) {
      if (value->sparse == nullptr || value->is_constant()) continue;
      if (const StoredTensor& stored = value->sparse->values; !stored.tensor) {
        out_.Nest(fields::graph::kInitializer, [&] { messages_.WriteOpaqueTensor(names_[value], stored); });
      } else {
        out_.Nest(fields::graph::kSparseInitializer,
                  [&] { messages_.WriteSparseTensor(names_[value], *value->sparse); });
      }
    }
  }
}

void GraphWriter::WriteInputs(const Graph& graph) {
  for (const Value* input : graph.inputs) {
    out_.Nest(fields::graph::kInput, [&] { messages_.WriteValueInfo(names_[input], input->declared); });
  }
  if (model_.ir_version >= kFirstIrWithFreeInitializers) return;
  for (const Value* value : graph.initializers) {
    if (!value->is_constant() || NeedsConstantNode(*value, graph)) continue;
    std::vector<DeclaredDim> dims;
    for (const int64_t dim : value->fact.constant.dims()) dims.push_back({DeclaredDim::kNumber, dim});
    const DeclaredType type = {.kind = ValueKind::kTensor,
                               .dtype = value->fact.constant.dtype(),
                               .ranked = true,
                               .dims = dims,
                               .extra = value->declared != nullptr ? value->declared->extra : ""};
    out_.Nest(fields::graph::kInput, [&] { messages_.WriteValueInfo(names_[value], &type); });
  }
}

void GraphWriter::WriteValueInfo(uint32_t number, const Value* value) {
  if (value == nullptr || value->declared == nullptr) return;
  if (!IsWritable(*value->declared) && value->declared->extra.empty()) return;
  out_.Nest(number, [&] { messages_.WriteValueInfo(names_[value], value->declared); });
}

// A graph's outputs have entries of their own, and a tensor already states its type.
void GraphWriter::WriteValueInfos(uint32_t number, const Graph& graph) {
  const bool lists_outputs = number == fields::graph::kValueInfo;
  for (const Value* value : graph.initializers) {
    const bool annotated = value->declared != nullptr && !value->declared->extra.empty();
    if (value->is_constant() && annotated && model_.ir_version >= kFirstIrWithFreeInitializers) {
      WriteValueInfo(number, value);
    }
  }
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
    for (const Value* result : node->outputs()) {
      if (result == nullptr || result->declared == nullptr) continue;
      const auto is_output = [&](const Use& use) { return use.node == graph.sink(); };
      if (!lists_outputs || std::ranges::none_of(result->uses, is_output)) WriteValueInfo(number, result);
    }
  }
}

void GraphWriter::WriteGraph(const Graph& graph) {
  namespace f = fields::graph;
  WriteNodes(f::kNode, graph);
  out_.StringIfAny(f::kName, graph.name);
  WriteInitializers(graph);
  WriteInputs(graph);
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string_view name = names_[graph.output_values()[i]];
    out_.Nest(f::kOutput, [&] { messages_.WriteValueInfo(name, graph.outputs[i].declared); });
  }
  WriteValueInfos(f::kValueInfo, graph);
  out_.Raw(graph.extra);
}

void GraphWriter::WriteFunction(const Function& function) {
  namespace f = fields::function;
  const Graph& body = *function.body;
  out_.String(f::kName, function.name);
  for (const Value* input : body.inputs) out_.String(f::kInput, names_[input]);
  for (const Value* output : body.output_values()) out_.String(f::kOutput, names_[output]);
  for (const std::string_view name : function.attribute_names) out_.String(f::kAttributeName, name);
  WriteNodes(f::kNode, body);
  WriteOpsets(out_, f::kOpset, function.opsets);
  out_.String(f::kDomain, function.domain);
  WriteAttributes(f::kAttributeDefault, function.attribute_defaults);
  if (model_.ir_version >= kFirstIrWithFunctionValueInfo) {
    for (const Value* input : body.inputs) WriteValueInfo(f::kValueInfo, input);
    WriteValueInfos(f::kValueInfo, body);
  }
  out_.StringIfAny(f::kOverload, function.overload);
  out_.Raw(function.extra);
}

}  // namespace

Encoded EncodeModel(const Model& model, const Placement& placement) {
  namespace f = fields::model;
  Encoder out;
  MessageWriter messages(out, placement);
  out.Int(f::kIrVersion, model.ir_version);
  out.Raw(model.extra);
  out.Nest(f::kGraph, [&] { GraphWriter(model, *model.graph, out, messages).WriteGraph(*model.graph); });
  // The opsets come last, so that a file that is cut off between two fields is not taken for whole.
  for (const MetadataEntry& entry : model.metadata) {
    out.Nest(f::kMetadata, [&] {
      messages.WriteEntry(entry.key, entry.value);
      out.Raw(entry.extra);
    });
  }
  for (const Function* function : model.functions) {
    out.Nest(f::kFunction,
             [&] { GraphWriter(model, *function->body, out, messages).WriteFunction(*function); });
  }
  WriteOpsets(out, f::kOpset, model.opsets);
  return std::move(out).Finish();
}

}  // namespace onnxfold
