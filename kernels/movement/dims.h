// Reasoning about dims that several movement ops share.
#pragma once

#include <span>

#include "kernels/op/op_context.h"

namespace onnxfold::movement {

// An operand's element, or something computed from one, where it becomes a dim.
inline Expr AsSize(OpContext& c, Expr e) { return HasData(e) ? c.exprs().AsDim(e) : e; }

// A list of sizes, each of which is required not to be negative.
absl::StatusOr<Exprs> RequireSizes(OpContext& c, Exprs sizes, std::string_view what);

inline bool IsPositive(Expr e) { return ProvenLe(1, e); }
bool AllPositive(std::span<const Expr> dims);
inline bool IsEmpty(const Fact& tensor) { return std::ranges::count(tensor.dims, Expr(0)) > 0; }
// Whether a tensor's shape is static, with so few elements that they may be tracked as expressions.
bool IsSmall(const Fact& tensor);

// Whether `consequence` is proven to be 0 wherever `premise` is. Neither is ever negative.
bool ZeroImpliesZero(Expr premise, Expr consequence);

// A position that counts from the end of an axis if it is negative.
inline Expr FromEitherEnd(Expr index, Expr dim) { return Select(Lt(index, 0), index + dim, index); }

// For an output whose rank depends on an operand of unknown length.
Outcome SetUnranked(OpContext& c, int output, DType type);

// The product of dims [begin, end) of a shape whose element count fits.
int64_t CountOf(std::span<const int64_t> shape, size_t begin, size_t end);

// A static shape as rows along one axis: `outer` groups of `length` runs of `inner` elements.
struct AxisSplit {
  AxisSplit(std::span<const int64_t> shape, int axis)
      : outer(CountOf(shape, 0, axis)), length(shape[axis]), inner(CountOf(shape, axis + 1, shape.size())) {}

  int64_t outer;
  int64_t length;
  int64_t inner;
};

}  // namespace onnxfold::movement
