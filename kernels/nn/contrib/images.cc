// ONNX Runtime's convolutions and pools that are quantised, or that have their channels last.
#include <algorithm>

#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"
#include "kernels/nn/shape_table.h"
#include "kernels/nn/window/window.h"

namespace onnxfold::nn {
namespace {

// For an op's input, or its weight.
enum class Channels : uint8_t { kFirst, kLast, kByAttribute };

bool AreLast(OpContext& c, Channels channels) {
  return channels == Channels::kByAttribute ? c.Int("channels_last", 0) != 0 : channels == Channels::kLast;
}

// An input's dims, with the channels on axis 1.
absl::StatusOr<Exprs> ChannelsFirst(OpContext& c, int input, Channels channels) {
  RETURN_IF_ERROR(c.RequireRank(input, 3, kMaxRank));
  Exprs dims = c.in(input).dims;
  if (AreLast(c, channels)) std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  return dims;
}

Outcome ShapedImage(OpContext& c, Exprs dims, Channels channels) {
  if (AreLast(c, channels)) std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  return Shaped(c, std::move(dims));
}

template <Channels kOfImage, int kWeight, Channels kOfWeight>
Outcome LaidOutConv(OpContext& c) {
  ASSIGN_OR_RETURN(const Exprs image, ChannelsFirst(c, 0, kOfImage));
  RETURN_IF_ERROR(c.RequireRank(kWeight, c.in(0).rank()));
  ASSIGN_OR_RETURN(const Exprs weight, ChannelsFirst(c, kWeight, kOfWeight));
  const std::span<const int64_t> declared = c.IntList("kernel_shape");
  if (!declared.empty() && !ProvenEqual(ToExprs(declared), Tail(weight, 2)))
    return Declined("its weight is laid out in another way");
  ASSIGN_OR_RETURN(const Window window, ReadWindow(c, Tail(weight, 2)));
  ASSIGN_OR_RETURN(Exprs dims, FittingSteps(c, window, Tail(image, 2)));
  dims.insert(dims.begin(), {image[0], weight[0]});
  return ShapedImage(c, std::move(dims), kOfImage);
}

template <Channels kOfImage>
Outcome LaidOutPool(OpContext& c) {
  ASSIGN_OR_RETURN(Exprs dims, ChannelsFirst(c, 0, kOfImage));
  ASSIGN_OR_RETURN(const Window window, ReadPoolWindow(c));
  for (int axis = 0; axis < window.rank(); ++axis) {
    ASSIGN_OR_RETURN(dims[axis + 2], PoolSteps(c, window, axis, dims[axis + 2]));
  }
  return ShapedImage(c, std::move(dims), kOfImage);
}

Outcome LaidOutGlobalPool(OpContext& c) {
  ASSIGN_OR_RETURN(Exprs dims, ChannelsFirst(c, 0, Channels::kByAttribute));
  std::fill(dims.begin() + 2, dims.end(), 1);
  return ShapedImage(c, std::move(dims), Channels::kByAttribute);
}

constexpr ShapeRow kImageRows[] = {
    {"MaxpoolWithMask", 2, LaidOutPool<Channels::kFirst>},
    {"NhwcConv", 2, LaidOutConv<Channels::kLast, 1, Channels::kLast>},
    {"NhwcFusedConv", 2, LaidOutConv<Channels::kLast, 1, Channels::kFirst>},
    {"NhwcMaxPool", 1, LaidOutPool<Channels::kLast>},
    {"QLinearAveragePool", 2, LaidOutPool<Channels::kByAttribute>},
    {"QLinearConv", 8, LaidOutConv<Channels::kByAttribute, 3, Channels::kFirst>, 7},
    {"QLinearGlobalAveragePool", 2, LaidOutGlobalPool},
};

}  // namespace

void RegisterContribImages(Registry& registry) { RegisterShapes(registry, kMicrosoft, kImageRows); }

}  // namespace onnxfold::nn
