#include "ir/algebra/prover.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "ir/algebra/witness.h"

namespace onnxfold {
namespace {

// Goals that one proof may look at.
constexpr int kProofFuel = 40;

// Exporters write numbers near the int64 extremes for "no limit". What is computed from dims and
// modest numbers does not overflow, and is taken to stay clear of these too.
constexpr int64_t kBeyondAnySize = kInt64Max - (int64_t{1} << 32);
constexpr int64_t kModest = int64_t{1} << 31;

bool IsModest(int64_t value) { return value > -kModest && value < kModest; }

bool IsPlainSize(const Term& term) {
  const ExprNode* node = term.factor.node();
  if (!IsModest(term.coefficient)) return false;
  if (node == nullptr) return IsModest(term.factor.value());
  if (node->kind == ExprKind::kOpaque) return node->constant == kQuotient && IsPlainSize(node->terms[0]);
  return !node->has_data && IsModest(node->constant) && std::ranges::all_of(node->terms, IsPlainSize);
}

Polynomial WithAtomReplaced(const Polynomial& sum, Expr atom, Expr value) {
  Polynomial result;
  result.constant = sum.constant;
  for (const Term& term : sum.terms) {
    const Expr rest = WithoutAtoms(term.factor, atom);
    if (rest.known()) {
      result.AddProduct(value, rest, term.coefficient);
    } else {
      result.AddTerm(term.factor, term.coefficient);
    }
  }
  return result;
}

// Expressions that an atom is at most, or at least.
Atoms LimitsOf(const ExprNode& atom, bool upper) {
  const auto at_least = [&](size_t i, int64_t least) { return Bounds(atom.operand(i)).lo >= least; };
  Atoms limits;
  switch (atom.kind) {
    case ExprKind::kMin:
    case ExprKind::kMax:
      if (upper == (atom.kind == ExprKind::kMin)) limits = {atom.operand(0), atom.operand(1)};
      break;
    case ExprKind::kBroadcast:
      if (!upper && at_least(1, 1)) limits.push_back(atom.operand(0));
      if (!upper && at_least(0, 1)) limits.push_back(atom.operand(1));
      break;
    case ExprKind::kIndex:
      if (upper) limits.push_back(atom.operand(0) - 1);
      break;
    case ExprKind::kMod:
      if (upper && at_least(1, 0)) limits.push_back(atom.operand(1) - 1);
      [[fallthrough]];
    case ExprKind::kFloorDiv:
      if (upper && at_least(0, 0) && at_least(1, 0)) limits.push_back(atom.operand(0));
      break;
    default:
      break;
  }
  return limits;
}

// One search for a proof that a polynomial is not negative.
class Proof {
 public:
  bool Shows(const Polynomial& goal) {
    if (!goal.valid || fuel_ == 0) return false;
    --fuel_;
    const Interval bounds = Bounds(goal);
    if (bounds.lo >= 0 || bounds.hi < 0) return bounds.lo >= 0;
    if (goal.constant >= kBeyondAnySize && std::ranges::all_of(goal.terms, IsPlainSize)) return true;
    return ByCaseCondition(goal) || ByCases(goal) || ByQuotient(goal) || ByLimit(goal) ||
           ByCommonFactor(goal) || ByRelation(goal);
  }

 private:
  bool ByCaseCondition(const Polynomial& goal) const {
    return std::ranges::any_of(conditions_, [&](const Polynomial& condition) {
      Polynomial rest = goal;
      rest.Add(condition, -1);
      return Bounds(rest).lo >= 0;
    });
  }

  bool ShowsCase(const Polynomial& goal, Expr atom, Expr value, Polynomial condition) {
    conditions_.push_back(std::move(condition));
    const bool shown = Shows(WithAtomReplaced(goal, atom, value));
    conditions_.pop_back();
    return shown;
  }

  bool ShowsBothBranches(const Polynomial& goal, const ExprNode& select) {
    Polynomial if_true;
    Polynomial if_false;
    if (const ExprNode* test = NodeOfKind(select.operand(0), ExprKind::kIsNonNegative)) {
      if_true.Add(test->operand(0));
      if_false = Polynomial::Difference(-1, test->operand(0));
    }
    return ShowsCase(goal, Expr::Of(&select), select.operand(1), if_true) &&
           ShowsCase(goal, Expr::Of(&select), select.operand(2), if_false);
  }

  bool ShowsBothOperands(const Polynomial& goal, const ExprNode& atom) {
    const int64_t sign = atom.kind == ExprKind::kMax ? 1 : atom.kind == ExprKind::kMin ? -1 : 0;
    const Polynomial lead = Polynomial::Difference(atom.operand(0), atom.operand(1));
    return ShowsCase(goal, Expr::Of(&atom), atom.operand(0), lead.Scaled(sign)) &&
           ShowsCase(goal, Expr::Of(&atom), atom.operand(1), lead.Scaled(-sign));
  }

  // Splits on the newest atom that equals one of its operands, and has no operand for a limit.
  bool ByCases(const Polynomial& goal) {
    for (size_t i = goal.terms.size(); i-- > 0;) {
      const bool positive = goal.terms[i].coefficient > 0;
      for (const Expr atom : AtomsOf(goal.terms[i].factor)) {
        const ExprNode& node = *atom.node();
        if (node.kind == ExprKind::kSelect) return ShowsBothBranches(goal, node);
        if (node.kind == ExprKind::kBroadcast || node.kind == (positive ? ExprKind::kMin : ExprKind::kMax)) {
          return ShowsBothOperands(goal, node);
        }
      }
    }
    return false;
  }

