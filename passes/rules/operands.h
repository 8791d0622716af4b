// The constant operands of Slice, Pad, Transpose and the reductions, the same for every opset.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "passes/edit/rewriter.h"

namespace onnxfold {

struct AxisRange {
  int64_t axis = 0;  // Not negative.
  int64_t start = 0;
  int64_t end = 0;
  int64_t step = 1;
};

// One for each axis that the node names. No value unless they are constant and the rank is known.
std::optional<std::vector<AxisRange>> RangesOf(const Node& slice);
// A range with a positive step, brought to 0 <= start <= end <= length.
AxisRange Clamped(AxisRange range, int64_t length);
Value* EmitRanges(Rewriter& rewriter, Value* input, std::span<const AxisRange> ranges);

// The amounts before each axis of the input, and then those after each.
std::optional<Ints> PadsOf(const Node& pad);
// The number that a Pad in constant mode fills with.
std::optional<double> FillOf(const Node& pad);
// `pad` once more, on another input and with other amounts.
Value* EmitPadLike(Rewriter& rewriter, const Node& pad, Value* input, std::span<const int64_t> pads);

// A Transpose's permutation, if it is a valid one.
std::optional<Ints> PermutationOf(const Node& transpose);
// A Reduce op's axes, sorted and not negative, with all of them spelled out where it names none.
std::optional<Ints> ReducedAxesOf(const Node& reduce);
// `reduce` once more, on another input and over other axes, of which there is at least one.
Value* EmitReduceLike(Rewriter& rewriter, const Node& reduce, Value* input, const Ints& axes, bool keep_dims);
// The axis of a view's result that is `axis` of its input, or the other way round.
std::optional<int> SameAxisInView(std::span<const Expr> from, int axis, std::span<const Expr> to);

}  // namespace onnxfold
