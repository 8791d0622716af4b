#include "plugin/abi/plugin_call.h"

#include <algorithm>

namespace onnxfold {
namespace {

constexpr char kUnknownExprTag = 0;

OnnxfoldAttribute AttributeView(const Attribute& attribute, const char* name) {
  const auto type = static_cast<int32_t>(attribute.type);
  switch (attribute.type) {
    case AttributeType::kFloat:
      return {name, type, 1, &attribute.f};
    case AttributeType::kInt:
      return {name, type, 1, &attribute.i};
    case AttributeType::kString:
      return {name, type, attribute.s.size(), attribute.s.data()};
    case AttributeType::kFloats:
      return {name, type, attribute.floats.size(), attribute.floats.data()};
    case AttributeType::kInts:
      return {name, type, attribute.ints.size(), attribute.ints.data()};
    default:
      return {name, type, 0, nullptr};
  }
}

std::string_view PlaceOfRole(PluginCall::Role role) {
  if (role == PluginCall::Role::kSetup) return "a plugin's setup";
  return role == PluginCall::Role::kOp ? "an op's definition" : "a rule or a pass";
}

}  // namespace

Expr FromAbi(OnnxfoldExpr expr) {
  if (expr.symbolic == nullptr) return expr.number;
  if (expr.symbolic == &kUnknownExprTag) return Expr::Unknown();
  return Expr::Of(static_cast<const ExprNode*>(expr.symbolic));
}

OnnxfoldExpr ToAbi(Expr expr) {
  if (expr.is_constant()) return {expr.value(), nullptr};
  return {0, expr.known() ? static_cast<const void*>(expr.node()) : &kUnknownExprTag};
}

bool IsOpenToPlugins(const Node& node) {
  const auto is_bound_later = [](const Attribute& attribute) { return !attribute.reference.empty(); };
  return !node.is_erased() && !node.is_sink() && !node.pinned &&
         std::ranges::none_of(node.attributes, is_bound_later);
}

Outcome PluginCall::Invoke(OnnxfoldCallback callback, const OnnxfoldNode* node, void* data,
                           std::string_view who) {
  const OnnxfoldOutcome answer = callback(&HostTable(), this, node, data);
  if (exception_) std::rethrow_exception(exception_);
  if (outcome_.ok() && answer != ONNXFOLD_DONE) {
    if (answer == ONNXFOLD_DECLINED && role_ != Role::kSetup) {
      if (role_ == Role::kOp) outcome_ = Declined("its plugin declined it");
    } else if (answer == ONNXFOLD_INVALID && role_ == Role::kOp) {
      outcome_ = op->Invalid("its plugin rejected it");
    } else {
      outcome_ = PluginError("it failed with the outcome ", answer, ", and gave no message");
    }
  }
  if (!IsFatal(outcome_)) return outcome_;
  return {outcome_.code(), Cat(who, ": ", outcome_.message())};
}

OnnxfoldOutcome PluginCall::Serve(Role role, absl::FunctionRef<Outcome()> body) noexcept {
  try {
    if (outcome_.ok() && !exception_) {
      outcome_ = role == Role::kAny || role == role_
                     ? body()
                     : PluginError("it called a function that is for ", PlaceOfRole(role));
    }
  } catch (...) {
    exception_ = std::current_exception();
  }
  if (exception_ || IsFatal(outcome_)) return ONNXFOLD_FAILED;
  if (outcome_.ok()) return ONNXFOLD_DONE;
  return IsDeclined(outcome_) ? ONNXFOLD_DECLINED : ONNXFOLD_INVALID;
}

const OnnxfoldValue* PluginCall::NewValueHandle(const Fact& fact, Value* value) {
  ValueHandle& handle = values_.emplace_back(ValueHandle{.fact = &fact, .value = value});
  const bool ranked = fact.has_shape() && fact.rank() <= ONNXFOLD_MAX_RANK;
  const std::optional<Exprs> elements = ranked ? fact.IntElements() : std::nullopt;
  if (ranked) {
    for (const Expr dim : fact.dims) handle.dims.push_back(ToAbi(dim));
  }
  if (elements) {
    handle.elements.reserve(elements->size() + 1);  // So that an empty list is not null.
    for (const Expr element : *elements) handle.elements.push_back(ToAbi(element));
  }
  handle.view = {.name = value == nullptr ? "" : Keep(value->name),
                 .type = fact.is_tensor() ? static_cast<int32_t>(fact.dtype) : 0,
                 .rank = ranked ? fact.rank() : -1,
                 .dims = handle.dims.data(),
                 .count = fact.StaticCount(),
                 .elements = elements ? handle.elements.data() : nullptr,
                 .is_constant = fact.constant ? 1 : 0};
  values_by_view_[&handle.view] = &handle;
  return &handle.view;
}

const OnnxfoldValue* PluginCall::Expose(Value* value) {
  if (value == nullptr) return nullptr;
  const OnnxfoldValue*& view = views_by_value_[value];
  if (view == nullptr) view = NewValueHandle(value->fact, value);
  return view;
}

const OnnxfoldNode* PluginCall::Publish(NodeHandle& handle, const OpType& type, std::string_view name) {
  for (const Attribute& attribute : handle.source_attributes) {
    handle.attributes.push_back(AttributeView(attribute, Keep(attribute.name)));
  }
  handle.view = {.name = Keep(name),
                 .domain = Keep(type.domain),
                 .op = Keep(type.name),
                 .input_count = handle.inputs.size(),
                 .inputs = handle.inputs.data(),
                 .output_count = handle.outputs.size(),
                 .outputs = handle.outputs.data(),
                 .attribute_count = handle.attributes.size(),
                 .attributes = handle.attributes.data()};
  nodes_by_view_[&handle.view] = &handle;
  return &handle.view;
}

const OnnxfoldNode* PluginCall::ExposeOp() {
  const Call& call = op->call();
  NodeHandle& handle = nodes_.emplace_back(NodeHandle{.source_attributes = call.attributes});
  for (const Fact* input : call.inputs) {
    handle.inputs.push_back(input == nullptr ? nullptr : NewValueHandle(*input, nullptr));
  }
  handle.outputs.resize(call.output_count);
  return Publish(handle, *call.op, call.node == nullptr ? "" : call.node->name);
}

const OnnxfoldNode* PluginCall::Expose(Node* node) {
  if (node == nullptr || !IsOpenToPlugins(*node)) return nullptr;
  NodeHandle& handle = nodes_.emplace_back(NodeHandle{.node = node, .source_attributes = node->attributes});
  for (Value* input : node->inputs()) handle.inputs.push_back(Expose(input));
  for (Value* output : node->outputs()) handle.outputs.push_back(Expose(output));
  return Publish(handle, *node->op, node->name);
}

absl::StatusOr<const ValueHandle*> PluginCall::Find(const OnnxfoldValue* value) const {
  const auto found = values_by_view_.find(value);
  if (found == values_by_view_.end()) return PluginError("it passed a value that this call did not hand out");
  return found->second;
}

absl::StatusOr<const NodeHandle*> PluginCall::Find(const OnnxfoldNode* node) const {
  const auto found = nodes_by_view_.find(node);
  if (found == nodes_by_view_.end()) return PluginError("it passed a node that this call did not hand out");
  return found->second;
}

const OnnxfoldHost& HostTable() {
  static const OnnxfoldHost kTable = [] {
    OnnxfoldHost host{.abi_version = ONNXFOLD_ABI_VERSION, .struct_size = sizeof(OnnxfoldHost)};
    FillCommonFunctions(host);
    FillSetupFunctions(host);
    FillOpFunctions(host);
    FillEditFunctions(host);
    return host;
  }();
  return kTable;
}

}  // namespace onnxfold