  // x - (k - 1) <= k * (x / k) <= x, and an integer above -1 is not negative.
  bool ByQuotient(const Polynomial& goal) {
    for (size_t i = goal.terms.size(); i-- > 0;) {
      const auto [coefficient, factor] = goal.terms[i];
      const int64_t divisor = ConstantDivisorOf(factor);
      if (divisor == 0) continue;
      Polynomial scaled = goal.Without(i).Scaled(divisor);
      scaled.Add(factor.node()->operand(0), coefficient);
      scaled.AddConstant(divisor - 1, 1 - std::max<int64_t>(coefficient, 0));
      return Shows(scaled);
    }
    return false;
  }

  bool ByLimit(const Polynomial& goal) {
    for (size_t i = goal.terms.size(); i-- > 0;) {
      const auto [coefficient, factor] = goal.terms[i];
      for (const Expr atom : AtomsOf(factor)) {
        for (const Expr limit : LimitsOf(*atom.node(), coefficient < 0)) {
          const Expr rest = WithoutAtoms(factor, atom);
          if (Bounds(rest).lo < 0) break;
          Polynomial smaller = goal.Without(i);
          smaller.AddProduct(limit, rest, coefficient);
          if (Shows(smaller)) return true;
        }
      }
    }
    return false;
  }

  // With f >= 1 and q >= 0, f * q is at least q.
  bool ByCommonFactor(const Polynomial& goal) {
    const Expr common = goal.terms.size() < 2 ? Expr(1) : goal.CommonFactor();
    if (common == 1 || Bounds(common).lo < (goal.constant < 0 ? 1 : 0)) return false;
    Polynomial quotient = goal.TermsOver(1, common);
    quotient.AddConstant(std::min<int64_t>(goal.constant, 0));
    return Shows(quotient);
  }

  // Cancels one term against an assumed relation.
  bool ByRelation(const Polynomial& goal) {
    for (const auto [coefficient, factor] : goal.terms) {
      for (const Expr relation : factor.node()->pool->RelationsOf(*factor.node())) {
        if (std::ranges::find(relations_in_use_, relation) != relations_in_use_.end()) continue;
        const Polynomial known(relation);
        const int64_t theirs = known.CoefficientOf(factor);
        if (theirs == 0 || (theirs > 0) != (coefficient > 0)) continue;
        Polynomial rest = goal.Scaled(std::abs(theirs));
        rest.Add(known, -std::abs(coefficient));
        relations_in_use_.push_back(relation);
        const bool shown = Shows(rest);
        relations_in_use_.pop_back();
        if (shown) return true;
      }
    }
    return false;
  }

  int fuel_ = kProofFuel;
  absl::InlinedVector<Polynomial, 2> conditions_;  // Not negative in the case at hand.
  Atoms relations_in_use_;
};

bool SearchProof(Expr a, Expr b, int64_t margin) {
  if (HasCounterExample(WithoutDataMark(a), WithoutDataMark(b), margin)) return false;
  Polynomial goal = Polynomial::Difference(WithoutDataMark(b), WithoutDataMark(a));
  goal.AddConstant(-margin);
  if (goal.valid) return Proof().Shows(goal);
  // The difference of a number near an extreme and a size need not fit.
  const Polynomial low(a);
  const Polynomial high(b);
  return std::ranges::all_of(low.terms, IsPlainSize) && std::ranges::all_of(high.terms, IsPlainSize) &&
         static_cast<__int128>(high.constant) - low.constant > kBeyondAnySize;
}

}  // namespace

bool IsAtMost(Expr a, Expr b, int64_t margin) {
  if (!a.known() || !b.known()) return false;
  if (a == b) return margin <= 0;
  const Interval left = Bounds(a);
  const Interval right = Bounds(b);
  if (static_cast<__int128>(left.hi) + margin <= right.lo) return true;
  if (static_cast<__int128>(left.lo) + margin > right.hi) return false;
  if (margin != 0 && margin != 1) return SearchProof(a, b, margin);
  const auto search = [=] { return Expr(SearchProof(a, b, margin) ? 1 : 0); };
  return ExprPool::Remembered(margin == 0 ? Memo::kAtMost : Memo::kBelow, a, b, search) == 1;
}

bool ProvenLe(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) return a.value() <= b.value();
  return IsAtMost(Resolve(a), Resolve(b));
}

bool ProvenLt(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) return a.value() < b.value();
  return IsAtMost(Resolve(a), Resolve(b), 1);
}

bool ProvenEqual(Expr a, Expr b) {
  if (a == b || (a.is_constant() && b.is_constant())) return a == b && a.known();
  return ProvenLe(a, b) && ProvenLe(b, a);
}

bool ProvenEqual(std::span<const Expr> a, std::span<const Expr> b) {
  return std::ranges::equal(a, b, [](Expr x, Expr y) { return ProvenEqual(x, y); });
}

Truth Prove(Expr condition) {
  const Interval range = RangeOf(condition);
  if (range.lo > 0 || range.hi < 0) return Truth::kTrue;
  return range == Interval{0, 0} ? Truth::kFalse : Truth::kUnknown;
}

}  // namespace onnxfold
