#include "kernels/op/symbolic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace onnxfold {
namespace {

bool HasConstantOutside(Expr e, Interval range) {
  if (e.is_constant()) return !Interval{e.value(), e.value()}.Within(range);
  const ExprNode& node = *e.node();
  if (node.is_leaf()) return false;
  return HasConstantOutside(node.constant, range) || std::ranges::any_of(node.terms, [&](const Term& term) {
           return HasConstantOutside(term.coefficient, range) || HasConstantOutside(term.factor, range);
         });
}

// `e` as an element of `type`, or Unknown if it might wrap there.
Expr InType(Expr e, DType type) {
  if (!e.known()) return e;
  const Interval allowed = IntegerRange(type);
  const Interval range = RangeOf(e);
  if (e.is_constant() || e.node()->kind == ExprKind::kSymbol || type != DType::kInt64) {
    if (range.Within(allowed)) return e;
  }
  // Arithmetic on dims is assumed not to overflow these two types. That on data may.
  if (HasData(e)) return type == DType::kInt64 && range.lo > kInt64Min && range.hi < kInt64Max ? e : Expr();
  if (type == DType::kInt64) return e;
  return type == DType::kInt32 && !HasConstantOutside(e, allowed) ? e : Expr::Unknown();
}

// For each element of a result, the position of the operand's element that is broadcast to it.
Ints BroadcastPositions(const Ints& from, const Ints& to, int64_t count) {
  Ints positions(count);
  for (int64_t i = 0; i < count; ++i) {
    int64_t rest = i;
    int64_t stride = 1;
    for (size_t back = 1; back <= from.size(); ++back) {
      const int64_t length = from[from.size() - back];
      if (length != 1) positions[i] += rest % length * stride;
      rest /= to[to.size() - back];
      stride *= length;
    }
  }
  return positions;
}

struct SmallOperand {
  Ints shape;
  Exprs elements;
};

// Applies `scalar` across operands that are broadcast to output 0, which is small and static.
Exprs MapElements(OpContext& c, std::span<const SmallOperand> operands,
                  absl::FunctionRef<Expr(std::span<const Expr>)> scalar) {
  const int64_t count = c.OutCount(0);
  const Ints shape = c.OutShape(0);
  absl::InlinedVector<Ints, 3> positions;
  for (const SmallOperand& operand : operands) {
    if (operand.shape.size() > shape.size()) return {};
    positions.push_back(BroadcastPositions(operand.shape, shape, count));
  }
  Exprs results;
  Exprs arguments(operands.size());
  for (int64_t i = 0; i < count; ++i) {
    for (size_t k = 0; k < operands.size(); ++k) {
      arguments[k] = operands[k].elements.empty() ? Expr::Unknown() : operands[k].elements[positions[k][i]];
    }
    results.push_back(scalar(arguments));
  }
  return results;
}

// An operand's elements in terms of the position in a result of shape `to`.
Expr BroadcastFormula(const Fact& fact, const Exprs& to, ExprPool& pool) {
  if (fact.splat) return Fact::OfConstant(fact.splat).IntElements().value_or(Exprs(1))[0];
  if (fact.StaticCount() == 1) return fact.IntElements().value_or(Exprs(1))[0];
  if (!HasIndex(fact.formula)) return fact.formula;
  return Substitute(fact.formula, [&](const ExprNode& leaf) {
    if (leaf.kind != ExprKind::kIndex) return leaf.has_index ? Expr::Unknown() : Expr::Of(&leaf);
    if (leaf.constant >= std::min<int64_t>(fact.rank(), std::ssize(to))) return Expr::Unknown();
    const Expr own = fact.dims[fact.rank() - 1 - leaf.constant];
    const Expr length = to[to.size() - 1 - leaf.constant];
    const Expr index = pool.Index(static_cast<int>(leaf.constant), length);
    // Either the lengths agree, or the operand's is 1.
    return ProvenEqual(own, length) ? index : Min(index, own - 1);
  });
}

bool WantsSymbols(OpContext& c) { return !c.is_recipe() && c.out(0).has_shape() && !c.InputsAreConstant(); }

bool IsSmallResult(OpContext& c) { return c.OutCount(0) > 0 && c.OutCount(0) <= kMaxElements; }

// Below this, a float type holds every whole number. It is 0 for the types that dims do not pass through.
int64_t ExactLimit(DType type) {
  return type == DType::kFloat ? int64_t{1} << 24 : type == DType::kDouble ? int64_t{1} << 53 : 0;
}

bool AreExactIn(const Exprs& numerators, DType type) {
  return std::ranges::all_of(numerators, [&](Expr e) {
    return e.known() && RangeOf(e).Within({0, ExactLimit(type) - 1});
  });
}

bool IsPowerOfTwo(int64_t value) { return std::has_single_bit(static_cast<uint64_t>(value)); }

constexpr int64_t kLargestDenominator = 1 << 20;

struct Fractions {
  SmallOperand numerators;
  int64_t denominator = 1;
};

std::optional<Fractions> FractionsOf(const Fact& fact) {
  if (ExactLimit(fact.dtype) == 0) return std::nullopt;
  if (!fact.elements.empty()) return Fractions{{*fact.StaticShape(), fact.elements}, fact.denominator};
  if (!fact.constant || fact.constant.count() > kMaxElements) return std::nullopt;
  std::vector<double> reals(fact.constant.count());
  ConvertElements(fact.dtype, fact.constant.Read().data(), DType::kDouble, reals.data(), std::ssize(reals));
  Fractions fractions = {{*fact.StaticShape()}};
  const auto scaled = [&](double real) { return real * static_cast<double>(fractions.denominator); };
  for (const double real : reals) {
    if (std::signbit(real) || !(real < static_cast<double>(ExactLimit(DType::kFloat)))) return std::nullopt;
    while (scaled(real) != std::floor(scaled(real))) {
      fractions.denominator *= 2;
      if (fractions.denominator > kLargestDenominator) return std::nullopt;
    }
  }
  for (const double real : reals) fractions.numerators.elements.push_back(static_cast<int64_t>(scaled(real)));
  return fractions;
}

void SetFractions(OpContext& c, Exprs numerators, int64_t denominator) {
  if (denominator > kLargestDenominator || !AreExactIn(numerators, c.out(0).dtype)) return;
  c.SetElements(0, std::move(numerators));
  c.out(0).denominator = denominator;
}

void CombineFractions(OpContext& c, FloatStep step, const Fractions& a, const Fractions& b) {
  const std::array operands = {a.numerators, b.numerators};
  if (step == FloatStep::kDiv) {
    // A quotient of a numerator within the exact range errs by less than one over the denominator.
    const Exprs& divisors = b.numerators.elements;
    if (divisors.empty() || !divisors[0].is_constant() || divisors[0].value() <= 0) return;
    if (std::ranges::count(divisors, divisors[0]) != std::ssize(divisors)) return;
    SetFractions(c, MapElements(c, operands, [&](auto x) { return x[0] * b.denominator; }),
                 SaturatingMul(a.denominator, divisors[0].value()));
  } else if (step == FloatStep::kMul) {
    SetFractions(c, MapElements(c, operands, [](auto x) { return x[0] * x[1]; }),
                 a.denominator * b.denominator);
  } else {
    const int64_t common = std::max(a.denominator, b.denominator);
    const auto combine = [&](std::span<const Expr> x) {
      const Expr left = x[0] * (common / a.denominator);
      const Expr right = x[1] * (common / b.denominator);
      if (step == FloatStep::kAdd) return left + right;
      if (step == FloatStep::kSub) return left - right;
      return step == FloatStep::kMin ? Min(left, right) : Max(left, right);
    };
    SetFractions(c, MapElements(c, operands, combine), common);
  }
}

}  // namespace

