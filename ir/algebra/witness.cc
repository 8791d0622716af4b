#include "ir/algebra/witness.h"

#include <algorithm>
#include <array>

#include "ir/algebra/prover.h"

namespace onnxfold {
namespace {

// Gives each leaf a value. Constants fold through the ordinary operations, and overflow gives Unknown.
class Sample {
 public:
  // With 0, each size is its least.
  explicit Sample(int64_t spread) : spread_(spread) {}

  // Unknown if the sample breaks an assumption, or may break one.
  Expr ValueOf(Expr e) const {
    const ExprNode* node = e.node();
    if (node == nullptr) return e;
    const bool is_related = node->pool->has_relations() && !node->pool->RelationsOf(*node).empty();
    if (is_related || node->has_index || node->replacement.known()) return Expr::Unknown();
    const Expr value = node->is_leaf() ? LeafValue(*node) : Compute(*node);
    const bool fits = value.is_constant() && Interval{value.value(), value.value()}.Within(Bounds(e));
    return fits ? value : Expr::Unknown();
  }

 private:
  Expr LeafValue(const ExprNode& leaf) const {
    const Interval range = Bounds(Expr::Of(&leaf));
    const int64_t least = std::clamp<int64_t>(0, range.lo, range.hi);
    return std::min(SaturatingAdd(least, spread_ * (3 + leaf.id % 7)), range.hi);
  }

  Expr Compute(const ExprNode& node) const {
    Exprs x;
    for (const Term& term : node.terms) {
      if (!x.emplace_back(ValueOf(term.factor)).known()) return Expr::Unknown();
    }
    switch (node.kind) {
      case ExprKind::kSum: {
        Expr sum = node.constant;
        for (size_t i = 0; i < x.size(); ++i) sum = sum + x[i] * node.terms[i].coefficient;
        return sum;
      }
      case ExprKind::kProduct:
        return Product(x);
      case ExprKind::kFloorDiv:
        return FloorDiv(x[0], x[1]);
      case ExprKind::kMin:
        return std::min(x[0].value(), x[1].value());
      case ExprKind::kMax:
        return std::max(x[0].value(), x[1].value());
      default:
        return Expr::Unknown();
    }
  }

  int64_t spread_;
};

}  // namespace

bool HasCounterExample(Expr a, Expr b, int64_t margin) {
  return std::ranges::any_of(std::array{11, 0}, [&](int64_t spread) {
    const Sample sample(spread);
    const Expr room = sample.ValueOf(b) - sample.ValueOf(a);
    return room.is_constant() && room.value() < margin;
  });
}

}  // namespace onnxfold
