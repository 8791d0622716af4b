// The geometry of a window that slides over an image, for convolutions, pools and their inverses.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/op/op_context.h"

namespace onnxfold::nn {

enum class AutoPad : uint8_t { kExplicit, kValid, kSameUpper, kSameLower };

// Each list has one entry for each spatial axis.
struct Window {
  int rank() const { return static_cast<int>(kernel.size()); }
  bool pads_to_same() const { return auto_pad == AutoPad::kSameUpper || auto_pad == AutoPad::kSameLower; }
  // The extent that the dilated kernel covers.
  Expr Span(int axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  // How far the window can move within the explicitly padded image.
  Expr Room(int axis, Expr extent) const { return extent + pads_begin[axis] + pads_end[axis] - Span(axis); }
  // The extent of the padded image that so many steps cover.
  Expr Covered(int axis, Expr steps) const { return (steps - 1) * strides[axis] + Span(axis); }
  // Sets the pads of an axis so that they add up to `total`, or to zero if that is negative.
  void SplitPadding(int axis, int64_t total);

  Exprs kernel;
  Ints strides;
  Ints dilations;
  Ints pads_begin;
  Ints pads_end;
  AutoPad auto_pad = AutoPad::kExplicit;
};

// An attribute of `count` sizes that are at least `least`, which is also their default.
absl::StatusOr<Ints> SizeAttribute(OpContext& c, std::string_view name, size_t count, int64_t least);
absl::StatusOr<Window> ReadWindow(OpContext& c, Exprs kernel);
// With the kernel from `kernel_shape`, for an input 0 of batch, channels and spatial axes.
absl::StatusOr<Window> ReadPoolWindow(OpContext& c);

// The steps of a window that must fit into the padded image, as a convolution's does.
absl::StatusOr<Exprs> FittingSteps(OpContext& c, const Window& window, std::span<const Expr> image);
// The steps of a pool's window along one axis. Unknown where runtimes disagree.
absl::StatusOr<Expr> PoolSteps(OpContext& c, const Window& window, int axis, Expr extent);
// Turns SAME_UPPER and SAME_LOWER into pads, for static shapes.
Outcome ResolveSamePadding(Window& window, std::span<const int64_t> image, std::span<const int64_t> steps);

// Offsets that are not in the image.
inline constexpr int64_t kInPadding = -1;
inline constexpr int64_t kPastPadding = -2;

// For each element of a static kernel, in row-major order, `visit` gets its index and the offset in the
// image that it meets at each step. It is declined if finding those offsets exceeds the budgets.
Outcome ForEachTap(OpContext& c, const Window& window, std::span<const int64_t> image,
                   std::span<const int64_t> steps,
                   absl::FunctionRef<void(int64_t tap, std::span<const int64_t> offsets)> visit);

}  // namespace onnxfold::nn
