// The host's functions for rules and passes. They edit through the commit, as built-in rules do. An
// edit that would break the model ends the run, and one that is against a policy is declined.
#include <algorithm>

#include "plugin/abi/plugin_call.h"
#include "plugin/abi/plugin_set.h"

namespace onnxfold {
namespace {

template <typename... Pieces>
absl::Status InvalidEdit(const Pieces&... pieces) {
  return PluginError("invalid edit: ", pieces...);
}

Outcome HostWarn(PluginCall& call, const char* message) {
  std::vector<std::string>& warnings = call.rewriter->log().warnings;
  if (call.plugins.IsNewWarning(FromAbi(message))) warnings.emplace_back(FromAbi(message));
  return Done();
}

absl::StatusOr<const OnnxfoldNode*> HostNodeAt(PluginCall& call, size_t index) {
  if (!call.all_nodes) {
    call.all_nodes.emplace();
    for (const Graph* root : call.rewriter->model().RootGraphs()) {
      root->ForEachNode([&](Node& node) {
        if (IsOpenToPlugins(node)) call.all_nodes->push_back(&node);
      });
    }
  }
  return call.Expose(index < call.all_nodes->size() ? (*call.all_nodes)[index] : nullptr);
}

absl::StatusOr<const OnnxfoldNode*> HostProducer(PluginCall& call, const OnnxfoldValue* value) {
  ASSIGN_OR_RETURN(const ValueHandle* handle, call.Find(value));
  return call.Expose(handle->value->producer);
}

absl::StatusOr<size_t> HostUseCount(PluginCall& call, const OnnxfoldValue* value) {
  ASSIGN_OR_RETURN(const ValueHandle* handle, call.Find(value));
  return handle->value->uses.size() + (handle->value->pinned ? 1 : 0);
}

absl::StatusOr<const OnnxfoldNode*> HostUser(PluginCall& call, const OnnxfoldValue* value, size_t index) {
  ASSIGN_OR_RETURN(const ValueHandle* handle, call.Find(value));
  const auto& uses = handle->value->uses;
  return call.Expose(index < uses.size() ? uses[index].node : nullptr);
}

absl::StatusOr<Attribute> AttributeFromAbi(const OnnxfoldAttribute& given) {
  Attribute attribute = {.name = FromAbi(given.name), .type = static_cast<AttributeType>(given.type)};
  const bool is_single = given.type == ONNXFOLD_ATTRIBUTE_FLOAT || given.type == ONNXFOLD_ATTRIBUTE_INT;
  if (attribute.name.empty() || (given.count > 0 && given.data == nullptr) ||
      (is_single && given.count != 1)) {
    return InvalidEdit("the attribute '", attribute.name, "' lacks its name or its value");
  }
  switch (given.type) {
    case ONNXFOLD_ATTRIBUTE_FLOAT:
      return FloatAttribute(attribute.name, *static_cast<const float*>(given.data));
    case ONNXFOLD_ATTRIBUTE_INT:
      return IntAttribute(attribute.name, *static_cast<const int64_t*>(given.data));
    case ONNXFOLD_ATTRIBUTE_STRING:
      return StringAttribute(attribute.name, {static_cast<const char*>(given.data), given.count});
    case ONNXFOLD_ATTRIBUTE_INTS:
      return IntsAttribute(attribute.name, {static_cast<const int64_t*>(given.data), given.count});
    case ONNXFOLD_ATTRIBUTE_FLOATS:
      attribute.floats = {static_cast<const float*>(given.data), given.count};
      return attribute;
    default:
      return InvalidEdit("the attribute '", attribute.name, "' has the type ", given.type,
                         ", which a plugin cannot give");
  }
}

absl::StatusOr<std::vector<Attribute>> AttributesFromAbi(std::span<const OnnxfoldAttribute> given) {
  std::vector<Attribute> attributes;
  for (const OnnxfoldAttribute& one : given) {
    ASSIGN_OR_RETURN(const Attribute attribute, AttributeFromAbi(one));
    if (FindAttribute(attributes, attribute.name) != nullptr) {
      return InvalidEdit("the attribute '", attribute.name, "' is given twice");
    }
    attributes.push_back(attribute);
  }
  return attributes;
}

absl::StatusOr<std::vector<Value*>> InputsFromAbi(const PluginCall& call, const Node& position,
                                                  std::span<const OnnxfoldValue* const> given) {
  std::vector<Value*> inputs;
  for (const OnnxfoldValue* one : given) {
    inputs.push_back(nullptr);
    if (one == nullptr) continue;
    ASSIGN_OR_RETURN(const ValueHandle* handle, call.Find(one));
    if (!IsVisibleAt(*handle->value, position)) {
      return InvalidEdit("a new node reads '", handle->value->name, "' where that is not yet computed");
    }
    inputs.back() = handle->value;
  }
  return inputs;
}

Outcome CheckNewNode(const PluginCall& call, const Node& node, const Node& position) {
  std::vector<const Fact*> facts;
  for (const Value* input : node.inputs()) facts.push_back(input == nullptr ? nullptr : &input->fact);
  const Inference inference =
      call.rewriter->evaluator().Apply({.op = node.op,
                                        .attributes = node.attributes,
                                        .inputs = facts,
                                        .output_count = static_cast<int>(node.outputs().size()),
                                        .node = &node});
  if (IsInvalid(inference.outcome) || IsFatal(inference.outcome)) {
    return InvalidEdit("the new ", node.op->name, " node is invalid: ", inference.outcome.message());
  }
  // A kernel takes its op's forms in all opsets, and the signature knows which one this graph has.
  const Objection fault =
      node.op != position.op ? OpsetFault(call.rewriter->evaluator(), node) : std::nullopt;
  return fault ? InvalidEdit(*fault) : Done();
}

absl::StatusOr<const OnnxfoldNode*> HostEmit(PluginCall& call, const OnnxfoldNode* before, const char* domain,
                                             const char* op, const OnnxfoldValue* const* inputs,
                                             size_t input_count, const OnnxfoldAttribute* attributes,
                                             size_t attribute_count, size_t output_count) {
  constexpr size_t kMostOutputs = 1 << 16;
  ASSIGN_OR_RETURN(const NodeHandle* position, call.Find(before));
  if (FromAbi(op).empty() || output_count == 0 || output_count > kMostOutputs ||
      (input_count > 0 && inputs == nullptr) || (attribute_count > 0 && attributes == nullptr)) {
    return InvalidEdit("a new node lacks its op, its outputs or one of its lists");
  }
  Model& model = call.rewriter->model();
  const Graph& graph = *position->node->graph();
  const OpType* type = model.Op(graph, model.arena.Save(op), model.arena.Save(FromAbi(domain)));
  if (type->version == 0)
    return InvalidEdit("the model does not import the domain '", type->domain, "' of ", op);
  if (type->function != nullptr && graph.function != nullptr) {
    return InvalidEdit("a new call of ", op, " inside a function could be recursive");
  }
  ASSIGN_OR_RETURN(const auto operands, InputsFromAbi(call, *position->node, {inputs, input_count}));
  ASSIGN_OR_RETURN(const auto parameters, AttributesFromAbi({attributes, attribute_count}));
  call.rewriter->SetPosition(position->node);
  Node* node = call.rewriter->EmitNode(type, operands, parameters, static_cast<int>(output_count));
  RETURN_IF_ERROR(CheckNewNode(call, *node, *position->node));
  return call.Expose(node);
}

absl::StatusOr<const OnnxfoldValue*> HostConstant(PluginCall& call, const OnnxfoldNode* before,
                                                  int32_t type_code, const int64_t* dims, int32_t rank,
                                                  const void* elements) {
  ASSIGN_OR_RETURN(const NodeHandle* position, call.Find(before));
  const DType type = DTypeFromCode(type_code);
  if (!IsAbiNumber(type))
    return InvalidEdit("a new constant has the type ", type_code, ", which is no number");
  if (rank < 0 || rank > kMaxRank || (rank > 0 && dims == nullptr)) {
    return InvalidEdit("a new constant has no dims for rank ", rank);
  }
  const std::span<const int64_t> shape(dims, rank);
  const absl::StatusOr<int64_t> bytes = TensorBytes(type, shape);
  if (!bytes.ok()) return InvalidEdit("a new constant's ", bytes.status().message());
  if (*bytes > 0 && elements == nullptr) return InvalidEdit("a new constant has no elements");
  call.rewriter->SetPosition(position->node);
  return call.Expose(call.rewriter->Constant(Tensor::Copy(type, shape, elements)));
}

Outcome HostReplace(PluginCall& call, const OnnxfoldValue* old_value, const OnnxfoldValue* new_value) {
  ASSIGN_OR_RETURN(const ValueHandle* old_handle, call.Find(old_value));
  ASSIGN_OR_RETURN(const ValueHandle* new_handle, call.Find(new_value));
  Value& old = *old_handle->value;
  Value& fresh = *new_handle->value;
  if (&old == &fresh) return InvalidEdit("it replaces '", old.name, "' with itself");
  if (old.producer == nullptr || old.producer->pinned) {
    return InvalidEdit("'", old.name, "' is not the result of a node that may change");
  }
  call.rewriter->SetPosition(old.producer);
  call.rewriter->Replace(&old, &fresh);
  const std::optional<Refusal> refusal = call.rewriter->Commit(call.numerics);
  const bool is_invalid = refusal && (refusal->check == kOrderCheck || refusal->check == kShapeCheck);
  return is_invalid ? InvalidEdit(refusal->detail) : Done();
}

}  // namespace

void FillEditFunctions(OnnxfoldHost& host) {
  constexpr auto kInEdit = PluginCall::Role::kEdit;
  host.warn = HostFunction<HostWarn, kInEdit>::RunQuietly;
  host.node_at = HostFunction<HostNodeAt, kInEdit>::Run;
  host.producer = HostFunction<HostProducer, kInEdit>::Run;
  host.use_count = HostFunction<HostUseCount, kInEdit>::Run;
  host.user = HostFunction<HostUser, kInEdit>::Run;
  host.emit = HostFunction<HostEmit, kInEdit>::Run;
  host.constant = HostFunction<HostConstant, kInEdit>::Run;
  host.replace = HostFunction<HostReplace, kInEdit>::Run;
}

}  // namespace onnxfold
