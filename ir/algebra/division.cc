#include <algorithm>
#include <numeric>

#include "ir/algebra/prover.h"

namespace onnxfold {
namespace {

// By degree and then by atoms: an order that multiplication keeps, as long division needs.
Term LeadingTerm(const Polynomial& sum) {
  if (sum.terms.empty()) return {sum.constant, 1};
  return *std::ranges::max_element(sum.terms, [](const Term& a, const Term& b) {
    const Atoms left = AtomsOf(a.factor);
    const Atoms right = AtomsOf(b.factor);
    if (left.size() != right.size()) return left.size() < right.size();
    return std::lexicographical_compare(left.rbegin(), left.rend(), right.rbegin(), right.rend(), IsOlder);
  });
}

bool QuotientOverflows(int64_t a, int64_t b) { return b == 0 || (a == kInt64Min && b == -1); }

int64_t FloorRemainder(int64_t a, int64_t b) {
  const int64_t remainder = b == -1 ? 0 : a % b;
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

Expr FloorDivByPositive(const Polynomial& dividend, int64_t divisor);

// No coefficient of `rest` is a multiple of `divisor`, and its constant is in [0, divisor).
Expr FloorDivOfRest(const Polynomial& rest, int64_t divisor) {
  if (rest.terms.empty()) return 0;
  if (rest.terms[0].coefficient < 0) {
    Polynomial mirrored = rest.Scaled(-1);
    mirrored.AddConstant(divisor - 1);
    return -FloorDivByPositive(mirrored, divisor);
  }
  if (const int64_t shared = std::gcd(rest.Content(), divisor); shared > 1) {
    Polynomial reduced = rest.TermsOver(shared);
    reduced.constant = rest.constant / shared;
    return FloorDivByPositive(reduced, divisor / shared);
  }
  const auto [coefficient, factor] = rest.terms[0];
  const int64_t inner = rest.terms.size() == 1 && coefficient == 1 ? ConstantDivisorOf(factor) : 0;
  if (int64_t both = 0; inner != 0 && !__builtin_mul_overflow(inner, divisor, &both)) {
    Polynomial merged(factor.node()->operand(0));
    merged.AddConstant(rest.constant, inner);
    if (merged.valid) return FloorDivByPositive(merged, both);
  }
  if (const Interval range = FloorOver(Bounds(rest), divisor); IsPoint(range)) return range.lo;
  return MakeAtom(ExprKind::kFloorDiv, {rest.Build(), divisor});
}

Expr FloorDivByPositive(const Polynomial& dividend, int64_t divisor) {
  if (!dividend.valid) return Expr::Unknown();
  Polynomial whole;
  Polynomial rest;
  whole.constant = FloorQuotient(dividend.constant, divisor);
  rest.constant = FloorRemainder(dividend.constant, divisor);
  for (const auto [coefficient, factor] : dividend.terms) {
    if (coefficient % divisor == 0) {
      whole.terms.push_back({coefficient / divisor, factor});
    } else {
      rest.terms.push_back({coefficient, factor});
    }
  }
  whole.Add(FloorDivOfRest(rest, divisor));
  return whole.Build();
}

bool IsProperRemainder(Expr a, Expr b) { return ProvenLe(0, a) && ProvenLt(a, b); }

Expr FloorDivBySymbolic(Expr a, Expr b) {
  const Polynomial divisor(b);
  if (divisor.constant != kInt64Min) {
    const int64_t content = std::gcd(divisor.Content(), divisor.constant);
    Polynomial primitive = divisor.TermsOver(content);
    primitive.constant = divisor.constant / content;
    if (const std::optional<Expr> quotient = ExactQuotient(a, primitive.Build())) {
      return FloorDiv(*quotient, content);
    }
  }
  const Polynomial dividend(a);
  if (dividend.constant == 0 && divisor.constant == 0) {
    const Expr atoms = SharedAtoms(dividend.CommonFactor(), divisor.CommonFactor());
    const int64_t number = std::gcd(dividend.Content(), divisor.Content());
    if (atoms != 1 || number != 1) {
      return FloorDiv(dividend.TermsOver(number, atoms).Build(), divisor.TermsOver(number, atoms).Build());
    }
  }
  return IsProperRemainder(a, b) ? Expr(0) : MakeAtom(ExprKind::kFloorDiv, {a, b});
}

// Unknown if something remains.
Expr LongDivision(Expr a, Expr b) {
  const Term lead = LeadingTerm(Polynomial(b));
  Polynomial rest(a);
  Polynomial quotient;
  for (size_t step = 0; step <= ExprPool::kMaxTerms + 1 && rest.valid; ++step) {
    const Term top = LeadingTerm(rest);
    if (top.coefficient == 0) return quotient.Build();
    const Expr factor = WithoutAtoms(top.factor, lead.factor);
    if (!factor.known() || top.coefficient == kInt64Min || top.coefficient % lead.coefficient != 0) break;
    quotient.AddTerm(factor, top.coefficient / lead.coefficient);
    rest.AddProduct(b, factor, -(top.coefficient / lead.coefficient));
  }
  return Expr::Unknown();
}

}  // namespace

std::optional<Expr> ExactQuotient(Expr a, Expr b) {
  if (!a.known() || !b.known() || b == 0) return std::nullopt;
  if (a == b || b == 1) return a == b ? Expr(1) : a;
  const auto divide = [=] { return LongDivision(a, b); };
  const Expr quotient =
      a.is_constant() && b.is_constant() ? divide() : ExprPool::Remembered(Memo::kQuotient, a, b, divide);
  return quotient.known() ? std::optional(quotient) : std::nullopt;
}

Expr FloorDiv(Expr a, Expr b) {
  if (!a.known() || !b.known() || b == 0) return Expr::Unknown();
  if (b == 1) return a;
  if (!b.is_constant()) return FloorDivBySymbolic(a, b);
  if (a.is_constant()) {
    if (QuotientOverflows(a.value(), b.value())) return Expr::Unknown();
    const bool rounded_up = a.value() % b.value() != 0 && (a.value() < 0) != (b.value() < 0);
    return a.value() / b.value() - (rounded_up ? 1 : 0);
  }
  return b.value() < 0 ? FloorDiv(-a, -b) : FloorDivByPositive(Polynomial(a), b.value());
}

Expr CeilDiv(Expr a, Expr b) { return -FloorDiv(-a, b); }

Expr TruncDiv(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) {
    return QuotientOverflows(a.value(), b.value()) ? Expr::Unknown() : a.value() / b.value();
  }
  if (const std::optional<Expr> quotient = ExactQuotient(a, b)) return *quotient;
  const Expr same_sign = ProvenLe(0, b) ? Le(0, a) : ProvenLe(b, 0) ? Le(a, 0) : Le(0, a * b);
  if (same_sign == 1) return FloorDiv(a, b);
  return Select(same_sign, FloorDiv(a, b), CeilDiv(a, b));
}

Expr FloorMod(Expr a, Expr b) {
  if (!a.known() || !b.known() || b == 0) return Expr::Unknown();
  if (a.is_constant() && b.is_constant()) return FloorRemainder(a.value(), b.value());
  if (b.is_constant()) return a - b * FloorDiv(a, b);
  if (ExactQuotient(a, b)) return 0;
  return IsProperRemainder(a, b) ? a : MakeAtom(ExprKind::kMod, {a, b});
}

}  // namespace onnxfold
