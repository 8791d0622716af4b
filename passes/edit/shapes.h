// What is proven about the shapes of values, as rules ask it.
#pragma once

#include <span>

#include "ir/graph.h"

namespace onnxfold {

// These are false where a rank is not known.
bool IsNeverEmpty(const Value* value);
bool SameShape(const Value* a, const Value* b);
bool HasRank(const Value* value, int rank);
bool HasOneElement(const Value* value);
Exprs BroadcastDims(std::span<const Expr> a, std::span<const Expr> b);
// `dims` after as many ones as make it that long.
Exprs WithRank(std::span<const Expr> dims, int rank);
// Whether the result of a broadcasting node is proven to have the shape of its operand `i`.
bool HasShapeOfOperand(const Node& node, size_t i);

}  // namespace onnxfold
