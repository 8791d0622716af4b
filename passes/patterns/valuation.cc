#include "passes/patterns/valuation.h"

#include <algorithm>
#include <cmath>

#include "ir/text.h"
#include "passes/edit/numbers.h"
#include "passes/patterns/terms.h"

namespace onnxfold::patterns {
namespace {

bool IsWithin(const Fact& fact, double least, double greatest, bool nan_too) {
  if (!IsNumeric(fact.dtype)) return false;
  const auto fits = [&](double x) { return std::isnan(x) ? nan_too : least <= x && x <= greatest; };
  const Tensor uniform = fact.UniformValue();
  // A weight is not read to the end to learn that it is not one number.
  const bool is_worth_reading = fact.constant && !fact.constant.is_deferred() &&
                                (least < greatest || fact.constant.count() <= kMaxElements);
  if (uniform || is_worth_reading)
    return std::ranges::all_of(ReadReals(uniform ? uniform : fact.constant), fits);
  if (IsIntegerOrBool(fact.dtype)) {
    const auto bounds_fit = [&](Interval range) {
      return fits(static_cast<double>(range.lo)) && fits(static_cast<double>(range.hi));
    };
    const auto element_fits = [&](Expr element) { return bounds_fit(RangeOf(element)); };
    if (fact.dtype != DType::kUint64 && bounds_fit(IntegerRange(fact.dtype))) return true;
    if (!fact.elements.empty() && std::ranges::all_of(fact.elements, element_fits)) return true;
  }
  return fits(fact.least) && fits(fact.greatest) && (nan_too || !fact.may_be_nan || !IsFloat(fact.dtype));
}

std::string ShapeText(const Attribute& shape) {
  std::string text;
  for (size_t i = 0; i < shape.ints.size(); ++i) {
    const std::string_view name = shape.strings[i].empty() ? "?" : shape.strings[i];
    text += Cat(i == 0 ? "" : ",", shape.ints[i] >= 0 ? Cat(shape.ints[i]) : Cat(name));
  }
  return Cat("[", text, "]");
}

}  // namespace

const Fact* Valuation::FactOf(int term) {
  if (facts_[term] == nullptr) facts_[term] = Compute(term);
  return facts_[term];
}

bool Valuation::IsOmitted(int term) const {
  if (term == kOmitted) return true;
  const Term& own = form_.terms[term];
  if (own.kind == TermKind::kCastLike) return IsOmitted(own.operands[0]);
  if (own.kind != TermKind::kConstant || own.attributes[0].reference.empty()) return false;
  const Attribute* bound = FindAttribute(attributes_, own.attributes[0].reference);
  return bound != nullptr && bound->type == AttributeType::kUndefined;
}

std::optional<std::vector<Attribute>> Valuation::AttributesOf(const Term& term) {
  Arena& arena = evaluator_.model().arena;
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : term.attributes) {
    std::optional<Attribute> value;
    if (attribute.reference.empty()) {
      value = NodeAttribute(attribute, arena);
    } else if (attribute.i == kOmitted) {
      if (const Attribute* bound = FindAttribute(attributes_, attribute.reference)) value = *bound;
    } else if (const Fact* fact = FactOf(static_cast<int>(attribute.i))) {
      const bool may_round = form_.numerics == Numerics::kRounds && fact->dtype == DType::kDouble &&
                             attribute.type != AttributeType::kTensor;
      value = AttributeOf(may_round ? Converted(fact->constant, DType::kFloat) : fact->constant,
                          attribute.type, arena);
    }
    if (!value) return std::nullopt;
    value->name = attribute.name;
    if (value->type != AttributeType::kUndefined) attributes.push_back(*value);
  }
  return attributes;
}

Tensor Valuation::Literal(const Attribute& attribute) const { return TensorOf(attribute); }

Tensor Valuation::Cast(const Tensor& tensor, int like) { return Converted(tensor, FactOf(like)->dtype); }

const Fact* Valuation::Compute(int index) {
  const Term& term = form_.terms[index];
  const auto constant = [&](const Tensor& tensor) {
    return tensor ? Keep(Fact::OfConstant(tensor)) : nullptr;
  };
  switch (term.kind) {
    case TermKind::kConstant: {
      if (term.attributes[0].reference.empty()) return constant(Literal(term.attributes[0]));
      const std::optional<std::vector<Attribute>> bound = AttributesOf(term);
      return bound && !bound->empty() ? constant(Literal(bound->front())) : nullptr;
    }
    case TermKind::kCastLike: {
      const Fact* source = FactOf(term.operands[0]);
      const Fact* like = FactOf(term.operands[1]);
      if (source == nullptr || like == nullptr) return nullptr;
      if (source->constant) return constant(Cast(source->constant, term.operands[1]));
      return source->dtype == like->dtype ? source : nullptr;
    }
    case TermKind::kOp:
      return ComputeOp(index);
    case TermKind::kOutput:
      return FactOf(term.operands[0]) != nullptr ? facts_[index] : nullptr;
    case TermKind::kEither:
      return ChoiceOf(index) != kOmitted ? FactOf(ChoiceOf(index)) : nullptr;
    default:
      return nullptr;
  }
}

