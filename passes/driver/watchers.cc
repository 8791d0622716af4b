#include "passes/driver/watchers.h"

#include <utility>

namespace onnxfold {

void Watchers::Watch(Node& node) {
  for (const std::span<Value* const> values : {node.inputs(), node.outputs()}) {
    for (const Value* value : values) {
      if (value != nullptr) WatchFact(value->fact, node);
    }
  }
}

void Watchers::WatchFact(const Fact& fact, Node& node) {
  for (const Expr dim : fact.dims) WatchExpr(dim, node);
  for (const Expr element : fact.elements) WatchExpr(element, node);
  WatchExpr(fact.formula, node);
}

void Watchers::WatchExpr(Expr e, Node& node) {
  if (e.node() == nullptr) return;
  if (e.node()->kind == ExprKind::kSymbol || e.node()->kind == ExprKind::kOpaque) {
    std::vector<Node*>& nodes = by_symbol_[e.node()->newest_symbol];
    if (nodes.empty() || nodes.back() != &node) nodes.push_back(&node);
    return;
  }
  for (const Term& term : e.node()->terms) WatchExpr(term.factor, node);
}

// Whoever mentions an expression mentions all of its symbols, and the newest is likely the rarest.
std::vector<Node*> Watchers::Take(const ExprNode& changed) {
  const auto found = by_symbol_.find(changed.newest_symbol);
  return found != by_symbol_.end() ? std::exchange(found->second, {}) : std::vector<Node*>();
}

}  // namespace onnxfold
