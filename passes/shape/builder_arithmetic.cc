// How the builder computes an expression that it cannot read.
#include <algorithm>
#include <numeric>

#include "passes/edit/match.h"
#include "passes/shape/builder.h"

namespace onnxfold {
namespace {

constexpr int kDeepestSearch = 16;
constexpr size_t kMostTried = 512;
constexpr size_t kMostHints = 3;

constexpr int64_t kModSince = 10;
constexpr int64_t kIntegerMinMaxSince = 12;

Expr WithoutConstant(Expr e) {
  const ExprNode* sum = NodeOfKind(e, ExprKind::kSum);
  return sum != nullptr ? e - sum->constant : e;
}

}  // namespace

void ShapeBuilder::RememberOffset(Expr e) {
  std::vector<Expr>& known = at_offset_[WithoutConstant(e)];
  if (known.size() < kMostHints && std::ranges::count(known, e) == 0) known.push_back(e);
}

void ShapeBuilder::LearnHints(const Node& node) {
  constexpr std::string_view kBinaryOps[] = {"Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"};
  const auto* op = std::ranges::find_if(kBinaryOps, [&](std::string_view name) { return node.Is(name); });
  if (op == std::end(kBinaryOps) || node.inputs().size() != 2 || IntOf(node, "fmod", 0) != 0) return;
  const Fact& result = node.output()->fact;
  if ((result.dtype != DType::kInt64 && result.dtype != DType::kInt32) || result.rank() > 1) return;
  const std::optional<Exprs> left = node.input(0)->fact.IntElements();
  const std::optional<Exprs> right = node.input(1)->fact.IntElements();
  for (size_t i = 0; left && right && i < result.elements.size(); ++i) {
    const Hint hint = {*op, (*left)[i % left->size()], (*right)[i % right->size()]};
    const Expr e = result.elements[i];
    // Data that wrapped in an int32 would not in an int64.
    const bool is_portable = result.dtype == DType::kInt64 || !HasData(e);
    if (e.is_constant() || e == hint.left || e == hint.right || !is_portable) continue;
    if (std::vector<Hint>& hints = hints_[e]; hints.size() < kMostHints) hints.push_back(hint);
  }
}

Piece* ShapeBuilder::Scalar(Expr e, int rank) {
  if (!e.known()) return nullptr;
  if (e.is_constant()) return plan_.Constant({e.value()}, rank);
  // The null entry also ends a cycle of hints.
  if (const auto [entry, is_new] = tried_.try_emplace({e, rank}, nullptr); !is_new) return entry->second;
  Piece* best = Read(e, rank);
  const auto may_improve = [&] { return plan_.Price(best) > Plan::kNodePrice; };
  if (may_improve() && depth_ < kDeepestSearch && tried_.size() < kMostTried) {
    ++depth_;
    best = Cheaper(Compute(e, rank), best);
    --depth_;
  }
  if (Piece* other = may_improve() ? Read(e, 1 - rank) : nullptr) {
    best = Cheaper(best, plan_.New(rank == 0 ? "Squeeze" : "Unsqueeze", {other}, {}, {e}, rank));
  }
  return tried_[{e, rank}] = best;
}

Piece* ShapeBuilder::Binary(const Hint& step, Expr result, int rank) {
  const bool is_extreme = step.op == "Min" || step.op == "Max";
  if ((is_extreme && opset_ < kIntegerMinMaxSince) || (step.op == "Mod" && opset_ < kModSince))
    return nullptr;
  const auto with_ranks = [&](int left, int right) {
    Piece* first = Scalar(step.left, left);
    return first == nullptr ? nullptr
                            : plan_.New(step.op, {first, Scalar(step.right, right)}, {}, {result}, rank);
  };
  Piece* best = with_ranks(rank, rank);
  // A scalar broadcasts to a vector for free.
  if (rank == 1 && !step.left.is_constant() && plan_.Price(best) > Plan::kNodePrice)
    best = Cheaper(best, with_ranks(0, 1));
  if (rank == 1 && !step.right.is_constant() && plan_.Price(best) > Plan::kNodePrice)
    best = Cheaper(best, with_ranks(1, 0));
  return best;
}

Piece* ShapeBuilder::Compute(Expr e, int rank) {
  Piece* best = nullptr;
  if (const auto found = at_offset_.find(WithoutConstant(e)); found != at_offset_.end()) {
    for (const Expr base : found->second) {
      if (base != e) best = Cheaper(best, Binary({"Add", base, e - base}, e, rank));
    }
  }
  if (const auto found = hints_.find(e); found != hints_.end()) {
    for (const Hint& hint : found->second) best = Cheaper(best, Binary(hint, e, rank));
  }
  // The canonical form orders its steps otherwise than the model did, and on data they might overflow.
  if (plan_.Price(best) <= Plan::kNodePrice || (HasData(e) && RangeOf(e) == Interval())) return best;
  const ExprNode& node = *e.node();
  return Cheaper(best, node.kind == ExprKind::kSum ? ComputeSum(e, node, rank) : ComputeAtom(e, node, rank));
}

Piece* ShapeBuilder::ComputeSum(Expr e, const ExprNode& sum, int rank) {
  const Term& last = sum.terms.back();
  if (sum.terms.size() == 1 && sum.constant == 0)
    return Binary({"Mul", last.factor, last.coefficient}, e, rank);
  Piece* best = nullptr;
  int64_t divisor = sum.constant;
  for (const Term& term : sum.terms) {
    if (term.coefficient == kInt64Min || sum.constant == kInt64Min) return nullptr;
    divisor = std::gcd(divisor, term.coefficient);
  }
  if (divisor > 1) best = Binary({"Mul", FloorDiv(e, divisor), divisor}, e, rank);
  if (sum.constant != 0) best = Cheaper(best, Binary({"Add", e - sum.constant, sum.constant}, e, rank));

  const Expr part = last.factor * last.coefficient;
  if (last.coefficient < 0) {
    best = Cheaper(best, Binary({"Sub", e - part, -part}, e, rank));
  } else if (sum.terms.size() > 1) {
    best = Cheaper(best, Binary({"Add", e - part, part}, e, rank));
  }
  for (const Term& term : sum.terms) {
    // The canonical form of a remainder is a - k * floor(a / k).
    const ExprNode* quotient = NodeOfKind(term.factor, ExprKind::kFloorDiv);
    if (quotient != nullptr && ProvenLe(1, quotient->operand(1)) &&
        FloorMod(quotient->operand(0), quotient->operand(1)) == e) {
      best = Cheaper(best, Binary({"Mod", quotient->operand(0), quotient->operand(1)}, e, rank));
    }
  }
  if (const ExprNode* product = NodeOfKind(last.factor, ExprKind::kProduct);
      product != nullptr && sum.constant == 0) {
    for (const Term& factor : product->terms) {
      const std::optional<Expr> rest = ExactQuotient(e, factor.factor);
      if (rest) best = Cheaper(best, Binary({"Mul", factor.factor, *rest}, e, rank));
    }
  }
  return best;
}

Piece* ShapeBuilder::ComputeAtom(Expr e, const ExprNode& node, int rank) {
  if (node.kind == ExprKind::kProduct) {
    const Expr last = node.terms.back().factor;
    const std::optional<Expr> rest = ExactQuotient(e, last);
    return rest ? Binary({"Mul", *rest, last}, e, rank) : nullptr;
  }
  if (node.terms.size() != 2) return nullptr;
  const Expr left = node.operand(0);
  const Expr right = node.operand(1);
  // An operand that was never a value of the model has not been shown to fit.
  if ((HasData(left) && RangeOf(left).hi == kInt64Max && !left.node()->is_atom()) ||
      (HasData(right) && RangeOf(right).hi == kInt64Max && !right.node()->is_atom())) {
    return nullptr;
  }
  switch (node.kind) {
    case ExprKind::kFloorDiv:
      return ProvenLe(0, left) && ProvenLe(1, right) ? Binary({"Div", left, right}, e, rank) : nullptr;
    case ExprKind::kMod:
      return ProvenLe(1, right) ? Binary({"Mod", left, right}, e, rank) : nullptr;
    case ExprKind::kMin:
      return Binary({"Min", left, right}, e, rank);
    case ExprKind::kMax:
      return Binary({"Max", left, right}, e, rank);
    case ExprKind::kBroadcast:
      return ProvenLe(1, left) && ProvenLe(1, right) ? Binary({"Max", left, right}, e, rank) : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace onnxfold