const Fact* Valuation::ComputeOp(int index) {
  const Term& term = form_.terms[index];
  absl::InlinedVector<const Fact*, 4> inputs;
  for (const int operand : term.operands) {
    const bool omitted = IsOmitted(operand);
    if (inputs.emplace_back(omitted ? nullptr : FactOf(operand)) == nullptr && !omitted) return nullptr;
  }
  const std::optional<std::vector<Attribute>> attributes = AttributesOf(term);
  if (!attributes) return nullptr;
  // A recipe may outlive the call.
  Inference result = Apply(index, evaluator_.model().arena.SaveArray<Attribute>(*attributes), inputs);
  if (!result.outcome.ok() || !result.defined) return nullptr;
  // The later outputs follow the first.
  for (int i = 1; i < term.number; ++i) facts_[index + i] = Keep(std::move(result.outputs[i]));
  return Keep(std::move(result.outputs[0]));
}

Inference Valuation::Apply(int term, std::span<const Attribute> attributes,
                           std::span<const Fact* const> inputs) {
  const Term& own = form_.terms[term];
  const OpType* op = evaluator_.model().arena.New<OpType>(
      OpType{.domain = own.domain, .name = own.op, .version = own.version, .index = -1});
  return evaluator_.Apply({.op = op, .attributes = attributes, .inputs = inputs, .output_count = own.number});
}

bool Valuation::HaveOneShape(int a, int b) {
  const Fact& first = *FactOf(a);
  const Fact& second = *FactOf(b);
  return first.has_shape() && second.has_shape() && ProvenEqual(first.dims, second.dims);
}

bool Valuation::Holds(const Term& condition, NamedDims& dims) {
  if (condition.kind == TermKind::kShared) return true;
  if (condition.number != kOnComputedValue) {
    // It speaks of an alternative that was not taken.
    if (std::ranges::any_of(condition.operands, [&](int term) { return Bound(term) == nullptr; }))
      return true;
  }
  const Fact* fact = FactOf(condition.operands[0]);
  if (fact == nullptr) return false;
  const std::span<const Attribute> given = condition.attributes;
  switch (condition.kind) {
    case TermKind::kType:
      return fact->is_tensor() && std::ranges::count(given[0].ints, static_cast<int64_t>(fact->dtype)) > 0;
    case TermKind::kRange:
      return IsWithin(*fact, given[0].f, given[1].f, given[2].i != 0);
    case TermKind::kSameShape:
      return HaveOneShape(condition.operands[0], condition.operands[1]);
    case TermKind::kIsConstant:
      return static_cast<bool>(fact->constant);
    case TermKind::kRequire:
      return fact->dtype == DType::kBool && IsWithin(*fact, 1, 1, false);
    default:
      break;
  }
  if (!fact->has_shape() || fact->dims.size() != given[0].ints.size()) return false;
  for (size_t i = 0; i < fact->dims.size(); ++i) {
    const std::string_view name = given[0].strings[i];
    if (given[0].ints[i] >= 0 && !ProvenEqual(fact->dims[i], Expr(given[0].ints[i]))) return false;
    if (name.empty()) continue;
    const auto named = std::ranges::find(dims, name, &NamedDims::value_type::first);
    if (named == dims.end()) {
      dims.emplace_back(name, fact->dims[i]);
    } else if (!ProvenEqual(named->second, fact->dims[i])) {
      return false;
    }
  }
  return true;
}

const Term* Valuation::FailedCondition() {
  NamedDims dims;
  for (const int condition : form_.conditions) {
    if (!Holds(form_.terms[condition], dims)) return &form_.terms[condition];
  }
  return nullptr;
}

std::string DescribeFailure(const Form& form, const Term& condition) {
  const std::string start = Cat("'", form.terms[condition.operands[0]].name, "' is not proven to ");
  const std::span<const Attribute> given = condition.attributes;
  switch (condition.kind) {
    case TermKind::kShape:
      return Cat(start, "have the shape ", ShapeText(given[0]));
    case TermKind::kType: {
      std::string types;
      for (const int64_t type : given[0].ints) types += Cat(types.empty() ? "" : " or ", DTypeFromCode(type));
      return Cat(start, "be ", types);
    }
    case TermKind::kRange:
      return Cat(start, "lie from ", TextOf(given[0]), " to ", TextOf(given[1]));
    case TermKind::kSameShape:
      return Cat(start, "have the shape of '", form.terms[condition.operands[1]].name, "'");
    default:
      return Cat(start, condition.kind == TermKind::kRequire ? "be true" : "be constant");
  }
}

}  // namespace onnxfold::patterns
