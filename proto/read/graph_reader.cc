#include "proto/read/graph_reader.h"

#include <algorithm>

#include "proto/errors.h"
#include "proto/fields.h"
#include "proto/limits.h"
#include "proto/read/attribute_types.h"
#include "proto/read/tensor_reader.h"
#include "proto/read/type_reader.h"

namespace onnxfold {
namespace {

struct GraphMessage {
  std::vector<std::string_view> nodes, initializers, sparse_initializers;
  std::vector<std::string_view> inputs, outputs, value_infos, annotations;
};

struct NodeMessage {
  std::string_view name, op, domain, overload;
  absl::InlinedVector<std::string_view, 4> outputs;
  absl::InlinedVector<std::string_view, 8> attributes;
  Joiner extra;
};

absl::Status ScanGraph(Source& source, Scanner scanner, GraphMessage& message, Graph& graph) {
  namespace f = fields::graph;
  Joiner extra;
  for (WireField field; scanner.Next(field);) {
    switch (field.tag) {
      case Delimited(f::kNode):
        message.nodes.push_back(field.payload);
        break;
      case Delimited(f::kName):
        graph.name = field.payload;
        break;
      case Delimited(f::kInitializer):
        message.initializers.push_back(field.payload);
        break;
      case Delimited(f::kSparseInitializer):
        message.sparse_initializers.push_back(field.payload);
        break;
      case Delimited(f::kInput):
        message.inputs.push_back(field.payload);
        break;
      case Delimited(f::kOutput):
        message.outputs.push_back(field.payload);
        break;
      case Delimited(f::kValueInfo):
        message.value_infos.push_back(field.payload);
        break;
      case Delimited(f::kAnnotation):
        message.annotations.push_back(field.payload);
        [[fallthrough]];
      default:
        extra.Add(field.whole);
    }
    source.SteppedOver(field.whole.size());
  }
  graph.extra = extra.Finish(source.model.arena);
  return scanner.status();
}

absl::Status ScanNode(Scanner scanner, NodeMessage& message, std::vector<std::string_view>& inputs) {
  namespace f = fields::node;
  for (WireField field; scanner.Next(field);) {
    switch (field.tag) {
      case Delimited(f::kInput):
        inputs.push_back(field.payload);
        break;
      case Delimited(f::kOutput):
        message.outputs.push_back(field.payload);
        break;
      case Delimited(f::kName):
        message.name = field.payload;
        break;
      case Delimited(f::kOp):
        message.op = field.payload;
        break;
      case Delimited(f::kAttribute):
        message.attributes.push_back(field.payload);
        break;
      case Delimited(f::kDomain):
        message.domain = field.payload;
        break;
      case Delimited(f::kOverload):
        message.overload = field.payload;
        break;
      default:
        message.extra.Add(field.whole);
    }
  }
  return scanner.status();
}

std::string LabelOf(const NodeMessage& node) {
  return Cat(node.op, " node '", node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name,
             "'");
}

}  // namespace

absl::Status GraphReader::Define(Value* value, uint32_t producer) {
  if (value->name.empty()) return BadModel("an input or an initializer has no name");
  if (names_.try_emplace(value->name, Definition{value, producer}).second) return absl::OkStatus();
  return BadModel("the value '", value->name, "' is defined twice");
}

Value* GraphReader::Find(std::string_view name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? nullptr : found->second.value;
}

Value* GraphReader::Resolve(std::string_view name) {
  for (GraphReader* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = scope->names_.find(name);
    if (found == scope->names_.end()) continue;
    if (found->second.producer != kNoProducer) scope->producers_.push_back(found->second.producer);
    return found->second.value;
  }
  return nullptr;
}

absl::Status GraphReader::AddInput(std::string_view name, const DeclaredType* declared) {
  Value* value = source_.model.NewValue(&graph_, name);
  value->role = ValueRole::kInput;
  value->declared = declared;
  graph_.inputs.push_back(value);
  return Define(value);
}

absl::Status GraphReader::AddOutput(std::string_view name, const DeclaredType* declared) {
  Value* value = Resolve(name);
  if (value == nullptr) return BadModel("the output '", name, "' is not defined by any node or input");
  if (declared != nullptr && value->graph == &graph_ && value->role == ValueRole::kResult &&
      (value->declared == nullptr || declared->ranked)) {
    value->declared = declared;
  }
  graph_.AddOutput({name, declared}, value);
  return absl::OkStatus();
}

absl::Status GraphReader::AddInitializer(std::string_view message) {
  Model& model = source_.model;
  // To the passes it is what a sparse one is: a value that they cannot read.
  if (const std::optional<StoredTensor> opaque = ReadOpaqueTensor(source_, message)) {
    return AddUnreadable(model.arena.New<SparseTensor>(SparseTensor{.values = *opaque}));
  }
  auto* stored = model.arena.New<StoredTensor>();
  RETURN_IF_ERROR(ReadTensor(source_, Scanner(message), *stored));
  Value* value = Find(stored->name);
  if (value == nullptr || value->role != ValueRole::kInput || value->sparse != nullptr) {
    value = model.NewConstant(&graph_, stored->name, stored->tensor);
    value->stored = stored;
    return Define(value);
  }
  value->stored = stored;
  value->role = ValueRole::kDefaulted;
  graph_.initializers.push_back(value);
  // Before IR version 4, every initializer has to be listed as an input, and is a constant all the same.
  if (model.ir_version < 4 && &graph_ == model.graph) {
    value->role = ValueRole::kConstant;
    value->fact = Fact::OfConstant(stored->tensor);
  }
  return absl::OkStatus();
}

absl::Status GraphReader::AddSparseInitializer(std::string_view message) {
  auto* sparse = source_.model.arena.New<SparseTensor>();
  RETURN_IF_ERROR(ReadSparseTensor(source_, Scanner(message), *sparse));
  return AddUnreadable(sparse);
}

absl::Status GraphReader::AddUnreadable(const SparseTensor* sparse) {
  Value* value = Find(sparse->values.name);
  // With a sparse default, an input is a plain input to everything but the writer.
  if (value == nullptr || value->role != ValueRole::kInput || value->sparse != nullptr) {
    value = source_.model.NewValue(&graph_, sparse->values.name);
    value->role = ValueRole::kSparse;
    graph_.initializers.push_back(value);
    RETURN_IF_ERROR(Define(value));
  }
  value->sparse = sparse;
  return absl::OkStatus();
}

absl::Status GraphReader::AddNode(std::string_view message) {
  Model& model = source_.model;
  NodeMessage read;
  const size_t first_input = input_names_.size();
  RETURN_IF_ERROR(ScanNode(Scanner(message), read, input_names_));
  if (read.op.empty()) return BadModel("the", LabelOf(read), " has no op type");
  const absl::Status status =
      ReadAttributes(source_, read.attributes, graph_.function, attributes_, subgraphs_);
  if (!status.ok()) return Within(LabelOf(read), status);
  const OpType* op = model.Op(graph_, read.op, read.domain, read.overload);

  if (op->name == "Constant" && op->domain.empty() && attributes_.size() == 1 && read.outputs.size() == 1 &&
      !read.outputs[0].empty() && input_names_.size() == first_input) {
    if (Tensor tensor = ConstantValue(attributes_[0])) {
      // Or each use of the name would bring back pages of the weight.
      const std::string_view name =
          tensor.range() != nullptr ? model.arena.Save(read.outputs[0]) : read.outputs[0];
      Value* value = model.NewConstant(&graph_, name, std::move(tensor));
      if (!attributes_[0].tensors.empty()) value->stored = attributes_[0].tensors[0];
      ++model.constant_nodes;
      return Define(value);
    }
  }
  Node* node = model.NewNode(op);
  node->name = read.name;
  node->attributes = model.arena.SaveArray<Attribute>(attributes_);
  node->extra = read.extra.Finish(model.arena);
  for (size_t i = 0; i < read.outputs.size(); ++i) {
    Value* value = read.outputs[i].empty() ? nullptr : model.NewValue(&graph_, read.outputs[i]);
    node->SetOutput(i, value);
    if (value != nullptr) RETURN_IF_ERROR(Define(value, nodes_.size()));
  }
  nodes_.push_back({node, input_names_.size(), subgraphs_.size()});
  return CheckAttributeTypes(*node);
}

absl::Status GraphReader::ConnectNodes() {
  size_t input = 0;
  size_t subgraph = 0;
  for (Unplaced& unplaced : nodes_) {
    for (size_t i = 0; input < unplaced.inputs_end; ++i, ++input) {
      const std::string_view name = input_names_[input];
      Value* value = name.empty() ? nullptr : Resolve(name);
      if (value == nullptr && !name.empty()) {
        return BadModel(NodeLabel(*unplaced.node), " reads '", name,
                        "', which no node, input or initializer defines");
      }
      unplaced.node->SetInput(i, value);
    }
    for (; subgraph < unplaced.subgraphs_end; ++subgraph) {
      const UnreadGraph& unread = subgraphs_[subgraph];
      RETURN_IF_ERROR(GraphReader(source_, *unread.graph, this).ReadGraph(unread.message));
    }
    unplaced.producers_end = producers_.size();
  }
  return absl::OkStatus();
}

// Depth first from each node in turn, which leaves a sorted graph as it is.
absl::Status GraphReader::PlaceNodes() {
  std::vector<bool> entered(nodes_.size());
  std::vector<std::pair<uint32_t, size_t>> path;  // A node, and the next of its producers.
  const auto enter = [&](uint32_t index) {
    entered[index] = true;
    path.emplace_back(index, index == 0 ? 0 : nodes_[index - 1].producers_end);
  };
  for (uint32_t root = 0; root < nodes_.size(); ++root) {
    if (!entered[root]) enter(root);
    while (!path.empty()) {
      auto& [index, next] = path.back();
      if (next == nodes_[index].producers_end) {
        graph_.Append(nodes_[index].node);
        path.pop_back();
      } else if (const uint32_t producer = producers_[next++]; !entered[producer]) {
        enter(producer);
      } else if (nodes_[producer].node->graph() == nullptr) {
        return BadModel("the graph has a cycle: ", NodeLabel(*nodes_[producer].node),
                        " depends on its own output");
      }
    }
  }
  return absl::OkStatus();
}

absl::Status GraphReader::ReadNodes(const std::vector<std::string_view>& messages) {
  nodes_.reserve(messages.size());
  for (const std::string_view message : messages) RETURN_IF_ERROR(AddNode(message));
  RETURN_IF_ERROR(ConnectNodes());
  return PlaceNodes();
}

absl::Status GraphReader::AddValueInfo(std::string_view message) {
  ASSIGN_OR_RETURN(const ValueInfo info, ReadValueInfo(source_, message));
  Value* value = Find(info.name);
  if (value != nullptr && value->declared == nullptr) value->declared = info.declared;
  return absl::OkStatus();
}

// A quantisation annotation is written back unread, so the values that it names have to stay.
absl::Status GraphReader::PinAnnotated(std::string_view message) {
  Scanner scanner(message);
  for (WireField field; scanner.Next(field);) {
    Value* value = field.tag == Delimited(fields::annotation::kTensorName) ? Find(field.payload) : nullptr;
    if (field.tag == Delimited(fields::annotation::kParameter)) {
      ASSIGN_OR_RETURN(const MetadataEntry parameter, ReadEntry(source_.model.arena, field.payload));
      value = Find(parameter.value);
    }
    if (value != nullptr) value->pinned = true;
  }
  return scanner.status();
}

absl::Status GraphReader::ReadGraph(const Pieces& message) {
  if (depth_ > kMaxNesting) return BadModel("subgraphs are nested more than ", kMaxNesting, " deep");
  GraphMessage read;
  RETURN_IF_ERROR(ScanGraph(source_, Scanner(message), read, graph_));
  names_.reserve(read.inputs.size() + read.initializers.size() + read.nodes.size());
  for (const std::string_view input : read.inputs) {
    ASSIGN_OR_RETURN(const ValueInfo info, ReadValueInfo(source_, input));
    RETURN_IF_ERROR(AddInput(info.name, info.declared));
  }
  for (const std::string_view tensor : read.initializers) RETURN_IF_ERROR(AddInitializer(tensor));
  for (const std::string_view tensor : read.sparse_initializers)
    RETURN_IF_ERROR(AddSparseInitializer(tensor));
  std::erase_if(graph_.inputs, [](const Value* input) { return input->is_constant(); });
  RETURN_IF_ERROR(ReadNodes(read.nodes));
  for (const std::string_view info : read.value_infos) RETURN_IF_ERROR(AddValueInfo(info));
  for (const std::string_view output : read.outputs) {
    ASSIGN_OR_RETURN(const ValueInfo info, ReadValueInfo(source_, output));
    RETURN_IF_ERROR(AddOutput(info.name, info.declared));
  }
  for (const std::string_view annotation : read.annotations) RETURN_IF_ERROR(PinAnnotated(annotation));
  return absl::OkStatus();
}

absl::Status GraphReader::ReadBody(const BodyFields& body) {
  for (const std::string_view name : body.input_names) RETURN_IF_ERROR(AddInput(name, nullptr));
  RETURN_IF_ERROR(ReadNodes(body.nodes));
  for (const std::string_view info : body.value_infos) RETURN_IF_ERROR(AddValueInfo(info));
  for (const std::string_view name : body.output_names) RETURN_IF_ERROR(AddOutput(name, nullptr));
  return absl::OkStatus();
}

}  // namespace onnxfold
