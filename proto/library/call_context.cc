#include "proto/library/call_context.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "ir/text.h"
#include "proto/library/attribute_schema.h"
#include "proto/write/messages.h"
#include "proto/write/streamer.h"

namespace onnxfold {
namespace {

// Inference reads only the operands that hold shapes, axes and the like.
constexpr int64_t kMostShownElements = 1024;

bool ParseWritten(google::protobuf::MessageLite& message, absl::FunctionRef<void(MessageWriter&)> write) {
  Encoder out;
  MessageWriter messages(out, nullptr);
  write(messages);
  const absl::StatusOr<std::string> bytes = Flatten(std::move(out).Finish());
  return bytes.ok() && message.ParseFromString(*bytes);
}

}  // namespace

const ONNX_NAMESPACE::OpSchema* FindSchema(const OpType& op) {
  using ONNX_NAMESPACE::OpSchemaRegistry;
  const std::string domain(op.domain);
  // ONNX guards these two tables' first use too, but ThreadSanitizer cannot see into its library.
  static const auto& ranges = OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  const auto range = ranges.find(domain);
  if (op.function != nullptr || range == ranges.end() || op.version < 1 ||
      op.version > range->second.second) {
    return nullptr;
  }
  [[maybe_unused]] static const auto* const registered = OpSchemaRegistry::Schema("Identity");
  return OpSchemaRegistry::Schema(std::string(op.name), static_cast<int>(op.version), domain);
}

AttributeType SchemaAttributeType(const OpType& op, std::string_view name) {
  const ONNX_NAMESPACE::OpSchema* schema = FindSchema(op);
  if (schema == nullptr) return AttributeType::kUndefined;
  const auto found = schema->attributes().find(std::string(name));
  return found == schema->attributes().end() ? AttributeType::kUndefined
                                             : static_cast<AttributeType>(found->second.type);
}

bool CallContext::DescribeInput(const Fact& fact, Input& input) {
  TypeProto* type = &input.type;
  if (fact.kind == ValueKind::kSequence) {
    type = type->mutable_sequence_type()->mutable_elem_type();
  } else if (fact.kind == ValueKind::kOptional) {
    type = type->mutable_optional_type()->mutable_elem_type();
  } else if (!fact.is_tensor()) {
    return false;
  }
  if (fact.dtype == DType::kUndefined) return false;
  type->mutable_tensor_type()->set_elem_type(static_cast<int32_t>(fact.dtype));
  if (!fact.ranked) return true;
  auto* shape = type->mutable_tensor_type()->mutable_shape();
  for (const Expr dim : fact.dims) {
    auto* described = shape->add_dim();
    if (dim.is_constant()) {
      described->set_dim_value(dim.value());
    } else if (dim.known()) {
      const size_t index = std::ranges::find(symbols_, dim) - symbols_.begin();
      if (index == symbols_.size()) symbols_.push_back(dim);
      described->set_dim_param(Cat(index));
    }
  }
  const Tensor& constant = fact.constant;
  if (!constant || constant.count() > kMostShownElements) return true;
  return ParseWritten(input.data.emplace(),
                      [&](MessageWriter& out) { out.WriteTensor({}, constant, nullptr); });
}

bool CallContext::Describe(const Schemas::Call& call, const ONNX_NAMESPACE::OpSchema& schema) {
  node_.set_op_type(schema.Name());
  for (const Attribute& attribute : call.attributes) {
    const auto write = [&](MessageWriter& out) { out.WriteAttribute(attribute, [](const Graph&) {}); };
    if (!attribute.graphs.empty() || !attribute.reference.empty()) return false;
    if (!ParseWritten(*node_.add_attribute(), write)) return false;
  }
  for (const Fact* fact : call.inputs) {
    node_.add_input(fact != nullptr ? "in" : "");
    std::optional<Input>& input = inputs_.emplace_back();
    if (fact != nullptr && !DescribeInput(*fact, input.emplace(Input{}))) return false;
  }
  for (const Value* output : call.node.outputs()) node_.add_output(output != nullptr ? "out" : "");
  // Inference functions and body builders take these checks for granted.
  schema.Verify(node_);
  outputs_.resize(node_.output_size());
  schema.CheckInputOutputType(*this);
  outputs_.assign(node_.output_size(), {});
  return true;
}

Fact CallContext::FactOf(const TypeProto& type) const {
  Fact fact;
  const TypeProto* inner = &type;
  if (type.has_sequence_type()) {
    fact.kind = ValueKind::kSequence;
    inner = &type.sequence_type().elem_type();
  } else if (type.has_optional_type()) {
    fact.kind = ValueKind::kOptional;
    inner = &type.optional_type().elem_type();
  } else if (type.value_case() != TypeProto::VALUE_NOT_SET) {
    fact.kind = type.has_tensor_type() ? ValueKind::kTensor : ValueKind::kOther;
  }
  const auto& tensor = inner->tensor_type();
  fact.dtype = DTypeFromCode(tensor.elem_type());
  fact.ranked = tensor.has_shape() && tensor.shape().dim_size() <= kMaxRank;
  if (!fact.ranked) return fact;
  for (const auto& dim : tensor.shape().dim()) {
    size_t index = 0;
    if (dim.has_dim_value() && dim.dim_value() >= 0) {
      fact.dims.emplace_back(dim.dim_value());
    } else if (absl::SimpleAtoi(dim.dim_param(), &index) && index < symbols_.size()) {
      fact.dims.push_back(symbols_[index]);
    } else {
      fact.dims.push_back(Expr::Unknown());
    }
  }
  return fact;
}

std::vector<Fact> CallContext::OutputFacts() const {
  std::vector<Fact> facts;
  facts.reserve(outputs_.size());
  for (const TypeProto& type : outputs_) facts.push_back(FactOf(type));
  return facts;
}

const ONNX_NAMESPACE::AttributeProto* CallContext::getAttribute(const std::string& name) const {
  for (const auto& attribute : node_.attribute()) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

const CallContext::TypeProto* CallContext::getInputType(size_t index) const {
  const std::optional<Input>& input = inputs_.at(index);
  return input.has_value() ? &input->type : nullptr;
}

const CallContext::TypeProto* CallContext::getInputType(int index) const {
  return hasInput(index) ? getInputType(static_cast<size_t>(index)) : nullptr;
}

bool CallContext::hasOutput(int index) const {
  return index >= 0 && index < node_.output_size() && !node_.output(index).empty();
}

const ONNX_NAMESPACE::TensorProto* CallContext::getInputData(size_t index) const {
  const std::optional<Input>& input = inputs_.at(index);
  return input.has_value() && input->data.has_value() ? &*input->data : nullptr;
}

}  // namespace onnxfold
