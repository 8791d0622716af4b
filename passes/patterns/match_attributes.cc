// How the matcher compares attributes and constants.
#include <algorithm>
#include <cmath>

#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"
#include "passes/patterns/matcher.h"
#include "passes/patterns/terms.h"
#include "passes/patterns/versions.h"

namespace onnxfold::patterns {
namespace {

// Larger constants are weights, and no pattern names one.
constexpr int64_t kLargestBoundConstant = 1 << 12;

bool SameAxis(int64_t a, int64_t b, int count) { return (a < 0 ? a + count : a) == (b < 0 ? b + count : b); }

bool SameSetting(const Attribute& a, const Attribute& b, int axis_count) {
  if (a.type != b.type) return false;
  if (a.type == AttributeType::kUndefined) return true;
  if (axis_count > 0 && a.type == AttributeType::kInt) return SameAxis(a.i, b.i, axis_count);
  if (axis_count > 0 && a.type == AttributeType::kInts) {
    return std::ranges::equal(a.ints, b.ints,
                              [&](int64_t x, int64_t y) { return SameAxis(x, y, axis_count); });
  }
  return a.type == AttributeType::kTensor ? TensorOf(a).Equals(TensorOf(b)) : SameValue(a, b);
}

// Exporters write a number such as the root of 2 with more digits or with fewer.
bool IsAboutLiteral(const Tensor& actual, const Tensor& wanted) {
  if (!IsFloat(actual.dtype()) || !IsFloat(wanted.dtype()) || wanted.count() != 1 || actual.count() != 1) {
    return false;
  }
  const double number = ReadReals(wanted)[0];
  const bool is_round = number * 256 == std::floor(number * 256);
  return !is_round && IsAbout(ReadReals(actual)[0], number, actual.dtype());
}

}  // namespace

bool SameAxes(const Tensor& a, const Tensor& b, int axis_count) {
  if (!a || !b || a.dtype() != DType::kInt64 || b.dtype() != DType::kInt64) return false;
  return axis_count > 0 && std::ranges::equal(a.dims(), b.dims()) &&
         std::ranges::equal(a.ReadInts(), b.ReadInts(),
                            [&](int64_t x, int64_t y) { return SameAxis(x, y, axis_count); });
}

bool Matcher::BindAttribute(std::string_view name, Attribute value, int axis_count) {
  if (const Attribute* bound = FindAttribute(attributes_, name))
    return SameSetting(*bound, value, axis_count);
  value.name = name;
  attributes_.push_back(value);
  return true;
}

bool Matcher::MatchAttributes(const Term& term, const Node& node) {
  if (term.attributes.empty() && node.attributes.empty() && !node.op->name.ends_with("max")) return true;
  const Signature* theirs = rewriter_.evaluator().SignatureOf(*node.op);
  const std::unique_ptr<const Signature> other =
      term.version != node.op->version ? FindSignature(term.domain, term.op, term.version) : nullptr;
  const Signature* ours = other != nullptr ? other.get() : theirs;

  const auto fits = [&](std::string_view name) {
    const Attribute* wanted = FindAttribute(term.attributes, name);
    const Attribute* actual = node.attribute(name);
    if (wanted == nullptr && actual != nullptr && term.domain.empty() && IsImplied(term.op, *actual))
      return true;
    // An attribute that only one of the two opsets has behaves in the other as its default does.
    const auto or_default = [&](const Attribute* stated, const Signature* own, const Signature* foreign) {
      if (stated == nullptr) stated = DefaultOf(own, name);
      if (stated == nullptr) stated = DefaultOf(foreign, name);
      return stated != nullptr ? *stated : Attribute{};
    };
    const Attribute value = or_default(actual, theirs, ours);
    const Attribute expected = or_default(wanted, ours, theirs);
    const int axis_count = name == "axis" || name == "axes" ? AxisCountOf(node) : 0;
    bool same = false;
    if (expected.reference.empty()) {
      const bool both_implied = actual == nullptr && term.domain.empty() && name != "kernel_shape" &&
                                wanted != nullptr && IsImplied(term.op, *wanted);
      same = both_implied || SameSetting(expected, value, axis_count);
    } else if (value.type == expected.type || value.type == AttributeType::kUndefined) {
      same = BindAttribute(expected.reference, value, axis_count);
    }
    return same || Stop([&] {
             const Attribute* bound = FindAttribute(attributes_, expected.reference);
             return Cat("the attribute '", name, "' of the ", term.op, " is ", TextOf(value), ", not ",
                        TextOf(bound != nullptr ? *bound : expected));
           });
  };
  const std::span<const MovedOperand> moved = MovedOperandsOf(term.domain, term.op);
  const auto fits_as_stated = [&](const Attribute& attribute) {
    return std::ranges::count(moved, attribute.name, &MovedOperand::attribute) > 0 || fits(attribute.name);
  };
  return std::ranges::all_of(term.attributes, fits_as_stated) &&
         std::ranges::all_of(node.attributes, fits_as_stated) &&
         (DefaultOf(ours, "axis") == nullptr || fits("axis"));
}

bool Matcher::SolveLiteral(const Goal& goal) {
  const Term& term = form_.terms[goal.term];
  const bool casts = term.kind == TermKind::kCastLike;
  const Attribute& stated = (casts ? form_.terms[term.operands[0]] : term).attributes[0];
  const size_t bound = attributes_.size();
  const auto differs = [&](std::string_view what) {
    return Stop([&] { return Cat("what stands for '", term.name, "' is ", what); });
  };

  if (goal.value == nullptr) {
    if (stated.reference.empty() || !BindAttribute(stated.reference, {}, 0)) return differs("left out");
  } else {
    const Fact& fact = goal.value->fact;
    if (!fact.constant && !fact.splat) return differs("not constant");
    const bool is_one_number =
        stated.reference.empty() ? std::ranges::count(stated.ints, 1) == std::ssize(stated.ints)
                                 : stated.type == AttributeType::kFloat || stated.type == AttributeType::kInt;
    Tensor actual = is_one_number ? fact.UniformValue() : Tensor();
    if (!actual) actual = fact.constant;
    if (!actual || actual.count() > kLargestBoundConstant) return differs("another constant");
    const auto other_constant = [&] {
      return Stop([&] {
        return Cat("what stands for '", term.name, "' is ",
                   actual.count() <= 8 ? TextOf(actual) : Cat("another ", fact));
      });
    };
    if (stated.reference.empty()) {
      const Tensor literal = TensorOf(stated);
      const Tensor wanted = casts ? Converted(literal, fact.dtype) : literal;
      if (!wanted || wanted.count() != actual.count()) return other_constant();
      const Tensor same_shape = actual.Reshaped(wanted.dims());
      const bool may_be_near = casts && form_.numerics == Numerics::kRounds;
      if (!wanted.Equals(same_shape) && !SameAxes(wanted, same_shape, goal.axis_count) &&
          !(may_be_near && IsAboutLiteral(actual, literal))) {
        return other_constant();
      }
    } else {
      const std::optional<Attribute> value = AttributeOf(actual, stated.type, rewriter_.model().arena);
      const bool fits = value && std::isfinite(value->f) && (casts || TensorOf(*value).dtype() == fact.dtype);
      if (!fits || !BindAttribute(stated.reference, *value, goal.axis_count)) return other_constant();
    }
    literals_.push_back(goal);
  }
  if (Solve()) return true;
  if (goal.value != nullptr) literals_.pop_back();
  attributes_.resize(bound);
  return false;
}

// Whether an operand of that shape leaves its node's shape to the operands that are not literals.
bool Matcher::IsHarmlessShape(const Goal& goal, std::span<const Expr> dims) const {
  if (!NodeOf(goal.user)->Has(kBroadcasts)) return false;
  Exprs others;
  for (const int operand : form_.terms[goal.user].operands) {
    const Value* value = operand != kOmitted ? values_[operand] : nullptr;
    const auto is_literal = [&](const Goal& literal) { return literal.value == value; };
    if (value != nullptr && value->fact.has_shape() && std::ranges::none_of(literals_, is_literal)) {
      others = BroadcastDims(others, value->fact.dims);
    }
  }
  return BroadcastsInto(dims, others);
}

bool Matcher::HoldsLiteral(const Goal& goal) {
  const Term& term = form_.terms[goal.term];
  const Fact& fact = goal.value->fact;
  const bool casts = term.kind == TermKind::kCastLike;
  if (casts &&
      (values_[term.operands[1]] == nullptr || values_[term.operands[1]]->fact.dtype != fact.dtype)) {
    return Stop([&] { return Cat("what stands for '", term.name, "' has another type"); }, 1);
  }
  const Attribute& stated = (casts ? form_.terms[term.operands[0]] : term).attributes[0];
  const Exprs dims =
      ToExprs(stated.reference.empty() ? stated.ints
                                       : TensorOf(*FindAttribute(attributes_, stated.reference)).dims());
  const bool is_one_number = std::ranges::count(dims, Expr(1)) == std::ssize(dims);
  if (fact.has_shape() && (ProvenEqual(fact.dims, dims) || (is_one_number && IsHarmlessShape(goal, dims) &&
                                                            IsHarmlessShape(goal, fact.dims)))) {
    return true;
  }
  return Stop(
      [&] { return Cat("what stands for '", term.name, "' is ", fact, ", which may change a shape"); }, 1);
}

}  // namespace onnxfold::patterns
