#include "kernels/movement/dims.h"

#include <algorithm>

#include "ir/expr_pool.h"

namespace onnxfold::movement {

absl::StatusOr<Exprs> RequireSizes(OpContext& c, Exprs sizes, std::string_view what) {
  for (Expr& size : sizes) {
    if (!size.known()) continue;
    size = AsSize(c, size);
    RETURN_IF_ERROR(c.RequireLe(0, size, Cat("zero and ", what)));
  }
  return sizes;
}

bool AllPositive(std::span<const Expr> dims) { return std::ranges::all_of(dims, IsPositive); }

bool IsSmall(const Fact& tensor) {
  const int64_t count = tensor.StaticCount();
  if (count == 0) return ElementCount(*tensor.StaticShape()).ok();
  return count > 0 && count <= kMaxElements;
}

bool ZeroImpliesZero(Expr premise, Expr consequence) {
  if (!premise.known() || !consequence.known()) return false;
  if (premise == consequence || consequence == 0 || IsPositive(premise)) return true;
  const ExprNode* node = premise.node();
  if (node == nullptr || IsPositive(consequence)) return false;
  if (ExactQuotient(consequence, premise) || ProvenLe(consequence, premise)) return true;

  const auto is_size = [](const Term& term) { return term.coefficient > 0 && ProvenLe(0, term.factor); };
  const auto implies = [&](const Term& term) { return ZeroImpliesZero(term.factor, consequence); };
  if (!std::ranges::all_of(node->terms, is_size)) return false;
  switch (node->kind) {
    case ExprKind::kSymbol:
      return Substitute(consequence,
                        [&](const ExprNode& leaf) { return &leaf == node ? 0 : Expr::Of(&leaf); }) == 0;
    // These are 0 only if all of their operands are.
    case ExprKind::kSum:
    case ExprKind::kMax:
      return node->constant == 0 && std::ranges::any_of(node->terms, implies);
    // These are 0 only if one of their operands is.
    case ExprKind::kProduct:
    case ExprKind::kMin:
    case ExprKind::kBroadcast:
      return std::ranges::all_of(node->terms, implies);
    default:
      return false;
  }
}

Outcome SetUnranked(OpContext& c, int output, DType type) {
  c.out(output) = {.kind = ValueKind::kTensor, .dtype = type};
  return Done();
}

int64_t CountOf(std::span<const int64_t> shape, size_t begin, size_t end) {
  int64_t count = 1;
  for (size_t axis = begin; axis < end; ++axis) count *= shape[axis];
  return count;
}

}  // namespace onnxfold::movement
