#include "passes/rules/layout/arrangement.h"

namespace onnxfold {
namespace {

std::optional<Expr> WholeQuotient(Expr a, Expr b) {
  if (!a.known() || !b.known() || a == Expr(0) || b == Expr(0)) return std::nullopt;
  return a == b ? Expr(1) : ExactQuotient(a, b);
}

}  // namespace

Ints Inverse(std::span<const int64_t> perm) {
  Ints inverse(perm.size());
  for (int64_t i = 0; i < std::ssize(perm); ++i) inverse[perm[i]] = i;
  return inverse;
}

Ints Permuted(std::span<const int64_t> entries, std::span<const int64_t> perm) {
  Ints moved;
  for (const int64_t axis : perm) moved.push_back(entries[axis]);
  return moved;
}

Exprs Permuted(std::span<const Expr> entries, std::span<const int64_t> perm) {
  Exprs moved;
  for (const int64_t axis : perm) moved.push_back(entries[axis]);
  return moved;
}

std::optional<Ints> AssignToRuns(std::span<const Expr> dims, std::span<const Expr> runs) {
  Ints assigned;
  int64_t run = -1;
  Expr left = 1;
  for (const Expr dim : dims) {
    if (dim == Expr(1)) {
      assigned.push_back(-1);
      continue;
    }
    if (left == Expr(1)) {
      if (++run == std::ssize(runs)) return std::nullopt;
      left = runs[run];
    }
    const std::optional<Expr> rest = WholeQuotient(left, dim);
    if (!rest) return std::nullopt;
    left = *rest;
    assigned.push_back(run);
  }
  if (left != Expr(1) || run + 1 != std::ssize(runs)) return std::nullopt;
  return assigned;
}

Arrangement::Arrangement(std::span<const Expr> source_dims) {
  const Expr count = Product(source_dims);
  if (count != Expr(1)) blocks_.push_back({count, 0});
}

bool Arrangement::Transpose(std::span<const Expr> dims, std::span<const int64_t> perm) {
  std::vector<size_t> first_block = {0};
  size_t next = 0;
  for (Expr left : dims) {
    for (; left != Expr(1); ++next) {
      if (next == blocks_.size()) return false;
      if (const std::optional<Expr> rest = WholeQuotient(left, blocks_[next].size)) {
        left = *rest;
      } else if (const std::optional<Expr> inner = WholeQuotient(blocks_[next].size, left)) {
        Cut(next, left, *inner);
        left = 1;
      } else {
        return false;
      }
    }
    first_block.push_back(next);
  }
  if (next != blocks_.size()) return false;

  std::vector<Block> moved;
  for (const int64_t axis : perm) {
    for (size_t i = first_block[axis]; i < first_block[axis + 1]; ++i) moved.push_back(blocks_[i]);
  }
  blocks_ = std::move(moved);
  JoinNeighbours();
  return true;
}

void Arrangement::Cut(size_t i, Expr outer, Expr inner) {
  const int64_t position = blocks_[i].position;
  for (Block& block : blocks_) block.position += block.position > position ? 1 : 0;
  blocks_[i].size = outer;
  blocks_.insert(blocks_.begin() + static_cast<ptrdiff_t>(i) + 1, {inner, position + 1});
}

void Arrangement::JoinNeighbours() {
  for (ptrdiff_t i = std::ssize(blocks_) - 1; i > 0; --i) {
    const int64_t position = blocks_[i].position;
    if (blocks_[i - 1].position + 1 != position) continue;
    blocks_[i - 1].size = blocks_[i - 1].size * blocks_[i].size;
    blocks_.erase(blocks_.begin() + i);
    for (Block& block : blocks_) block.position -= block.position > position ? 1 : 0;
  }
}

Exprs Arrangement::SourceSizes() const {
  Exprs sizes(blocks_.size());
  for (const Block& block : blocks_) sizes[block.position] = block.size;
  return sizes;
}

Exprs Arrangement::ResultSizes() const {
  Exprs sizes;
  for (const Block& block : blocks_) sizes.push_back(block.size);
  return sizes;
}

Ints Arrangement::Permutation() const {
  Ints perm;
  for (const Block& block : blocks_) perm.push_back(block.position);
  return perm;
}

}  // namespace onnxfold
