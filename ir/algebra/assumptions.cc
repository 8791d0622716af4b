// Turns facts into replacements, bounds and relations on the nodes of a pool.
#include <algorithm>
#include <cstdlib>

#include "ir/algebra/prover.h"

namespace onnxfold {
namespace {

// Consequences that one fact may be followed through.
constexpr int kAssumptionFuel = 96;
constexpr size_t kMaxRelationsOfFactor = 6;

Expr Normalised(Expr e) { return Resolve(WithoutDataMark(Resolve(e))); }

bool IsNamed(const Term& term) {
  return std::ranges::all_of(AtomsOf(term.factor), [](Expr atom) { return !atom.node()->name.empty(); });
}

}  // namespace

// Each method returns false if it meets a contradiction.
class Assumer {
 public:
  explicit Assumer(ExprPool& pool) : pool_(pool) {}

  bool Equal(Expr a, Expr b) {
    a = Normalised(a);
    b = Normalised(b);
    if (a == b || !a.known() || !b.known()) return true;
    if (Eq(a, b) == 0) return false;
    Polynomial zero = Polynomial::Difference(a, b);
    if (!zero.valid || zero.constant == kInt64Min || !MayChange(zero.Build()) || !Spend()) return true;

    const int64_t content = zero.Content();
    const int64_t constant = zero.constant / content;
    zero = zero.TermsOver(content, constant == 0 ? NonzeroAtoms(zero.CommonFactor()) : Expr(1));
    zero.AddConstant(constant);
    if (const std::optional<bool> solved = SolveDivisibility(zero)) return *solved;
    if (const std::optional<size_t> term = ChooseUnknown(zero)) {
      const auto [coefficient, atom] = zero.terms[*term];
      return Replace(*atom.node(), zero.Without(*term).Scaled(-coefficient).Build());
    }
    return Within(zero.Build(), {0, 0});
  }

  bool AtMost(Expr a, Expr b) {
    if (ProvenLe(a, b)) return true;
    if (ProvenLt(b, a)) return false;
    if (ProvenLe(b, a)) return Equal(a, b);
    return Within(Normalised(b) - Normalised(a), {0, kInt64Max});
  }

  bool Within(Expr e, Interval bounds) {
    e = Normalised(e);
    const Interval known = Bounds(e);
    if (known.Within(bounds)) return true;
    if (IsEmpty(Intersect(known, bounds))) return false;
    if (!MayChange(e) || !Spend()) return true;
    const ExprNode& node = *e.node();
    if (node.kind == ExprKind::kSum) return SumWithin(Polynomial(e), bounds);
    Narrow(node, bounds);
    return OperandsWithin(node, Intersect(known, bounds));
  }

 private:
  bool Spend() { return fuel_-- > 0; }

  bool MayChange(Expr e) const {
    return e.node() != nullptr && !e.node()->has_index && e.node()->scope >= pool_.scope();
  }

  void Narrow(const ExprNode& node, Interval bounds) {
    if (node.assumed.Within(bounds) || IsEmpty(Intersect(node.assumed, bounds))) return;
    node.assumed = Intersect(node.assumed, bounds);
    pool_.NoteNewFact(node);
  }

  static Expr NonzeroAtoms(Expr factor) {
    Atoms nonzero;
    for (const Expr atom : AtomsOf(factor)) {
      if (Bounds(atom).lo > 0) nonzero.push_back(atom);
    }
    return ProductOf(nonzero);
  }

  // x == k * ((x + c) / k) + d makes x a multiple of a new leaf, plus d.
  std::optional<bool> SolveDivisibility(const Polynomial& zero) {
    if (zero.terms.size() != 2) return std::nullopt;
    const auto [sign, leaf] = zero.terms[0];
    const auto [coefficient, quotient] = zero.terms[1];
    const int64_t divisor = ConstantDivisorOf(quotient);
    if (sign != 1 || divisor == 0 || coefficient != -divisor || !leaf.node()->is_leaf() || !MayChange(leaf) ||
        !(quotient.node()->operand(0) - leaf).is_constant()) {
      return std::nullopt;
    }
    return Replace(*leaf.node(), pool_.Opaque(quotient, kQuotient) * divisor - zero.constant);
  }

  bool CanSolveFor(const Polynomial& zero, size_t i) const {
    const Expr atom = zero.terms[i].factor;
    if (std::abs(zero.terms[i].coefficient) != 1 || !atom.node()->is_atom() || !MayChange(atom)) return false;
    return std::ranges::all_of(zero.Without(i).terms, [&](const Term& other) {
      return other.factor.node()->scope <= atom.node()->scope && !Contains(other.factor, atom);
    });
  }