void MapSymbolic(OpContext& c, absl::FunctionRef<Expr(std::span<const Expr>)> scalar) {
  const DType type = c.out(0).dtype;
  if (!IsIntegerOrBool(type) || !WantsSymbols(c)) return;
  for (int i = 0; i < c.input_count(); ++i) {
    if (c.has_input(i) && !IsIntegerOrBool(c.in(i).dtype)) return;
    c.out(0).overgrown |= c.in(i).overgrown || std::ranges::any_of(c.in(i).elements, IsOvergrown);
  }
  if (c.out(0).overgrown) return;
  const auto checked = [&](std::span<const Expr> arguments) {
    // `scalar` could not tell an unknown operand from an omitted one.
    for (int i = 0; i < c.input_count(); ++i) {
      if (c.has_input(i) && !arguments[i].known()) return Expr::Unknown();
    }
    const Expr result = scalar(arguments);
    // A result that is one of the operands, as of Where or Min, has not wrapped.
    const bool passed_on =
        type == c.in(c.input_count() - 1).dtype && std::ranges::count(arguments, result) > 0;
    return passed_on ? result : InType(result, type);
  };
  if (IsSmallResult(c)) {
    absl::InlinedVector<SmallOperand, 3> operands(c.input_count());
    for (int i = 0; i < c.input_count(); ++i) {
      if (std::optional<Exprs> elements = c.in(i).IntElements())
        operands[i] = {c.Shape(i), *std::move(elements)};
    }
    c.SetElements(0, MapElements(c, operands, checked));
    return;
  }
  Exprs formulas(c.input_count());
  for (int i = 0; i < c.input_count(); ++i) {
    if (!c.has_input(i)) continue;
    formulas[i] = BroadcastFormula(c.in(i), c.out(0).dims, c.exprs());
    if (!formulas[i].known()) return;
  }
  c.out(0).formula = checked(formulas);
}

