#include "passes/edit/match.h"

#include <algorithm>

#include "kernels/formats/convert.h"

namespace onnxfold {
namespace {

const Attribute* TypedAttribute(const Node& node, std::string_view name, AttributeType type) {
  const Attribute* attribute = node.attribute(name);
  return attribute != nullptr && attribute->type == type ? attribute : nullptr;
}

}  // namespace

Node* UncheckedProducerOf(const Value* value) {
  Node* producer = value != nullptr ? value->producer : nullptr;
  const bool is_open = producer != nullptr && producer->valid && !producer->pinned;
  return is_open && producer->output() == value ? producer : nullptr;
}

Node* ProducerOf(const Value* value, std::string_view op) {
  Node* producer = AnyProducerOf(value);
  return producer != nullptr && producer->Is(op) ? producer : nullptr;
}

bool HasOneUse(const Value* value) {
  return value != nullptr && !value->pinned && value->uses.size() == 1 &&
         value->uses[0].node->graph() == value->graph;
}

Node* PrivateProducerOf(const Value* value, std::string_view op) {
  Node* producer = HasOneUse(value) ? ProducerOf(value, op) : nullptr;
  if (producer == nullptr) return nullptr;
  const auto is_needed = [](const Value* other) {
    return other != nullptr && (other->pinned || !other->uses.empty());
  };
  return std::ranges::any_of(producer->outputs().subspan(1), is_needed) ? nullptr : producer;
}

Node* SoleUserOf(const Value* value) {
  Node* user = HasOneUse(value) ? value->uses[0].node : nullptr;
  return user != nullptr && user->checked && !user->pinned ? user : nullptr;
}

int64_t IntOf(const Node& node, std::string_view attribute, int64_t otherwise) {
  const Attribute* found = TypedAttribute(node, attribute, AttributeType::kInt);
  return found != nullptr ? found->i : otherwise;
}

float FloatOf(const Node& node, std::string_view attribute, float otherwise) {
  const Attribute* found = TypedAttribute(node, attribute, AttributeType::kFloat);
  return found != nullptr ? found->f : otherwise;
}

std::string_view StringOf(const Node& node, std::string_view attribute, std::string_view otherwise) {
  const Attribute* found = TypedAttribute(node, attribute, AttributeType::kString);
  return found != nullptr ? found->s : otherwise;
}

std::optional<Ints> IntsOf(const Node& node, std::string_view attribute, int input) {
  if (const Attribute* found = TypedAttribute(node, attribute, AttributeType::kInts)) {
    return Ints(found->ints.begin(), found->ints.end());
  }
  const Value* operand = input >= 0 ? node.input(input) : nullptr;
  return operand != nullptr ? operand->fact.IntConstants() : Ints();
}

std::optional<int> AxisIn(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) return std::nullopt;
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::optional<double> UniformNumber(const Value* value) {
  if (value == nullptr || !(IsFloat(value->fact.dtype) || IsIntegerOrBool(value->fact.dtype)))
    return std::nullopt;
  const Tensor scalar = value->fact.UniformValue();
  if (!scalar) return std::nullopt;
  double number = 0;
  ConvertElements(scalar.dtype(), scalar.Read().data(), DType::kDouble, &number, 1);
  constexpr double kExactLimit = 0x1p53;
  if (IsInteger(scalar.dtype()) && (number >= kExactLimit || number <= -kExactLimit)) return std::nullopt;
  return number;
}

bool BroadcastsInto(std::span<const Expr> operand, std::span<const Expr> shape) {
  if (operand.size() > shape.size()) return false;
  return std::ranges::equal(operand, shape.last(operand.size()), [](Expr own, Expr target) {
    return own == 1 || ProvenEqual(own, target) || ProvenEqual(Broadcast(own, target), target);
  });
}

std::string_view NameOf(const Node& node) {
  return node.name.empty() && node.output() != nullptr ? node.output()->name : node.name;
}

bool IsNeededAsOutput(const Node& identity) {
  const Value* input = identity.input(0);
  const Value* output = identity.output();
  if (input == nullptr || output == nullptr || output->uses.size() != 1) return false;
  if (output->uses[0].node != identity.graph()->sink()) return false;
  if (input->is_constant() && input->fact.constant.file_bytes() <= kLargestCopiedConstant) return false;
  const bool can_be_renamed = input->graph == identity.graph() && !input->pinned &&
                              (input->role == ValueRole::kResult || input->is_constant());
  return !can_be_renamed || std::ranges::count(input->uses, input->graph->sink(), &Use::node) > 0;
}

bool IsIrreplaceableOutput(const Value* value) {
  if (value == nullptr) return false;
  const ValueKind kind = value->fact.kind;
  // No Identity takes a map, or a sequence of them.
  const bool holds_maps =
      kind == ValueKind::kOther || (kind == ValueKind::kSequence && value->fact.dtype == DType::kUndefined);
  if (holds_maps) return IsGraphOutput(*value);
  const int64_t identity_since = kind == ValueKind::kSequence ? 14 : kind == ValueKind::kOptional ? 16 : 0;
  return identity_since > 0 && value->graph->OpsetVersion() < identity_since && IsGraphOutput(*value);
}

bool IsAnyOf(const Node& node, ListOf<std::string_view> ops) {
  const std::string_view name = node.op->name;
  return std::ranges::any_of(
      ops, [&](std::string_view op) { return op.size() == name.size() && op[0] == name[0] && node.Is(op); });
}

bool IsShapeArithmetic(const Value* value) {
  return value != nullptr && !std::ranges::all_of(value->fact.elements, HasData);
}

Node* AnyProducerOf(const Value* value) {
  Node* producer = UncheckedProducerOf(value);
  return producer != nullptr && producer->checked ? producer : nullptr;
}

bool IsView(const Node* node) {
  return node != nullptr && node->Has(kView) && node->input(0) != nullptr && node->output() != nullptr &&
         node->input(0)->fact.has_shape() && node->output()->fact.has_shape();
}

}  // namespace onnxfold