  // The term to express by the others: one with the newest symbol, so that a value is described by
  // what precedes it. Among the inputs' dims, total = past + seq reads better than a difference.
  std::optional<size_t> ChooseUnknown(const Polynomial& zero) const {
    if (zero.terms.size() > 2 && std::ranges::all_of(zero.terms, IsNamed)) {
      for (size_t i = 0; i < zero.terms.size(); ++i) {
        const auto same_sign = [&](const Term& term) {
          return (term.coefficient > 0) == (zero.terms[i].coefficient > 0);
        };
        if (std::ranges::count_if(zero.terms, same_sign) == 1 && CanSolveFor(zero, i)) return i;
      }
    }
    uint32_t newest = 0;
    for (const Term& term : zero.terms) newest = std::max(newest, term.factor.node()->newest_symbol);
    for (size_t i = zero.terms.size(); i-- > 0;) {
      if (zero.terms[i].factor.node()->newest_symbol == newest && CanSolveFor(zero, i)) return i;
    }
    return std::nullopt;
  }

  // What was known about `atom` passes to `value`.
  bool Replace(const ExprNode& atom, Expr value) {
    if (!value.known() || atom.replacement.known()) return true;
    const Interval bounds = Bounds(Expr::Of(&atom));
    const std::span<const Expr> listed = pool_.RelationsOf(atom);
    const Exprs relations(listed.begin(), listed.end());
    const Interval value_bounds = Intersect(bounds, Bounds(value));
    if (IsEmpty(value_bounds)) return false;
    // Resolving stops short at its depth limit, so `value` may itself be a leaf that leads back here.
    if (value.node() != nullptr && value.node()->is_leaf() && value.node()->replacement.known()) return true;
    atom.replacement = value;
    pool_.NoteNewFact(atom);
    return Within(value, bounds) && OperandsWithin(atom, value_bounds) && OperandsAround(atom, value) &&
           std::ranges::all_of(relations,
                               [&](Expr relation) { return !MayChange(relation) || AtMost(0, relation); });
  }

  bool OperandsAround(const ExprNode& atom, Expr value) {
    if (atom.kind == ExprKind::kMin) return AtMost(value, atom.operand(0)) && AtMost(value, atom.operand(1));
    if (atom.kind == ExprKind::kMax) return AtMost(atom.operand(0), value) && AtMost(atom.operand(1), value);
    return true;
  }

  void Relate(Expr non_negative) {
    for (const Term& term : Polynomial(non_negative).terms) {
      if (!MayChange(term.factor)) continue;
      auto& relations = pool_.relations_[term.factor.node()];
      if (relations.size() < kMaxRelationsOfFactor) relations.push_back(non_negative);
    }
  }

  bool SumWithin(const Polynomial& sum, Interval bounds) {
    if (sum.constant == kInt64Min) return true;
    const int64_t content = sum.Content();
    const Polynomial core = sum.TermsOver(content);
    bounds = Unscale(Plus(bounds, {-sum.constant, -sum.constant}), content);
    const Expr whole = core.Build();
    if (IsEmpty(bounds)) return false;
    if (NodeOfKind(whole, ExprKind::kSum) == nullptr) return Within(whole, bounds);

    const Interval before = Intersect(Bounds(whole), whole.node()->assumed);
    if (bounds.lo > before.lo) Relate(whole - bounds.lo);
    if (bounds.hi < before.hi) Relate(bounds.hi - whole);
    Narrow(*whole.node(), bounds);
    bounds = Intersect(bounds, before);
    for (size_t i = 0; i < core.terms.size(); ++i) {
      const Interval room = Plus(bounds, Times(Bounds(core.Without(i)), -1));
      if (!Within(core.terms[i].factor, Unscale(room, core.terms[i].coefficient))) return false;
    }
    if (const Expr common = core.CommonFactor(); common != 1) {
      return FactorsWithin({common, core.TermsOver(1, common).Build()}, bounds);
    }
    return ChoiceWithin(core, bounds);
  }

