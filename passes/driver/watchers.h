// The nodes whose facts mention each symbol, so that a new fact about one revisits only those.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/expr_pool.h"
#include "ir/graph.h"

namespace onnxfold {

// It only saves rounds: whatever it misses, as through a relation of two symbols, the next round finds.
class Watchers {
 public:
  void Watch(Node& node);
  // The nodes that may mention `changed`. They no longer watch it.
  std::vector<Node*> Take(const ExprNode& changed);

 private:
  void WatchFact(const Fact& fact, Node& node);
  void WatchExpr(Expr e, Node& node);

  absl::flat_hash_map<uint32_t, std::vector<Node*>> by_symbol_;
};

}  // namespace onnxfold
