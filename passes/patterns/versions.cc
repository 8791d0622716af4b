#include "passes/patterns/versions.h"

#include <algorithm>

#include "ir/model.h"
#include "passes/edit/match.h"

namespace onnxfold::patterns {
namespace {

// Before it, broadcasting and many attributes mean something else.
constexpr int64_t kOldestRuleOpset = 7;

// The opsets at which an op began to compute something else, or to take its operands in another order.
constexpr std::pair<std::string_view, int> kChangesOfMeaning[] = {{"DFT", 20},
                                                                  {"Dropout", 10},
                                                                  {"Dropout", 12},
                                                                  {"GridSample", 20},
                                                                  {"GroupNormalization", 21},
                                                                  {"Hardmax", 13},
                                                                  {"LogSoftmax", 13},
                                                                  {"OneHot", 11},
                                                                  {"Resize", 11},
                                                                  {"RoiAlign", 16},
                                                                  {"Scan", 9},
                                                                  {"Softmax", 13},
                                                                  {"Split", 18},
                                                                  {"TopK", 10},
                                                                  {"Upsample", 9},
                                                                  {"BatchNormalization", 14}};

bool IsOnLastAxis(const Node& node) {
  const int rank = AxisCountOf(node);
  const int64_t axis = IntOf(node, "axis", node.op->version < 13 ? 1 : -1);
  return axis == -1 || (rank > 0 && axis == rank - 1);
}

// Whether the node is a case that the change left alone.
bool IsUnchanged(const Node& node) {
  if (IsAnyOf(node, {"Softmax", "LogSoftmax", "Hardmax"})) return IsOnLastAxis(node);
  if (node.Is("BatchNormalization")) return node.outputs().size() == 1;
  return node.Is("Split") && (node.input(1) != nullptr || node.attribute("split") != nullptr);
}

}  // namespace

std::span<const MovedOperand> MovedOperandsOf(std::string_view domain, std::string_view op) {
  using enum AttributeType;
  static constexpr MovedOperand kEarlyAxes[] = {{"axes", 1, kInts, 13}};
  static constexpr MovedOperand kLateAxes[] = {{"axes", 1, kInts, 18}};
  static constexpr MovedOperand kSplit[] = {{"split", 1, kInts, 13}};
  static constexpr MovedOperand kClip[] = {{"min", 1, kFloat, 11}, {"max", 2, kFloat, 11}};
  static constexpr MovedOperand kPad[] = {{"pads", 1, kInts, 11}, {"value", 2, kFloat, 11}};
  static constexpr MovedOperand kSlice[] = {
      {"starts", 1, kInts, 10}, {"ends", 2, kInts, 10}, {"axes", 3, kInts, 10}};
  if (!domain.empty()) return {};
  if (op == "ReduceSum" || op == "Squeeze" || op == "Unsqueeze") return kEarlyAxes;
  if (op.starts_with("Reduce")) return kLateAxes;
  if (op == "Split") return kSplit;
  if (op == "Clip") return kClip;
  if (op == "Pad") return kPad;
  if (op == "Slice") return kSlice;
  return {};
}

const MovedOperand* MovedOperandAt(const Term& term, size_t i) {
  if (i == 0) return nullptr;
  const std::span<const MovedOperand> moved = MovedOperandsOf(term.domain, term.op);
  return i <= moved.size() ? &moved[i - 1] : nullptr;
}

bool MeansTheSame(const Term& term, const Node& node) {
  const int64_t older = std::min<int64_t>(term.version, node.op->version);
  const int64_t newer = std::max<int64_t>(term.version, node.op->version);
  if (older == newer) return true;
  // Nothing is known of the history of another domain.
  if (!term.domain.empty() || older < kOldestRuleOpset || newer > kNewestOpset) return false;
  // The bounds that an early Clip lacks are those of float, whatever its type.
  if (older < 11 && node.Is("Clip") && node.input(0) != nullptr &&
      node.input(0)->fact.dtype != DType::kFloat) {
    return node.attributes.size() == 2;
  }
  return std::ranges::none_of(kChangesOfMeaning, [&](const auto& change) {
    return older < change.second && change.second <= newer && change.first == term.op && !IsUnchanged(node);
  });
}

bool TakesTypesOf(const Term& term, const Node& node) {
  // Later opsets only add types.
  if (node.op->version <= term.version) return true;
  const std::unique_ptr<const Signature> signature = FindSignature(term.domain, term.op, term.version);
  if (signature == nullptr) return true;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Formal* formal = signature->input(i);
    if (node.input(i) != nullptr && (formal == nullptr || !formal->allowed.MayHold(node.input(i)->fact))) {
      return false;
    }
  }
  return node.output() == nullptr || signature->outputs[0].allowed.MayHold(node.output()->fact);
}

const Attribute* DefaultOf(const Signature* signature, std::string_view attribute) {
  const AttributeSignature* known = signature != nullptr ? signature->attribute(attribute) : nullptr;
  return known != nullptr && known->has_default ? &known->value : nullptr;
}

bool IsImplied(std::string_view op, const Attribute& attribute) {
  if (op.find("Conv") == std::string_view::npos && !op.ends_with("Pool")) return false;
  const auto all_are = [&](int64_t number) {
    return std::ranges::count(attribute.ints, number) == std::ssize(attribute.ints);
  };
  if (attribute.name == "strides" || attribute.name == "dilations") return all_are(1);
  if (attribute.name == "pads" || attribute.name == "output_padding") return all_are(0);
  return attribute.name == "kernel_shape" && !op.ends_with("Pool");
}

int AxisCountOf(const Node& node) {
  const Value* counted = node.Is("Unsqueeze") || node.Is("OneHot") ? node.output() : node.input(0);
  return node.op->domain.empty() && counted != nullptr && counted->fact.has_shape() ? counted->fact.rank()
                                                                                    : 0;
}

}  // namespace onnxfold::patterns