  // r + min(a, b) >= lo holds for a and for b, and likewise for max.
  bool ChoiceWithin(const Polynomial& sum, Interval bounds) {
    for (size_t i = sum.terms.size(); i-- > 0;) {
      const auto [coefficient, factor] = sum.terms[i];
      const ExprKind kind = factor.node()->kind;
      if (kind != ExprKind::kMin && kind != ExprKind::kMax) continue;
      const bool lowers = (kind == ExprKind::kMin) == (coefficient > 0);
      const Interval side = lowers ? Interval{bounds.lo, kInt64Max} : Interval{kInt64Min, bounds.hi};
      return std::ranges::all_of(factor.node()->terms, [&, scale = coefficient](const Term& operand) {
        Polynomial with_operand = sum.Without(i);
        with_operand.Add(operand.factor, scale);
        return Within(with_operand.Build(), side);
      });
    }
    return true;
  }

  bool FactorsWithin(const Atoms& factors, Interval product) {
    if (product.lo > 0) {
      const auto may_be_negative = [](Expr factor) { return Bounds(factor).lo < 0; };
      const bool signs_known = std::ranges::count_if(factors, may_be_negative) <= 1;
      return std::ranges::all_of(factors, [&](Expr factor) {
        return (!signs_known && may_be_negative(factor)) || Within(factor, {1, product.hi});
      });
    }
    // Dividing by positive factors keeps the sign.
    const auto may_vanish = [](Expr factor) { return Bounds(factor).lo < 1; };
    if (std::ranges::count_if(factors, may_vanish) != 1) return true;
    return Within(*std::ranges::find_if(factors, may_vanish), Hull(product, {0, 0}));
  }

  // The bounds hold for one of two operands, so for the one that can meet them.
  bool EitherWithin(Expr a, Expr b, Interval bounds) {
    if (IsEmpty(Intersect(Bounds(a), bounds))) return Within(b, bounds);
    return !IsEmpty(Intersect(Bounds(b), bounds)) || Within(a, bounds);
  }

  bool BothWithin(const ExprNode& node, Interval bounds) {
    return Within(node.operand(0), bounds) && Within(node.operand(1), bounds);
  }

  bool Nonzero(Expr e) {
    if (ProvenLe(0, e)) return Within(e, {1, kInt64Max});
    return !ProvenLe(e, 0) || Within(e, {kInt64Min, -1});
  }

  bool SelectWithin(const ExprNode& select, Interval bounds) {
    for (const int64_t truth : {0, 1}) {
      if (IsEmpty(Intersect(Bounds(select.operand(1 + truth)), bounds))) {
        return Within(select.operand(0), {truth, truth}) && Within(select.operand(2 - truth), bounds);
      }
    }
    return true;
  }

  bool OperandsWithin(const ExprNode& node, Interval bounds) {
    if (node.is_leaf()) return true;
    const Expr first = node.operand(0);
    switch (node.kind) {
      case ExprKind::kProduct:
        return FactorsWithin(AtomsOf(Expr::Of(&node)), bounds);
      case ExprKind::kFloorDiv:
        if (const int64_t divisor = ConstantDivisorOf(Expr::Of(&node))) {
          return Within(first, Plus(Times(bounds, divisor), {0, divisor - 1}));
        }
        return bounds.lo < 1 || Bounds(node.operand(1)).lo < 0 || Within(first, {1, kInt64Max});
      case ExprKind::kMin:
        return BothWithin(node, {bounds.lo, kInt64Max}) && EitherWithin(first, node.operand(1), bounds);
      case ExprKind::kMax:
        return BothWithin(node, {kInt64Min, bounds.hi}) && EitherWithin(first, node.operand(1), bounds);
      case ExprKind::kBroadcast:
        return BothWithin(node, Hull(bounds, {1, 1}));
      case ExprKind::kSelect:
        return SelectWithin(node, bounds);
      case ExprKind::kIsNonNegative:
        return !IsPoint(bounds) || (bounds.lo == 1 ? AtMost(0, first) : AtMost(first, -1));
      case ExprKind::kIsZero:
        return !IsPoint(bounds) || (bounds.lo == 1 ? Equal(first, 0) : Nonzero(first));
      default:
        return true;
    }
  }

  ExprPool& pool_;
  int fuel_ = kAssumptionFuel;
};

bool ExprPool::Assume(Expr condition) { return Assumer(*this).Within(condition, {1, 1}); }
bool ExprPool::AssumeEqual(Expr a, Expr b) { return a == b || Assumer(*this).Equal(a, b); }
bool ExprPool::AssumeLe(Expr a, Expr b) { return Assumer(*this).AtMost(a, b); }

}  // namespace onnxfold
