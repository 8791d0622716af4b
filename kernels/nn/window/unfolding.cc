// Col2Im and MaxUnpool, which put the contents of windows back into an image.
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"
#include "kernels/nn/window/window.h"

namespace onnxfold::nn {
namespace {

Outcome Col2Im(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  const int64_t rank = c.Count(1);
  if (rank < 1 || rank > kMaxRank - 2) return Declined("the image's rank is not known");
  ASSIGN_OR_RETURN(const Exprs image, SizeList(c, 1, static_cast<int>(rank)));
  ASSIGN_OR_RETURN(const Exprs block, SizeList(c, 2, static_cast<int>(rank)));
  ASSIGN_OR_RETURN(const Window window, ReadWindow(c, block));
  const Exprs& columns = c.in(0).dims;
  Exprs dims = image;
  dims.insert(dims.begin(), {columns[0], FloorDiv(columns[1], Product(block))});
  c.SetShape(0, c.in(0).dtype, dims);
  if (!c.InputsAreConstant()) return Done();
  ASSIGN_OR_RETURN(const Exprs steps, FittingSteps(c, window, image));
  if (dims[1] * Product(block) != columns[1] || Product(steps) != columns[2]) {
    return c.Invalid("the input must hold one column for each block of the image");
  }
  if (!IsFloat(c.in(0).dtype)) return Declined("only floats are summed");
  if (!c.Evaluate(Rounds({Rounds(c.Shape(0)), c.Count(0) == 0 ? Product(block).value() : 1}))) return Done();
  const int64_t planes = (dims[0] * dims[1]).value(), taps = Product(block).value();
  const int64_t image_size = Volume(*ToInts(image));
  const auto x = c.Read<double>(0);
  const auto y = c.WriteZeros<double>(0);
  const auto scatter = [&](int64_t tap, std::span<const int64_t> offsets) {
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (size_t i = 0; i < offsets.size(); ++i) {
        if (offsets[i] >= 0)
          y[plane * image_size + offsets[i]] += x[(plane * taps + tap) * offsets.size() + i];
      }
    }
  };
  return ForEachTap(c, window, *ToInts(image), *ToInts(steps), scatter);
}

Outcome MaxUnpool(OpContext& c) {
  ASSIGN_OR_RETURN(const Window window, ReadPoolWindow(c));
  Exprs dims = c.in(0).dims;
  if (c.has_input(2)) {
    ASSIGN_OR_RETURN(dims, SizeList(c, 2, c.in(0).rank()));
  } else {
    for (int axis = 0; axis < window.rank(); ++axis) {
      dims[axis + 2] = window.Covered(axis, dims[axis + 2]) - window.pads_begin[axis] - window.pads_end[axis];
      RETURN_IF_ERROR(c.RequireLe(0, dims[axis + 2], "zero and the output's extent"));
    }
  }
  c.SetShape(0, c.in(0).dtype, dims);
  RETURN_IF_ERROR(RequireDims(c, 1, c.in(0).dims));
  if (!ToInts(dims) || !c.Evaluate(c.Count(0))) return Done();
  const auto x = c.Read<double>(0);
  const auto indices = c.Read<int64_t>(1);
  const auto y = c.WriteZeros<double>(0);
  for (size_t i = 0; i < x.size(); ++i) {
    if (indices[i] < 0 || indices[i] >= std::ssize(y)) {
      return c.Invalid("an index is out of range", Cat("0 <= ", indices[i], " < ", y.size()));
    }
    y[indices[i]] = x[i];
  }
  return Done();
}

}  // namespace

void RegisterUnfolding(Registry& registry) {
  registry.Add("Col2Im", Col2Im, {3, kPerSample | kRounds | kKeepsType, "", 18});
  registry.Add("MaxUnpool", MaxUnpool, {2, kKeepsType, "", 9});
}

}  // namespace onnxfold::nn
