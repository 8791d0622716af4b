#include "passes/rules/operands.h"

#include <algorithm>
#include <numeric>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"

namespace onnxfold {
namespace {

// `axes` made positive, or the first `count` axes if it is empty.
std::optional<Ints> DistinctAxes(std::optional<Ints> axes, size_t count, int rank) {
  if (!axes || count > static_cast<size_t>(rank)) return std::nullopt;
  if (axes->empty()) {
    axes->resize(count);
    std::iota(axes->begin(), axes->end(), 0);
  }
  if (axes->size() != count) return std::nullopt;
  std::vector<bool> seen(rank);
  for (int64_t& axis : *axes) {
    const std::optional<int> position = AxisIn(axis, rank);
    if (!position || seen[*position]) return std::nullopt;
    seen[*position] = true;
    axis = *position;
  }
  return axes;
}

}  // namespace

std::optional<std::vector<AxisRange>> RangesOf(const Node& slice) {
  if (slice.input(0) == nullptr || !slice.input(0)->fact.has_shape()) return std::nullopt;
  const std::optional<Ints> starts = IntsOf(slice, "starts", 1);
  const std::optional<Ints> ends = IntsOf(slice, "ends", 2);
  std::optional<Ints> steps = IntsOf(slice, "steps", 4);
  if (!starts || !ends || !steps || starts->empty()) return std::nullopt;
  const size_t count = starts->size();
  if (steps->empty()) steps->resize(count, 1);
  const std::optional<Ints> axes = DistinctAxes(IntsOf(slice, "axes", 3), count, slice.input(0)->fact.rank());
  if (!axes || ends->size() != count || steps->size() != count) return std::nullopt;
  std::vector<AxisRange> ranges;
  for (size_t i = 0; i < count; ++i) {
    if ((*steps)[i] == 0) return std::nullopt;
    ranges.push_back({(*axes)[i], (*starts)[i], (*ends)[i], (*steps)[i]});
  }
  return ranges;
}

AxisRange Clamped(AxisRange range, int64_t length) {
  range.start = std::clamp<int64_t>(range.start < 0 ? range.start + length : range.start, 0, length);
  range.end = std::clamp(range.end < 0 ? range.end + length : range.end, range.start, length);
  return range;
}

Value* EmitRanges(Rewriter& rewriter, Value* input, std::span<const AxisRange> ranges) {
  Ints starts;
  Ints ends;
  Ints axes;
  Ints steps;
  for (const AxisRange& range : ranges) {
    starts.push_back(range.start);
    ends.push_back(range.end);
    axes.push_back(range.axis);
    steps.push_back(range.step);
  }
  if (std::ranges::all_of(steps, [](int64_t step) { return step == 1; })) steps.clear();
  return rewriter.EmitSlice(input, starts, ends, axes, steps);
}

std::optional<Ints> PadsOf(const Node& pad) {
  if (pad.input(0) == nullptr || !pad.input(0)->fact.has_shape()) return std::nullopt;
  const int rank = pad.input(0)->fact.rank();
  const std::optional<Ints> amounts = IntsOf(pad, "pads", 1);
  if (!amounts || amounts->size() % 2 != 0) return std::nullopt;
  const size_t count = amounts->size() / 2;
  if (pad.input(3) == nullptr && count != static_cast<size_t>(rank)) return std::nullopt;
  const std::optional<Ints> axes = DistinctAxes(IntsOf(pad, "axes", 3), count, rank);
  if (!axes) return std::nullopt;
  Ints pads(2 * static_cast<size_t>(rank), 0);
  for (size_t i = 0; i < count; ++i) {
    pads[(*axes)[i]] = (*amounts)[i];
    pads[(*axes)[i] + rank] = (*amounts)[i + count];
  }
  return pads;
}

std::optional<double> FillOf(const Node& pad) {
  if (StringOf(pad, "mode", "constant") != "constant") return std::nullopt;
  return pad.input(2) != nullptr ? ScalarOf(pad.input(2)) : FloatOf(pad, "value", 0);
}

Value* EmitPadLike(Rewriter& rewriter, const Node& pad, Value* input, std::span<const int64_t> pads) {
  if (pad.attribute("pads") != nullptr) {
    return rewriter.EmitLike(pad, {input}, {IntsAttribute("pads", pads)});
  }
  std::vector<Value*> inputs = {input, rewriter.IntVector(pads)};
  if (pad.input(2) != nullptr) inputs.push_back(pad.input(2));
  return rewriter.EmitLike(pad, inputs);
}

std::optional<Ints> PermutationOf(const Node& transpose) {
  if (transpose.input(0) == nullptr) return std::nullopt;
  const Fact& input = transpose.input(0)->fact;
  const Attribute* stated = transpose.attribute("perm");
  if (stated == nullptr && !input.has_shape()) return std::nullopt;
  Ints axes(input.has_shape() ? input.dims.size() : stated->ints.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  if (stated == nullptr) return axes;
  if (axes.size() > kMaxRank || !std::ranges::is_permutation(axes, stated->ints)) return std::nullopt;
  return Ints(stated->ints.begin(), stated->ints.end());
}

std::optional<Ints> ReducedAxesOf(const Node& reduce) {
  if (reduce.input(0) == nullptr || !reduce.input(0)->fact.has_shape()) return std::nullopt;
  const int rank = reduce.input(0)->fact.rank();
  std::optional<Ints> axes = IntsOf(reduce, "axes", 1);
  if (!axes) return std::nullopt;
  if (axes->empty() && IntOf(reduce, "noop_with_empty_axes", 0) == 0) {
    axes->resize(rank);
    std::iota(axes->begin(), axes->end(), 0);
  }
  for (int64_t& axis : *axes) {
    const std::optional<int> position = AxisIn(axis, rank);
    if (!position) return std::nullopt;
    axis = *position;
  }
  std::ranges::sort(*axes);
  if (std::ranges::adjacent_find(*axes) != axes->end()) return std::nullopt;
  return axes;
}

Value* EmitReduceLike(Rewriter& rewriter, const Node& reduce, Value* input, const Ints& axes,
                      bool keep_dims) {
  return NamedAfter(reduce, rewriter.EmitWithAxes(reduce.op->name, input, axes,
                                                  {IntAttribute("keepdims", keep_dims ? 1 : 0)}));
}

std::optional<int> SameAxisInView(std::span<const Expr> from, int axis, std::span<const Expr> to) {
  for (size_t i = 0; i < to.size(); ++i) {
    if (to[i] == from[axis] && ProvenEqual(Product(to.subspan(i + 1)), Product(from.subspan(axis + 1))))
      return static_cast<int>(i);
  }
  return std::nullopt;
}

}  // namespace onnxfold
