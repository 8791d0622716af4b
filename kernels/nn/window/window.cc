#include "kernels/nn/window/window.h"
#include "kernels/nn/checks.h"
#include "kernels/nn/loops.h"

#include <algorithm>
#include <utility>

namespace onnxfold::nn {

void Window::SplitPadding(int axis, int64_t total) {
  total = std::max<int64_t>(total, 0);
  pads_begin[axis] = auto_pad == AutoPad::kSameUpper ? total / 2 : total - total / 2;
  pads_end[axis] = total - pads_begin[axis];
}

absl::StatusOr<Ints> SizeAttribute(OpContext& c, std::string_view name, size_t count, int64_t least) {
  const std::span<const int64_t> values = c.IntList(name);
  if (values.empty()) return Ints(count, least);
  if (values.size() != count) return c.Invalid(Cat(name, " must have ", count, " entries"));
  for (const int64_t value : values) {
    if (value < least) return c.Invalid(Cat("each of ", name, " must be at least ", least));
    if (value > kMaxAttributeSize) return Declined(Cat(name, " is too large"));
  }
  return Ints(values.begin(), values.end());
}

absl::StatusOr<Window> ReadWindow(OpContext& c, Exprs kernel) {
  Window window{.kernel = std::move(kernel)};
  const size_t rank = window.kernel.size();
  for (const Expr extent : window.kernel) {
    if (!extent.is_constant()) continue;
    if (extent.value() < 1) return c.Invalid("the kernel must not be empty");
    if (extent.value() > kMaxAttributeSize) return Declined("the kernel is too large");
  }
  ASSIGN_OR_RETURN(window.strides, SizeAttribute(c, "strides", rank, 1));
  ASSIGN_OR_RETURN(window.dilations, SizeAttribute(c, "dilations", rank, 1));
  ASSIGN_OR_RETURN(const Ints pads, SizeAttribute(c, "pads", 2 * rank, 0));
  window.pads_begin.assign(pads.begin(), pads.begin() + rank);
  window.pads_end = Tail(pads, rank);
  if (!c.String("auto_pad").empty()) {
    ASSIGN_OR_RETURN(window.auto_pad,
                     Choose<AutoPad>(c, "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
  }
  if (window.auto_pad != AutoPad::kExplicit && std::ranges::any_of(pads, std::identity())) {
    return Declined("it has both pads and auto_pad");
  }
  return window;
}

absl::StatusOr<Window> ReadPoolWindow(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 3, kMaxRank));
  if (c.IntList("kernel_shape").empty()) return c.Invalid("kernel_shape is required");
  for (const std::string_view flag : {"ceil_mode", "count_include_pad", "storage_order"}) {
    const int64_t value = c.Int(flag, 0);
    if (value != 0 && value != 1) return Declined(Cat("runtimes disagree on a ", flag, " of ", value));
  }
  ASSIGN_OR_RETURN(const Ints kernel, SizeAttribute(c, "kernel_shape", c.in(0).rank() - 2, 1));
  return ReadWindow(c, ToExprs(kernel));
}

absl::StatusOr<Exprs> FittingSteps(OpContext& c, const Window& window, std::span<const Expr> image) {
  Exprs steps;
  for (int axis = 0; axis < window.rank(); ++axis) {
    const Expr room = window.pads_to_same() ? image[axis] - 1 : window.Room(axis, image[axis]);
    RETURN_IF_ERROR(c.RequireLe(0, room, "zero and the padded input less the kernel"));
    steps.push_back(FloorDiv(room, window.strides[axis]) + 1);
  }
  return steps;
}

Outcome ResolveSamePadding(Window& window, std::span<const int64_t> image, std::span<const int64_t> steps) {
  for (int axis = 0; window.pads_to_same() && axis < window.rank(); ++axis) {
    const Expr padding = window.Covered(axis, steps[axis]) - image[axis];
    // ONNX Runtime centres windows that leave part of the image out, and ONNX starts them at its edge.
    if (!ProvenLe(-1, padding)) return Declined("runtimes disagree on where the windows start");
    window.SplitPadding(axis, padding.value());
  }
  return Done();
}

Outcome ForEachTap(OpContext& c, const Window& window, std::span<const int64_t> image,
                   std::span<const int64_t> steps,
                   absl::FunctionRef<void(int64_t tap, std::span<const int64_t> offsets)> visit) {
  const Ints kernel = *ToInts(window.kernel);
  if (!c.Fits(SaturatingMul(Volume(steps), sizeof(int64_t))) ||
      !c.Evaluate(Rounds({Rounds(kernel), SaturatingAdd(Volume(steps), 4), window.rank(), 4}))) {
    return Declined("its windows take too much memory or work");
  }
  std::vector<int64_t> offsets(Volume(steps));
  Ints element(kernel.size(), 0);
  Ints step(kernel.size(), 0);
  int64_t tap = 0;
  do {
    for (int64_t& offset : offsets) {
      offset = 0;
      for (int axis = 0; axis < window.rank() && offset != kPastPadding; ++axis) {
        const int64_t at = step[axis] * window.strides[axis] + element[axis] * window.dilations[axis] -
                           window.pads_begin[axis];
        if (at >= 0 && at < image[axis]) {
          if (offset >= 0) offset = offset * image[axis] + at;
        } else {
          offset = at < 0 || at - image[axis] < window.pads_end[axis] ? kInPadding : kPastPadding;
        }
      }
      NextPosition(step, steps);
    }
    visit(tap++, offsets);
  } while (NextPosition(element, kernel));
  return Done();
}

}  // namespace onnxfold::nn
