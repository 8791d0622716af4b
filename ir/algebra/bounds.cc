#include <algorithm>
#include <numeric>

#include "ir/algebra/prover.h"

namespace onnxfold {
namespace {

constexpr int kMaxEliminations = 6;

Interval QuotientBounds(Interval a, Interval b) {
  if (b.lo < 0) return {};
  const Interval by_least = FloorOver(a, std::max<int64_t>(b.lo, 1));
  if (b.hi == kInt64Max) return Hull(by_least, {a.lo < 0 ? -1 : 0, a.hi < 0 ? -1 : 0});
  return Hull(by_least, FloorOver(a, std::max<int64_t>(b.hi, 1)));
}

Interval RemainderBounds(Interval a, Interval b) {
  if (b.lo < 0) return Hull(b, {0, 0});
  const int64_t hi = b.hi == kInt64Max ? kInt64Max : std::max<int64_t>(b.hi - 1, 0);
  return {0, a.lo >= 0 ? std::min(hi, a.hi) : hi};
}

Interval BroadcastBounds(Interval a, Interval b) {
  if (a.lo < 1 || b.lo < 1) return Hull(a, b);
  return {std::max(a.lo, b.lo), std::max(a.hi, b.hi)};
}

Interval ProductBounds(const ExprNode& product) {
  Interval bounds = {1, 1};
  for (const Term& term : product.terms) bounds = Times(bounds, Bounds(term.factor));
  return bounds;
}

// What is assumed about a sum is kept on its terms alone, over their content.
Interval AssumedBounds(const Polynomial& sum) {
  const ExprPool& pool = *sum.terms[0].factor.node()->pool;
  if (!pool.has_relations()) return {};
  const int64_t content = sum.Content();
  const ExprNode* core = pool.Find(ExprKind::kSum, 0, sum.TermsOver(content).terms);
  return core == nullptr ? Interval{} : Plus(Times(core->assumed, content), {sum.constant, sum.constant});
}

Interval SumBounds(const Polynomial& sum, int eliminations) {
  if (!sum.valid) return {};
  Interval bounds = {sum.constant, sum.constant};
  for (const Term& term : sum.terms) bounds = Plus(bounds, Times(Bounds(term.factor), term.coefficient));
  if (sum.terms.size() < 2) return bounds;
  bounds = Intersect(bounds, AssumedBounds(sum));
  if (eliminations == 0) return bounds;

  // k * (x / k) is x less a remainder, and x may cancel other terms. This is what bounds x % k.
  for (size_t i = sum.terms.size(); i-- > 0;) {
    const auto [coefficient, factor] = sum.terms[i];
    const int64_t divisor = ConstantDivisorOf(factor);
    if (divisor == 0) continue;
    const int64_t shared = std::gcd(coefficient, divisor);
    Polynomial scaled = sum.Without(i).Scaled(divisor / shared);
    scaled.Add(factor.node()->operand(0), coefficient / shared);
    const Interval remainder = Times({0, divisor - 1}, -coefficient / shared);
    return Intersect(bounds, Unscale(Plus(SumBounds(scaled, eliminations - 1), remainder), divisor / shared));
  }
  return bounds;
}

Interval DerivedBounds(const ExprNode& node) {
  const auto operand = [&](size_t i) { return Bounds(node.operand(i)); };
  switch (node.kind) {
    case ExprKind::kSymbol:
    case ExprKind::kOpaque:
      return node.as_size.known() ? node.as_size.node()->assumed : Interval{};
    case ExprKind::kIndex:
      return RemainderBounds({}, {0, operand(0).hi});
    case ExprKind::kSum:
      return Bounds(Polynomial(Expr::Of(&node)));
    case ExprKind::kProduct:
      return ProductBounds(node);
    case ExprKind::kFloorDiv:
      return QuotientBounds(operand(0), operand(1));
    case ExprKind::kMod:
      return RemainderBounds(operand(0), operand(1));
    case ExprKind::kMin:
      return {std::min(operand(0).lo, operand(1).lo), std::min(operand(0).hi, operand(1).hi)};
    case ExprKind::kMax:
      return {std::max(operand(0).lo, operand(1).lo), std::max(operand(0).hi, operand(1).hi)};
    case ExprKind::kBroadcast:
      return BroadcastBounds(operand(0), operand(1));
    case ExprKind::kSelect:
      return Hull(operand(1), operand(2));
    case ExprKind::kIsNonNegative:
    case ExprKind::kIsZero:
      return {0, 1};
  }
  return {};
}

}  // namespace

Interval Bounds(const Polynomial& sum) { return SumBounds(sum, kMaxEliminations); }

Interval Bounds(Expr e) {
  if (e.is_constant()) return {e.value(), e.value()};
  const ExprNode* node = e.node();
  if (node == nullptr) return {};
  if (node->range_epoch != node->pool->epoch()) {
    const Interval range = Intersect(node->assumed, DerivedBounds(*node));
    // Only assumptions that no run meets leave nothing. Callers need not cope with that.
    node->range = IsEmpty(range) ? node->assumed : range;
    node->range_epoch = node->pool->epoch();
  }
  return node->range;
}

Interval RangeOf(Expr e) {
  e = Resolve(e);
  return HasData(e) ? Intersect(Bounds(e), Bounds(WithoutDataMark(e))) : Bounds(e);
}

}  // namespace onnxfold