void ReduceSymbolic(OpContext& c, std::span<const int64_t> axes,
                    absl::FunctionRef<Expr(Expr, Expr)> combine) {
  const Fact& input = c.in(0);
  if (!WantsSymbols(c) || !IsIntegerOrBool(input.dtype) || input.elements.empty() || !IsSmallResult(c))
    return;
  const Ints shape = c.Shape(0);
  Ints kept = shape;
  for (const int64_t axis : axes) kept[axis] = 1;
  const Ints targets = BroadcastPositions(kept, shape, c.Count(0));
  std::vector<std::optional<Expr>> totals(c.OutCount(0));
  for (size_t i = 0; i < targets.size(); ++i) {
    std::optional<Expr>& total = totals[targets[i]];
    total = total ? InType(combine(*total, input.elements[i]), input.dtype) : input.elements[i];
  }
  Exprs elements;
  for (const std::optional<Expr>& total : totals) elements.push_back(total.value_or(Expr::Unknown()));
  c.SetElements(0, std::move(elements));
}

void CastSymbolic(OpContext& c) {
  const Fact& input = c.in(0);
  Fact& output = c.out(0);
  if (c.is_recipe() || input.constant || !output.has_shape()) return;
  const bool whole = IsIntegerOrBool(input.dtype);
  if (IsIntegerOrBool(output.dtype)) {
    const bool widens = whole && IntegerRange(input.dtype).Within(IntegerRange(output.dtype));
    const auto convert = [&](Expr e) {
      if (output.dtype == DType::kBool) return Not(Eq(e, 0));
      return widens ? e : InType(FloorDiv(e, input.denominator), output.dtype);
    };
    for (const Expr element : input.elements) output.elements.push_back(convert(element));
    if (input.formula.known()) output.formula = convert(input.formula);
  } else if (!input.elements.empty() && ExactLimit(output.dtype) > 0 && IsPowerOfTwo(input.denominator)) {
    SetFractions(c, input.elements, input.denominator);
  }
}

void FloatSymbolic(OpContext& c, FloatStep step) {
  if (!WantsSymbols(c) || !IsSmallResult(c)) return;
  if (c.in(0).elements.empty() && c.in(1).elements.empty()) return;
  const std::optional<Fractions> a = FractionsOf(c.in(0));
  if (!a) return;
  if (step == FloatStep::kFloor || step == FloatStep::kCeil) {
    Exprs rounded = a->numerators.elements;
    for (Expr& e : rounded)
      e = step == FloatStep::kFloor ? FloorDiv(e, a->denominator) : CeilDiv(e, a->denominator);
    SetFractions(c, std::move(rounded), 1);
    return;
  }
  const std::optional<Fractions> b = FractionsOf(c.in(1));
  if (c.input_count() == 2 && b && IsPowerOfTwo(a->denominator) && IsPowerOfTwo(b->denominator)) {
    CombineFractions(c, step, *a, *b);
  }
}

}  // namespace onnxfold
