// Operations that compare their operands, or choose among them.
#include <algorithm>

#include "ir/algebra/prover.h"

namespace onnxfold {
namespace {

// Longer chains of one operation are not taken apart, which bounds the proofs that each step tries.
constexpr size_t kMaxChain = 6;

void Flatten(ExprKind kind, Expr e, Atoms& operands) {
  const ExprNode* node = NodeOfKind(e, kind);
  if (node == nullptr || operands.size() >= kMaxChain || node->weight > 8 * kMaxChain) {
    operands.push_back(e);
    return;
  }
  for (const Term& term : node->terms) Flatten(kind, term.factor, operands);
}

// An associative, commutative operation. `absorbs(x, y)` says that it gives x for those two.
Expr Chain(ExprKind kind, Expr a, Expr b, bool (*absorbs)(Expr, Expr)) {
  if (!a.known() || !b.known()) return Expr::Unknown();
  if (a == b) return a;
  if (b.is_constant() || (!a.is_constant() && IsOlder(b, a))) std::swap(a, b);
  if (absorbs(a, b)) return a;
  if (absorbs(b, a)) return b;

  Atoms left;
  Atoms right;
  Flatten(kind, a, left);
  Flatten(kind, b, right);
  if (left.size() + right.size() > 2) {
    const auto drop_absorbed = [&](Atoms& from, const Atoms& by) {
      const auto absorbed = std::remove_if(from.begin(), from.end(), [&](Expr y) {
        return std::ranges::any_of(by, [&](Expr x) { return x == y || absorbs(x, y); });
      });
      from.erase(absorbed, from.end());
    };
    drop_absorbed(right, left);
    drop_absorbed(left, right);
  }
  left.insert(left.end(), right.begin(), right.end());
  std::ranges::sort(left, {}, [](Expr e) { return e.is_constant() ? UINT32_MAX : e.node()->id; });
  Expr result = left[0];
  for (size_t i = 1; i < left.size(); ++i) result = MakeAtom(kind, {result, left[i]});
  return result;
}

bool NeverOne(Expr e) { return ProvenLt(1, e) || ProvenLt(e, 1); }

// Where the two broadcast, the result is x unless x alone is 1.
bool BroadcastAbsorbs(Expr x, Expr y) {
  if (y == 1 || NeverOne(x)) return true;
  if (ProvenLe(y, x) && (ProvenLe(1, y) || ProvenLe(x, y))) return true;
  const ExprNode* least = NodeOfKind(y, ExprKind::kMin);
  return least != nullptr && ((least->operand(0) == x && ProvenLe(1, least->operand(1))) ||
                              (least->operand(1) == x && ProvenLe(1, least->operand(0))));
}

Expr IsNonNegative(const Polynomial& sum) {
  if (!sum.valid) return Expr::Unknown();
  if (sum.terms.empty()) return sum.constant >= 0 ? 1 : 0;
  const int64_t content = sum.Content();
  if (content < 0) {
    Polynomial opposite = sum.Scaled(-1);
    opposite.AddConstant(-1);
    return Not(IsNonNegative(opposite));
  }
  Polynomial reduced = sum.TermsOver(content);
  reduced.constant = FloorQuotient(sum.constant, content);
  return MakeAtom(ExprKind::kIsNonNegative, {reduced.Build()});
}

// Whether a and b are equal wherever `zero` is 0.
bool AgreeAtZero(Expr zero, Expr a, Expr b) {
  if (ExactQuotient(a - b, zero)) return true;
  const Polynomial sum(zero);
  if (sum.terms.size() != 1 || sum.terms[0].coefficient != 1) return false;
  const auto at_zero = [&](const ExprNode& leaf) {
    return Expr::Of(&leaf) == sum.terms[0].factor ? -Expr(sum.constant) : Expr::Of(&leaf);
  };
  return sum.terms[0].factor.node()->is_leaf() && Substitute(a - b, at_zero) == 0;
}

}  // namespace

Expr Min(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) return std::min(a.value(), b.value());
  return Chain(ExprKind::kMin, a, b, ProvenLe);
}

Expr Max(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) return std::max(a.value(), b.value());
  return Chain(ExprKind::kMax, a, b, [](Expr x, Expr y) { return ProvenLe(y, x); });
}

Expr Abs(Expr a) { return Max(a, -a); }

Expr Broadcast(Expr a, Expr b) {
  if (a == 1 || a == b) return b;
  if (b == 1) return a;
  if (a.is_constant() && b.is_constant()) return Expr::Unknown();
  return Chain(ExprKind::kBroadcast, a, b, BroadcastAbsorbs);
}

Expr Eq(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) return a == b ? 1 : 0;
  if (ProvenUnequal(a, b)) return 0;
  if (ProvenEqual(a, b)) return 1;
  const Polynomial difference = Polynomial::Difference(a, b);
  if (!difference.valid || difference.constant == kInt64Min) return Expr::Unknown();
  const int64_t content = difference.Content();
  if (difference.constant % content != 0) return 0;
  Polynomial reduced = difference.TermsOver(content);
  reduced.constant = difference.constant / content;
  return MakeAtom(ExprKind::kIsZero, {reduced.Build()});
}

Expr Le(Expr a, Expr b) {
  if (ProvenLe(a, b)) return 1;
  return ProvenLt(b, a) ? 0 : IsNonNegative(Polynomial::Difference(b, a));
}

Expr Lt(Expr a, Expr b) { return Not(Le(b, a)); }
Expr Not(Expr a) { return Expr(1) - a; }
Expr And(Expr a, Expr b) { return Min(a, b); }
Expr Or(Expr a, Expr b) { return Max(a, b); }

Expr Select(Expr condition, Expr if_true, Expr if_false) {
  if (const Truth truth = Prove(condition); truth != Truth::kUnknown) {
    return truth == Truth::kTrue ? if_true : if_false;
  }
  if (!condition.known() || !if_true.known() || !if_false.known()) return Expr::Unknown();
  if (if_true == if_false) return if_true;
  if (const ExprNode* opposite = Not(condition).node(); opposite != nullptr && opposite->is_atom()) {
    condition = Expr::Of(opposite);
    std::swap(if_true, if_false);
  }
  if (if_true == 1 && if_false == 0) return condition;
  if (if_true == 0 && if_false == 1) return Not(condition);

  const ExprNode& test = *condition.node();
  if (test.kind == ExprKind::kIsZero && AgreeAtZero(test.operand(0), if_true, if_false)) return if_false;
  if (test.kind == ExprKind::kIsNonNegative) {
    const auto is_tested = [&](Expr lead) {
      return lead.known() && (lead == test.operand(0) || lead - 1 == test.operand(0));
    };
    if (is_tested(if_true - if_false)) return Max(if_true, if_false);
    if (is_tested(if_false - if_true)) return Min(if_true, if_false);
  }
  return MakeAtom(ExprKind::kSelect, {condition, if_true, if_false});
}

}  // namespace onnxfold
