#include "kernels/movement/strided/slice_bounds.h"

#include <algorithm>
#include <limits>

#include "ir/expr_pool.h"
#include "kernels/movement/dims.h"

namespace onnxfold::movement {
namespace {

// No axis that holds elements is this long, so a bound beyond it is past either end.
constexpr int64_t kFar = int64_t{1} << 62;
constexpr int64_t kInt32End = std::numeric_limits<int32_t>::max();

bool IsFarAhead(Expr bound) { return bound.is_constant() && bound.value() >= kFar; }
bool IsFarBehind(Expr bound) { return bound.is_constant() && bound.value() <= -kFar; }

// As a Where does that chooses between a size and "to the end".
bool MentionsIntMax(Expr e) {
  if (e.is_constant()) return e.value() >= kInt32End;
  const ExprNode* node = e.node();
  if (node == nullptr || node->is_leaf()) return false;
  return node->constant >= kInt32End || std::ranges::any_of(node->terms, [](const Term& term) {
           return term.coefficient >= kInt32End || MentionsIntMax(term.factor);
         });
}

// A bound as a position, which may still lie outside the axis.
Expr Unclamped(Expr bound, Expr dim) {
  if (IsFarAhead(bound)) return dim;
  if (IsFarBehind(bound)) return -1;
  // In x[-n:], n = 0 means the front. That is no exception if the axis is then empty.
  if (!ProvenLe(0, bound) && ProvenLe(bound, 0) && ZeroImpliesZero(-bound, dim)) return bound + dim;
  return FromEitherEnd(bound, dim);
}

SliceExtent ClampForward(Expr dim, Expr start, Expr end, int64_t step) {
  // The spec offers INT_MAX as "to the end", and ONNX Runtime reads the 32-bit one so too.
  const Expr stop = end == kInt32End && !dim.is_constant() ? dim : Min(Unclamped(end, dim), dim);
  const Expr position = Unclamped(start, dim);
  const Expr first = Max(position, 0);
  const Expr span = first == position ? stop - first : Min(stop - position, stop);
  return {first, CeilDiv(Max(span, 0), step)};
}

SliceExtent ClampBackward(Expr dim, Expr start, Expr end, int64_t distance) {
  // On an empty axis `first` is -1, which gives no element.
  const Expr first = start == -1 ? dim - 1 : Min(Max(Unclamped(start, dim), 0), dim - 1);
  const Expr stop = Max(Unclamped(end, dim), -1);
  return {first, CeilDiv(Max(first - stop, 0), distance)};
}

}  // namespace

bool IsDisputedEnd(Expr end, int64_t step) {
  if (step >= 0) return false;
  if (end.is_constant()) return end == kInt64Max || end == kInt32End;
  return (HasData(end) || MentionsIntMax(end)) && !ProvenLt(end, kInt32End);
}

SliceExtent ClampSlice(Expr dim, Expr start, Expr end, int64_t step) {
  if (IsFarAhead(dim) || IsDisputedEnd(end, step)) return {};
  // With both bounds from data and either side of 0, the count has many cases, and proves nothing.
  const auto is_open = [](Expr bound) {
    return HasData(bound) && RangeOf(bound).lo < 0 && RangeOf(bound).hi > 0;
  };
  if (is_open(start) && is_open(end) && !(end - start).is_constant()) return {};
  step = std::clamp(step, -kFar, kFar);
  return step > 0 ? ClampForward(dim, start, end, step) : ClampBackward(dim, start, end, -step);
}

}  // namespace onnxfold::movement
