// Where a run of Reshapes and Transposes puts each element, whatever shapes it passes through.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/expr.h"

namespace onnxfold {

// The permutation that undoes `perm`.
Ints Inverse(std::span<const int64_t> perm);

// A list with an entry for each axis, as a Transpose by `perm` orders it.
Ints Permuted(std::span<const int64_t> entries, std::span<const int64_t> perm);
Exprs Permuted(std::span<const Expr> entries, std::span<const int64_t> perm);

// For each of `dims`, the index of the one of `runs` that it is a factor of, and -1 for a dim of 1. No
// value unless each run is exactly the product of consecutive dims.
std::optional<Ints> AssignToRuns(std::span<const Expr> dims, std::span<const Expr> runs);

// The source, viewed as a tensor with one axis for each block, and then transposed. A Reshape leaves
// that as it is. If a symbolic size is 0 there are no elements, and so none can be misplaced.
class Arrangement {
 public:
  explicit Arrangement(std::span<const Expr> source_dims);

  // Applies a Transpose of the elements under the shape `dims`. False, leaving this unusable, if an
  // axis would cut a block at a place that is not proven to be a whole factor.
  bool Transpose(std::span<const Expr> dims, std::span<const int64_t> perm);

  bool keeps_order() const { return blocks_.size() <= 1; }
  // The blocks' sizes in the source's order, and in the result's.
  Exprs SourceSizes() const;
  Exprs ResultSizes() const;
  // For each block of the result, its position in the source.
  Ints Permutation() const;

 private:
  struct Block {
    Expr size;
    int64_t position;
  };

  void Cut(size_t i, Expr outer, Expr inner);
  void JoinNeighbours();

  std::vector<Block> blocks_;  // In the result's order.
};

}  // namespace onnxfold
