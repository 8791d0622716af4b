// Rebuilds expressions from changed parts.
#include <algorithm>

#include "ir/algebra/prover.h"

namespace onnxfold {
namespace {

// Replacements and opaque parts may nest as deep as a graph is long, so walks through them are cut off.
constexpr int kMaxResolveDepth = 64;
constexpr int kMaxOpaqueVisits = 64;

// `node` is not a leaf. An atom is simplified again even if its operands stay: its bounds may be new.
Expr Rebuild(const ExprNode& node, absl::FunctionRef<Expr(Expr)> map) {
  Exprs operands;
  for (const Term& term : node.terms) operands.push_back(map(term.factor));
  if (!node.is_atom() && std::ranges::equal(operands, node.terms, {}, {}, &Term::factor))
    return Expr::Of(&node);
  switch (node.kind) {
    case ExprKind::kSum: {
      Polynomial sum;
      sum.constant = node.constant;
      for (size_t i = 0; i < operands.size(); ++i) sum.Add(operands[i], node.terms[i].coefficient);
      return sum.Build();
    }
    case ExprKind::kProduct:
      return Product(operands);
    case ExprKind::kFloorDiv:
      return FloorDiv(operands[0], operands[1]);
    case ExprKind::kMod:
      return FloorMod(operands[0], operands[1]);
    case ExprKind::kMin:
      return Min(operands[0], operands[1]);
    case ExprKind::kMax:
      return Max(operands[0], operands[1]);
    case ExprKind::kBroadcast:
      return Broadcast(operands[0], operands[1]);
    case ExprKind::kSelect:
      return Select(operands[0], operands[1], operands[2]);
    case ExprKind::kIsNonNegative:
      return Le(0, operands[0]);
    case ExprKind::kIsZero:
      return Eq(operands[0], 0);
    default:
      return Expr::Of(&node);
  }
}

// Follows a chain of leaves that replace each other, and shortens it.
Expr FinalReplacement(const ExprNode& node) {
  Expr last = node.replacement;
  while (last.node() != nullptr && last.node()->is_leaf() && last.node()->replacement.known()) {
    last = last.node()->replacement;
  }
  for (const ExprNode* link = &node; link->replacement != last;) {
    link = std::exchange(link->replacement, last).node();
  }
  return last;
}

Expr ResolveOnce(const ExprNode& node) {
  const Expr self = Expr::Of(&node);
  if (node.replacement.known()) return Resolve(FinalReplacement(node));
  if (const Interval range = Bounds(self); IsPoint(range) && !node.has_index) return range.lo;
  if (node.kind == ExprKind::kIndex) {
    return node.pool->Index(static_cast<int>(node.constant), Resolve(node.operand(0)));
  }
  if (!node.is_leaf()) return Rebuild(node, Resolve);
  return node.as_size.known() && node.as_size.node()->replacement.known() ? Resolve(node.as_size) : self;
}

Expr EvaluateWithin(Expr e, absl::FunctionRef<Expr(const ExprNode&)> symbol, int& visits) {
  return Substitute(e, [&](const ExprNode& leaf) {
    if (leaf.kind != ExprKind::kOpaque) return symbol(leaf);
    if (leaf.constant == kTooLarge && ++visits > kMaxOpaqueVisits) return Expr::Unknown();
    return EvaluateWithin(leaf.operand(0), symbol, visits);
  });
}

}  // namespace

Expr Resolve(Expr e) {
  const ExprNode* node = e.node();
  if (node == nullptr) return e;
  ExprPool& pool = *node->pool;
  if (node->resolved_epoch == pool.epoch()) return node->resolved;
  if (pool.resolve_depth_ == kMaxResolveDepth) return e;
  // While it is being resolved it stands for itself, which ends any cycle of replacements.
  node->resolved = e;
  node->resolved_epoch = pool.epoch();
  ++pool.resolve_depth_;
  const Expr resolved = ResolveOnce(*node);
  --pool.resolve_depth_;
  if (resolved.known()) node->resolved = resolved;
  return node->resolved;
}

Expr Substitute(Expr e, absl::FunctionRef<Expr(const ExprNode&)> leaf) {
  const ExprNode* node = e.node();
  if (node == nullptr) return e;
  return node->is_leaf() ? leaf(*node) : Rebuild(*node, [&](Expr part) { return Substitute(part, leaf); });
}

Expr WithoutDataMark(Expr e) {
  if (!HasData(e)) return e;
  const ExprNode& node = *e.node();
  if (!node.as_size.known()) {
    const Expr plain = node.is_leaf() ? node.pool->Opaque(e, kDataAsSize) : Rebuild(node, WithoutDataMark);
    if (!node.is_leaf()) node.as_size = plain.known() ? plain : e;
  }
  return node.as_size;
}

bool Contains(Expr e, Expr part) {
  if (e == part) return true;
  const ExprNode* node = e.node();
  if (node == nullptr || node->kind == ExprKind::kOpaque) return false;
  return std::ranges::any_of(node->terms, [&](const Term& term) { return Contains(term.factor, part); });
}

Expr EvaluateExpr(Expr e, absl::FunctionRef<Expr(const ExprNode&)> symbol) {
  int visits = 0;
  return EvaluateWithin(e, symbol, visits);
}

std::optional<Ints> ToInts(std::span<const Expr> list) {
  Ints values;
  for (const Expr e : list) {
    if (!e.is_constant()) return std::nullopt;
    values.push_back(e.value());
  }
  return values;
}

}  // namespace onnxfold
