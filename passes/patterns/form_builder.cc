#include "passes/patterns/form_builder.h"

#include <algorithm>

#include "ir/status_macros.h"
#include "passes/patterns/compile.h"
#include "passes/patterns/terms.h"
#include "passes/patterns/versions.h"

namespace onnxfold::patterns {

absl::Status FaultIn(const WrittenFunction& written, const Node* node, std::string_view cause) {
  const std::string line = node != nullptr && !node->name.empty() ? Cat(node->name) : Cat(written.line);
  return absl::InvalidArgumentError(
      Cat(written.line > 0 ? Cat("line ", line, ": ") : "", "rule '", written.function->name, "': ", cause));
}

int FormBuilder::Add(Term term, std::span<const int> operands, std::span<const Attribute> attributes) {
  term.operands = arena_.SaveArray<int>(operands);
  term.attributes = arena_.SaveArray<Attribute>(attributes);
  terms_.push_back(term);
  sources_.push_back(node_);
  return static_cast<int>(terms_.size()) - 1;
}

absl::StatusOr<Attribute> FormBuilder::Literal(const Tensor& tensor) const {
  if (!IsNumeric(tensor.dtype())) return Fault("a constant cannot be ", tensor.dtype());
  const Bytes bytes = tensor.Read();
  return Attribute{.name = "value",
                   .type = AttributeType::kTensor,
                   .i = static_cast<int64_t>(tensor.dtype()),
                   .s = arena_.Save({reinterpret_cast<const char*>(bytes.data()), bytes.size()}),
                   .ints = arena_.SaveArray<int64_t>(tensor.dims())};
}

// For one that is written as `alpha = @a`.
void FormBuilder::TypeReferences(Node& node) {
  if (std::ranges::count(node.attributes, AttributeType::kUndefined, &Attribute::type) == 0) return;
  const std::unique_ptr<const Signature> signature =
      FindSignature(node.op->domain, node.op->name, node.op->version);
  std::vector<Attribute> attributes(node.attributes.begin(), node.attributes.end());
  for (Attribute& attribute : attributes) {
    if (attribute.type != AttributeType::kUndefined) continue;
    const AttributeSignature* known = signature != nullptr ? signature->attribute(attribute.name) : nullptr;
    if (const auto bound = bound_.find(attribute.reference); bound != bound_.end())
      attribute.type = bound->second;
    if (known != nullptr) attribute.type = known->value.type;
  }
  node.attributes = arena_.SaveArray<Attribute>(attributes);
}

absl::StatusOr<Attribute> FormBuilder::Compiled(const Attribute& attribute) {
  using enum AttributeType;
  constexpr AttributeType kPlain[] = {kFloat, kInt, kString, kTensor, kFloats, kInts, kStrings};
  if (std::ranges::count(kPlain, attribute.type) == 0) {
    return Fault(
        "the attribute '", attribute.name, "' must be a number, text, a list or a tensor",
        attribute.reference.empty() ? "" : Cat(", as in ", attribute.name, ": int = @", attribute.reference));
  }
  Attribute compiled = attribute;
  compiled.extra = {};
  if (attribute.reference.empty()) {
    if (attribute.type != kTensor) return compiled;
    ASSIGN_OR_RETURN(compiled, Literal(attribute.tensors[0]->tensor));
    compiled.name = attribute.name;
    return compiled;
  }
  compiled.i = kOmitted;
  const Function& function = *side_->function;
  const Attribute* fallback = FindAttribute(function.attribute_defaults, attribute.reference);
  const bool is_declared =
      fallback != nullptr || std::ranges::count(function.attribute_names, attribute.reference) > 0;
  if (in_pattern() && is_declared) bound_.try_emplace(attribute.reference, attribute.type);
  if (const auto bound = bound_.find(attribute.reference); bound != bound_.end()) {
    if (bound->second == attribute.type) return compiled;
    return Fault("@", attribute.reference, " has two types");
  }
  if (in_pattern())
    return Fault("@", attribute.reference, " is not in the list of the function's attributes");
  if (fallback != nullptr && fallback->reference.empty()) {
    compiled = *fallback;
    compiled.name = attribute.name;
    return Compiled(compiled);
  }
  const auto value = term_named_.find(attribute.reference);
  if (value == term_named_.end()) {
    return Fault("@", attribute.reference, " is neither bound by the pattern nor an earlier value");
  }
  compiled.i = value->second;
  return compiled;
}

absl::Status FormBuilder::CheckAgainstSchema(const Node& node) {
  const OpType& op = *node.op;
  if (op.version <= 0) return Fault("opset_import lacks the domain '", op.domain, "' of ", op.name);
  if (!op.overload.empty()) return Fault("an op cannot have an overload");
  if (op.domain.empty() && (op.version < 7 || op.version > kNewestOpset)) {
    return Fault("its opset must be from 7 to ", kNewestOpset, ", not ", op.version);
  }
  if (!HasSignatures(op.domain)) return absl::OkStatus();
  const std::unique_ptr<const Signature> signature = FindSignature(op.domain, op.name, op.version);
  if (signature == nullptr) return Fault("opset ", op.version, " has no ", op.name);
  const std::optional<std::string> fault = SignatureFault(*signature, node);
  return fault ? Fault("opset ", op.version, " has no ", op.name, " of that form: ", *fault)
               : absl::OkStatus();
}

absl::Status FormBuilder::AddOp(const Node& node, std::vector<int> operands,
                                std::vector<Attribute> attributes) {
  Term term = {.kind = TermKind::kOp,
               .name = node.output()->name,
               .op = node.op->name,
               .domain = node.op->domain,
               .version = static_cast<int>(std::min<int64_t>(node.op->version, 1 << 30)),
               .number = static_cast<int>(node.outputs().size())};
  for (const MovedOperand& moved : MovedOperandsOf(term.domain, term.op)) {
    term.version = std::max(term.version, moved.since);
    const auto stated = std::ranges::find(attributes, moved.attribute, &Attribute::name);
    if (stated == attributes.end()) continue;
    Attribute value = *stated;
    attributes.erase(stated);
    if (value.reference.empty()) {
      ASSIGN_OR_RETURN(value, Literal(TensorOf(value)));
    }
    int operand = Add({.kind = TermKind::kConstant, .name = moved.attribute}, {}, std::array{value});
    if (moved.type == AttributeType::kFloat) {
      operand = Add({.kind = TermKind::kCastLike, .name = moved.attribute}, std::array{operand, operands[0]});
    }
    operands.resize(std::max(operands.size(), moved.input + 1), kOmitted);
    operands[moved.input] = operand;
  }
  const int first = term_of_[node.output()] = Add(term, operands, attributes);
  for (int i = 1; i < term.number; ++i) {
    const Value* output = node.output(i);
    const std::string_view name = output != nullptr ? output->name : "";
    term_of_[output] = Add({.kind = TermKind::kOutput, .name = name, .number = i}, std::array{first});
  }
  return absl::OkStatus();
}

absl::Status FormBuilder::AddNode(const Node& node) {
  std::vector<int> operands;
  for (const Value* input : node.inputs())
    operands.push_back(input != nullptr ? term_of_.at(input) : kOmitted);
  if (node.op->domain == kRuleDomain) return AddRuleNode(node, operands);
  if (node.output() == nullptr) return Fault("the ", node.op->name, " needs its first output");
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : node.attributes) {
    ASSIGN_OR_RETURN(attributes.emplace_back(), Compiled(attribute));
  }
  const std::string_view name = node.output()->name;
  const bool is_plain = node.outputs().size() == 1 && std::ranges::count(operands, kOmitted) == 0;
  // A literal takes another value's type in any opset.
  if (node.Is("CastLike") && is_plain && operands.size() == 2 && attributes.empty() &&
      (!in_pattern() || terms_[operands[0]].kind == TermKind::kConstant)) {
    term_of_[node.output()] = Add({.kind = TermKind::kCastLike, .name = name}, operands);
    return absl::OkStatus();
  }
  if (node.Is("Constant")) {
    if (!is_plain || !operands.empty() || attributes.size() != 1 ||
        attributes[0].type == AttributeType::kString || attributes[0].type == AttributeType::kStrings) {
      return Fault("a Constant needs one attribute that holds numbers, and no input");
    }
    if (attributes[0].reference.empty()) {
      ASSIGN_OR_RETURN(attributes[0], Literal(TensorOf(attributes[0])));
    }
    term_of_[node.output()] = Add({.kind = TermKind::kConstant, .name = name}, {}, attributes);
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(CheckAgainstSchema(node));
  // The model's own Identity nodes are gone by the time that a rule looks.
  if (node.Is("Identity") &&
      (!in_pattern() || terms_[operands[0]].kind != TermKind::kInput || !IsGraphOutput(*node.output()))) {
    term_of_[node.output()] = operands[0];
    return absl::OkStatus();
  }
  return AddOp(node, std::move(operands), std::move(attributes));
}

absl::StatusOr<std::vector<int>> FormBuilder::AddSide(const WrittenFunction& side) {
  side_ = &side;
  node_ = nullptr;
  const auto of_pattern = std::exchange(term_named_, {});
  const Graph& body = *side.function->body;
  for (size_t i = 0; i < body.inputs.size(); ++i) {
    const Value* input = body.inputs[i];
    // The pattern's inputs are the first terms. The replacement has the same by position, and more by name.
    if (in_pattern()) Add({.kind = TermKind::kInput, .name = input->name});
    int term = static_cast<int>(i);
    if (i >= pattern_.function->body->inputs.size()) {
      const auto found = of_pattern.find(input->name);
      if (found == of_pattern.end()) {
        return Fault("the replacement has more inputs than the pattern, and '", input->name,
                     "' is no value of the pattern");
      }
      term = found->second;
    }
    term_named_[input->name] = term_of_[input] = term;
  }
  for (const Value* input : body.inputs) RETURN_IF_ERROR(AddDeclaredType(*input));
  for (const Value* constant : body.initializers) {
    ASSIGN_OR_RETURN(const Attribute literal, Literal(constant->fact.constant));
    term_named_[constant->name] = term_of_[constant] =
        Add({.kind = TermKind::kConstant, .name = constant->name}, {}, std::array{literal});
  }
  for (node_ = body.first(); !node_->is_sink(); node_ = node_->next()) {
    TypeReferences(*node_);
    RETURN_IF_ERROR(AddNode(*node_));
    for (const Value* output : node_->outputs()) {
      if (output == nullptr) continue;
      term_named_[output->name] = term_of_.at(output);
      RETURN_IF_ERROR(AddDeclaredType(*output));
    }
    if (terms_.size() > kMostTerms) return Fault("it has more than ", kMostTerms, " values and conditions");
  }
  node_ = nullptr;
  std::vector<int> results;
  for (const Value* output : body.output_values()) results.push_back(term_of_.at(output));
  return results;
}

absl::Status FormBuilder::FindRoot(Form& form) {
  form.terms = terms_;
  form.root = *std::ranges::max_element(form.results);
  if (terms_[form.root].kind == TermKind::kOutput) form.root = terms_[form.root].operands[0];

  // What is matched, and what is only computed for a condition.
  std::vector<bool> matched(terms_.size());
  std::vector<bool> computed(terms_.size());
  std::vector<size_t> ways(terms_.size(), 1);
  matched[form.root] = true;
  for (size_t i = terms_.size(); i-- > 0;) {
    const Term& term = terms_[i];
    const size_t count = term.kind == TermKind::kCastLike ? 1 : term.operands.size();
    for (size_t k = 0; k < term.operands.size(); ++k) {
      if (term.operands[k] == kOmitted) continue;
      if (matched[i] && k < count) matched[term.operands[k]] = true;
      if (computed[i] || term.kind == TermKind::kRequire || term.kind == TermKind::kRange)
        computed[term.operands[k]] = true;
    }
  }
  for (size_t i = 0; i < terms_.size(); ++i) {
    const Term& term = terms_[i];
    node_ = sources_[i];
    if (term.kind == TermKind::kOutput) matched[i] = matched[term.operands[0]];
    if (!matched[i] && (term.kind == TermKind::kInput || term.kind == TermKind::kEither ||
                        (term.kind == TermKind::kOp && !computed[i]) ||
                        std::ranges::count(form.results, static_cast<int>(i)) > 0)) {
      return Fault("'", term.name, "' does not lead to the pattern's last result");
    }
    if (term.kind == TermKind::kEither) {
      ways[i] = 0;
      for (const int operand : term.operands) ways[i] += ways[operand];
      if (ways[i] > kMostTerms) return Fault("it has more than ", kMostTerms, " alternatives");
    }
    const auto is_unmatched = [&](int operand) {
      return !matched[operand] || IsLiteral(form, terms_[operand]);
    };
    if (term.kind == TermKind::kRequire ||
        (term.kind == TermKind::kRange && is_unmatched(term.operands[0]))) {
      terms_[i].number = kOnComputedValue;
    } else if (term.kind >= TermKind::kShape && std::ranges::any_of(term.operands, is_unmatched)) {
      return Fault(
          "a condition other than Require and Range must be on the pattern's inputs and the results of its "
          "ops");
    }
  }
  node_ = nullptr;
  bool are_ops = true;
  for (const int result : form.results) {
    ForEachAlternative(form, result, [&](const Term& term) { are_ops &= term.kind == TermKind::kOp; });
    if (std::ranges::count(form.results, result) > 1) return Fault("the pattern has one result twice");
  }
  return are_ops ? absl::OkStatus() : Fault("each result of the pattern must come from an op");
}

absl::Status FormBuilder::Build(Form& form) {
  const Graph& before = *pattern_.function->body;
  const Graph& after = *replacement_.function->body;
  if (before.outputs.empty()) return FaultIn(pattern_, nullptr, "the pattern has no result");
  if (before.inputs.size() > after.inputs.size() || before.outputs.size() != after.outputs.size()) {
    return FaultIn(
        replacement_, nullptr,
        Cat("the pattern has ", before.inputs.size(), " inputs and ", before.outputs.size(),
            " outputs, and the replacement has ", after.inputs.size(), " and ", after.outputs.size()));
  }
  ASSIGN_OR_RETURN(const std::vector<int> results, AddSide(pattern_));
  form.results = arena_.SaveArray<int>(results);
  RETURN_IF_ERROR(FindRoot(form));
  ASSIGN_OR_RETURN(const std::vector<int> replacements, AddSide(replacement_));
  form.replacements = arena_.SaveArray<int>(replacements);
  // Some conditions compute terms that the match did not bind, and the others must not see those.
  std::stable_partition(conditions_.begin(), conditions_.end(),
                        [&](int term) { return terms_[term].number != kOnComputedValue; });
  form.conditions = arena_.SaveArray<int>(conditions_);
  form.terms = arena_.SaveArray<Term>(terms_);
  return absl::OkStatus();
}

}  // namespace onnxfold::patterns
