// How declared types, and the nodes of the domain `rule`, become terms.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "ir/status_macros.h"
#include "passes/patterns/form_builder.h"

namespace onnxfold::patterns {
namespace {

struct RuleOp {
  std::string_view name;
  TermKind kind;
  size_t operands;  // 0 for any number.
};

constexpr RuleOp kRuleOps[] = {{"Either", TermKind::kEither, 0},       {"Type", TermKind::kType, 1},
                               {"Range", TermKind::kRange, 1},         {"SameShape", TermKind::kSameShape, 2},
                               {"Constant", TermKind::kIsConstant, 1}, {"Require", TermKind::kRequire, 1},
                               {"Shared", TermKind::kShared, 0}};

DType TypeNamed(std::string_view name) {
  for (int64_t code = 1; DTypeFromCode(code) != DType::kUndefined; ++code) {
    if (DTypeName(DTypeFromCode(code)) == name) return DTypeFromCode(code);
  }
  return DType::kUndefined;
}

}  // namespace

absl::Status FormBuilder::AddDeclaredType(const Value& value) {
  const DeclaredType* declared = value.declared;
  if (declared == nullptr || !in_pattern()) return absl::OkStatus();
  if (declared->kind != ValueKind::kTensor) return Fault("the type of '", value.name, "' must be a tensor's");
  const std::array operand = {term_of_.at(&value)};
  if (declared->dtype != DType::kUndefined) {
    const Attribute types = {
        .name = "among",
        .type = AttributeType::kInts,
        .ints = arena_.SaveArray<int64_t>(std::array{static_cast<int64_t>(declared->dtype)})};
    conditions_.push_back(Add({.kind = TermKind::kType}, operand, std::array{types}));
  }
  if (!declared->ranked) return absl::OkStatus();
  Ints sizes;
  std::vector<std::string_view> names;
  for (const DeclaredDim& dim : declared->dims) {
    sizes.push_back(dim.form == DeclaredDim::kNumber ? dim.number : -1);
    names.push_back(dim.form == DeclaredDim::kName ? dim.name : "");
  }
  const Attribute shape = {.name = "shape",
                           .type = AttributeType::kInts,
                           .ints = arena_.SaveArray<int64_t>(sizes),
                           .strings = arena_.SaveArray<std::string_view>(names)};
  conditions_.push_back(Add({.kind = TermKind::kShape}, operand, std::array{shape}));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Attribute>> FormBuilder::TypeList(const Node& node) {
  const Attribute* among = node.attribute("among");
  if (among == nullptr || node.attributes.size() != 1 || among->strings.empty()) {
    return Fault(R"(rule.Type needs a list of types, as in <among = ["float", "double"]>)");
  }
  Ints types;
  for (const std::string_view name : among->strings) {
    if (TypeNamed(name) == DType::kUndefined) return Fault("'", name, "' is not an element type");
    types.push_back(static_cast<int64_t>(TypeNamed(name)));
  }
  return std::vector<Attribute>{
      {.name = "among", .type = AttributeType::kInts, .ints = arena_.SaveArray<int64_t>(types)}};
}

absl::StatusOr<std::vector<Attribute>> FormBuilder::Bounds(const Node& node) const {
  constexpr float kNoBound = std::numeric_limits<float>::infinity();
  std::vector<Attribute> bounds = {{.name = "min", .type = AttributeType::kFloat, .f = -kNoBound},
                                   {.name = "max", .type = AttributeType::kFloat, .f = kNoBound},
                                   {.name = "nan", .type = AttributeType::kInt}};
  for (const Attribute& given : node.attributes) {
    const auto bound = std::ranges::find(bounds, given.name, &Attribute::name);
    if (bound == bounds.end() || !given.reference.empty() || std::isnan(given.f) ||
        (given.type != AttributeType::kInt && given.type != bound->type)) {
      return Fault("rule.Range takes the numbers min and max, and nan = 1");
    }
    if (bound->type == AttributeType::kInt) {
      bound->i = given.i;
    } else {
      bound->f = given.type == AttributeType::kInt ? static_cast<float>(given.i) : given.f;
    }
  }
  return bounds;
}

absl::Status FormBuilder::AddRuleNode(const Node& node, std::span<const int> operands) {
  const std::string_view name = node.op->name;
  if (!in_pattern()) return Fault("rule.", name, " belongs in the pattern");
  const RuleOp* op = std::ranges::find(kRuleOps, name, &RuleOp::name);
  if (op == std::end(kRuleOps)) {
    std::string known;
    for (const RuleOp& other : kRuleOps) known += Cat(known.empty() ? "" : ", ", other.name);
    return Fault("there is no rule.", name, "; there are ", known);
  }
  if (operands.empty() || std::ranges::count(operands, kOmitted) > 0 ||
      (op->operands != 0 && operands.size() != op->operands)) {
    return Fault("rule.", name, " has the wrong number of operands");
  }
  const bool has_value = op->kind == TermKind::kEither;
  if (node.outputs().size() != (has_value ? 1U : 0U) || (has_value && node.output() == nullptr)) {
    return Fault("rule.", name,
                 has_value ? " has one output" : " has no output: write nothing before its '='");
  }
  std::vector<Attribute> attributes;
  if (op->kind == TermKind::kType) {
    ASSIGN_OR_RETURN(attributes, TypeList(node));
  } else if (op->kind == TermKind::kRange) {
    ASSIGN_OR_RETURN(attributes, Bounds(node));
  } else if (!node.attributes.empty()) {
    return Fault("rule.", name, " has no attribute");
  }
  const int term =
      Add({.kind = op->kind, .name = has_value ? node.output()->name : ""}, operands, attributes);
  if (has_value) {
    term_of_[node.output()] = term;
  } else {
    conditions_.push_back(term);
  }
  return absl::OkStatus();
}

}  // namespace onnxfold::patterns
