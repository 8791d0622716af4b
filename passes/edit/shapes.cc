#include "passes/edit/shapes.h"

#include <algorithm>

#include "passes/edit/match.h"

namespace onnxfold {

bool IsNeverEmpty(const Value* value) {
  return value->fact.has_shape() &&
         std::ranges::all_of(value->fact.dims, [](Expr dim) { return ProvenLe(1, dim); });
}

bool SameShape(const Value* a, const Value* b) {
  return a->fact.has_shape() && b->fact.has_shape() && ProvenEqual(a->fact.dims, b->fact.dims);
}

bool HasRank(const Value* value, int rank) { return value->fact.has_shape() && value->fact.rank() == rank; }

bool HasOneElement(const Value* value) { return value->fact.StaticCount() == 1; }

Exprs WithRank(std::span<const Expr> dims, int rank) {
  Exprs padded(std::max<size_t>(rank, dims.size()) - dims.size(), Expr(1));
  padded.insert(padded.end(), dims.begin(), dims.end());
  return padded;
}

Exprs BroadcastDims(std::span<const Expr> a, std::span<const Expr> b) {
  Exprs dims = WithRank(a, static_cast<int>(b.size()));
  const size_t offset = dims.size() - b.size();
  for (size_t i = 0; i < b.size(); ++i) dims[offset + i] = Broadcast(dims[offset + i], b[i]);
  return dims;
}

bool HasShapeOfOperand(const Node& node, size_t i) {
  const Value* operand = node.input(i);
  if (SameShape(operand, node.output())) return true;
  const std::span<const Expr> shape =
      operand->fact.has_shape() ? std::span<const Expr>(operand->fact.dims) : std::span<const Expr>();
  return std::ranges::all_of(node.inputs(), [&](const Value* other) {
    return other == operand ||
           (other != nullptr && other->fact.has_shape() && BroadcastsInto(other->fact.dims, shape));
  });
}

}  // namespace onnxfold
