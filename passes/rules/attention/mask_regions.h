// What a mask holds in a region of its queries and keys, from the formula or the table that makes it.
#pragma once

#include "ir/expr_pool.h"
#include "ir/graph.h"
#include "kernels/ranges/range.h"

namespace onnxfold::attention {

// A query and a key, as expressions in positions that run over the region.
struct Region {
  Expr query;
  Expr key;
};

// The regions of scores that have `queries` rows and `keys` columns.
class ScoreGrid {
 public:
  ScoreGrid(ExprPool& pool, Expr queries, Expr keys);

  Region Diagonal(Expr offset) const { return {query_, query_ + offset}; }
  Region UpToDiagonal(Expr offset) const { return {query_, query_ + offset - distance_}; }
  Region BeyondDiagonal(Expr offset) const { return {query_, query_ + offset + 1 + distance_}; }
  Region FirstKey() const { return {query_, 0}; }
  Region All() const { return {query_, distance_}; }

  // Of a value that is broadcast to the scores.
  ValueRange RangeIn(const Value& mask, Region region) const;

  const Exprs& dims() const { return dims_; }

 private:
  Exprs dims_;
  Expr query_;
  Expr distance_;
};

// Whether every element is that number.
inline bool IsAlways(const ValueRange& range, double number) {
  return range.Within(number, number) && !range.may_be_nan;
}

}  // namespace onnxfold::attention
