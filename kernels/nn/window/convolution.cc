// Conv, its integer and deformable forms, and ConvTranspose.
#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/image/interpolation.h"
#include "kernels/nn/loops.h"
#include "kernels/nn/window/window.h"

namespace onnxfold::nn {
namespace {

struct Convolution {
  Window window;
  int64_t groups = 1;
  Exprs input;
  Exprs weight;
  Exprs output;
};

// The sizes of a convolution whose shapes are static.
struct ConvolutionSizes {
  explicit ConvolutionSizes(const Convolution& conv)
      : image(Tail(*ToInts(conv.input), 2)),
        result(Tail(*ToInts(conv.output), 2)),
        batch(conv.input[0].value()),
        channels(conv.input[1].value()),
        filters(conv.output[1].value()),
        group_channels(channels / conv.groups),
        group_filters(filters / conv.groups),
        taps(Volume(*ToInts(conv.window.kernel))),
        image_size(Volume(image)),
        result_size(Volume(result)) {}

  Ints image, result;
  int64_t batch, channels, filters, group_channels, group_filters, taps, image_size, result_size;
};

// The input may have no known rank, because the weight gives it.
absl::StatusOr<Convolution> ReadConvolution(OpContext& c, int weight) {
  if (!c.in(weight).has_shape()) return Declined("the weight's rank is not known");
  RETURN_IF_ERROR(c.RequireRank(weight, 3, kMaxRank));
  Convolution conv{.weight = c.in(weight).dims};
  ASSIGN_OR_RETURN(conv.input, DimsOfRank(c, 0, c.in(weight).rank()));
  ASSIGN_OR_RETURN(conv.groups, PositiveInt(c, "group", 1));
  Exprs kernel = Tail(conv.weight, 2);
  if (!c.IntList("kernel_shape").empty()) {
    ASSIGN_OR_RETURN(const Ints declared, SizeAttribute(c, "kernel_shape", kernel.size(), 1));
    for (size_t axis = 0; axis < kernel.size(); ++axis) {
      RETURN_IF_ERROR(c.RequireEqual(kernel[axis], declared[axis], "the weight's dim and kernel_shape"));
    }
    kernel = ToExprs(declared);
  }
  ASSIGN_OR_RETURN(conv.window, ReadWindow(c, kernel));
  if (conv.weight[0].is_constant() && conv.weight[0].value() % conv.groups != 0) {
    return c.Invalid("group must divide the weight's first dim");
  }
  return conv;
}

absl::StatusOr<Convolution> ShapeConvolution(OpContext& c, int weight, int bias, DType type) {
  ASSIGN_OR_RETURN(Convolution conv, ReadConvolution(c, weight));
  RETURN_IF_ERROR(
      c.RequireEqual(conv.input[1], conv.weight[1] * conv.groups, "the input's and the weight's channels"));
  ASSIGN_OR_RETURN(conv.output, FittingSteps(c, conv.window, Tail(conv.input, 2)));
  conv.output.insert(conv.output.begin(), {conv.input[0], conv.weight[0]});
  c.SetShape(0, type, conv.output);
  RETURN_IF_ERROR(RequireDims(c, bias, {conv.weight[0]}));
  return conv;
}

int64_t ConvolutionWork(OpContext& c, const Convolution& conv) {
  if (!c.InputsAreConstant() || !ToInts(conv.output)) return kInt64Max;
  return Rounds({Rounds(*ToInts(conv.output)), Rounds(Tail(*ToInts(conv.weight), 1))});
}

std::span<double> WriteBias(OpContext& c, const ConvolutionSizes& s, std::span<const double> bias) {
  const std::span<double> y = c.Write<double>(0);
  for (size_t i = 0; i < y.size(); ++i) y[i] = AtOr(bias, i / s.result_size % s.filters, 0);
  return y;
}

absl::StatusOr<std::span<double>> Convolve(OpContext& c, Convolution& conv, std::span<const double> x,
                                           std::span<const double> w, std::span<const double> bias) {
  const ConvolutionSizes s(conv);
  RETURN_IF_ERROR(ResolveSamePadding(conv.window, s.image, s.result));
  const std::span<double> y = WriteBias(c, s, bias);
  const auto accumulate = [&](int64_t tap, std::span<const int64_t> offsets) {
    for (int64_t plane = 0; plane < s.batch * s.filters; ++plane) {
      const int64_t filter = plane % s.filters;
      const int64_t first = plane / s.filters * s.channels + filter / s.group_filters * s.group_channels;
      double* sums = y.data() + plane * s.result_size;
      for (int64_t channel = 0; channel < s.group_channels; ++channel) {
        const double* image = x.data() + (first + channel) * s.image_size;
        const double weight = w[(filter * s.group_channels + channel) * s.taps + tap];
        for (int64_t i = 0; i < s.result_size; ++i)
          sums[i] += weight * (offsets[i] < 0 ? 0 : image[offsets[i]]);
      }
    }
  };
  RETURN_IF_ERROR(ForEachTap(c, conv.window, s.image, s.result, accumulate));
  return y;
}

Outcome Conv(OpContext& c) {
  ASSIGN_OR_RETURN(Convolution conv, ShapeConvolution(c, 1, 2, c.in(1).dtype));
  if (!c.Evaluate(ConvolutionWork(c, conv))) return Done();
  return Convolve(c, conv, c.Read<double>(0), c.Read<double>(1), ReadIfThere(c, 2)).status();
}

Outcome FusedConv(OpContext& c) { return ShapeConvolution(c, 1, 2, c.in(1).dtype).status(); }

// A scale or a zero point: one value, or one for each of `slices`.
absl::StatusOr<std::vector<double>> PerSlice(OpContext& c, int input, int64_t slices) {
  const std::span<const double> values = ReadIfThere(c, input);
  if (!c.has_input(input) || values.size() == 1) return std::vector<double>(slices, AtOr(values, 0, 0));
  if (std::ssize(values) != slices)
    return c.Invalid(Cat("input ", input, " has the wrong number of elements"));
  return std::vector<double>(values.begin(), values.end());
}

absl::StatusOr<std::vector<double>> LessZeroPoint(OpContext& c, int input, int zero_point, int64_t slices) {
  const std::span<const double> stored = c.Read<double>(input);
  std::vector<double> values(stored.begin(), stored.end());
  if (values.empty()) return values;
  ASSIGN_OR_RETURN(const std::vector<double> zeros, PerSlice(c, zero_point, slices));
  const size_t slice_size = values.size() / slices;
  for (size_t i = 0; i < values.size(); ++i) values[i] -= zeros[i / slice_size];
  return values;
}

Outcome ConvInteger(OpContext& c) {
  ASSIGN_OR_RETURN(Convolution conv, ShapeConvolution(c, 1, -1, DType::kInt32));
  if (!c.Evaluate(ConvolutionWork(c, conv))) return Done();
  ASSIGN_OR_RETURN(const auto x, LessZeroPoint(c, 0, 2, 1));
  ASSIGN_OR_RETURN(const auto w, LessZeroPoint(c, 1, 3, conv.weight[0].value()));
  return Convolve(c, conv, x, w, {}).status();
}

Outcome QLinearConv(OpContext& c) {
  const DType type = c.in(7).dtype;
  if (!IsInteger(type)) return c.Invalid("the output's zero point must be an integer");
  ASSIGN_OR_RETURN(Convolution conv, ShapeConvolution(c, 3, 8, type));
  if (c.options().exact && c.InputsAreConstant()) {
    c.Withhold(Obstacle::kExact);
    return Done();
  }
  if (!c.Evaluate(ConvolutionWork(c, conv))) return Done();
  const ConvolutionSizes s(conv);
  ASSIGN_OR_RETURN(const auto x, LessZeroPoint(c, 0, 2, 1));
  ASSIGN_OR_RETURN(const auto w, LessZeroPoint(c, 3, 5, s.filters));
  ASSIGN_OR_RETURN(const auto x_scale, PerSlice(c, 1, 1));
  ASSIGN_OR_RETURN(const auto w_scale, PerSlice(c, 4, c.OutCount(0) == 0 ? c.Count(4) : s.filters));
  ASSIGN_OR_RETURN(const auto y_scale, PerSlice(c, 6, 1));
  ASSIGN_OR_RETURN(const auto y_zero, PerSlice(c, 7, 1));
  ASSIGN_OR_RETURN(const std::span<double> y, Convolve(c, conv, x, w, ReadIfThere(c, 8)));
  const Interval range = IntegerRange(type);
  for (size_t i = 0; i < y.size(); ++i) {
    // Runtimes requantise in float, which decides the ties.
    const float scale = static_cast<float>(x_scale[0]) *
                        static_cast<float>(w_scale[i / s.result_size % s.filters]) /
                        static_cast<float>(y_scale[0]);
    y[i] = std::clamp<double>(std::nearbyint(static_cast<float>(y[i]) * scale) + y_zero[0],
                              static_cast<double>(range.lo), static_cast<double>(range.hi));
  }
  return Done();
}

Outcome DeformConv(OpContext& c) {
  ASSIGN_OR_RETURN(const Convolution conv, ShapeConvolution(c, 1, 3, c.in(0).dtype));
  ASSIGN_OR_RETURN(const int64_t offset_groups, PositiveInt(c, "offset_group", 1));
  const Window& window = conv.window;
  const int rank = window.rank();
  Exprs per_step = conv.output;
  per_step[1] = Product(window.kernel) * offset_groups;
  RETURN_IF_ERROR(RequireDims(c, 4, per_step));
  per_step[1] = per_step[1] * rank;
  RETURN_IF_ERROR(RequireDims(c, 2, per_step));
  if (!c.Evaluate(Rounds({ConvolutionWork(c, conv), Rounds(Ints(rank + 2, 2))}))) return Done();
  const ConvolutionSizes s(conv);
  if (s.channels % offset_groups != 0) return c.Invalid("offset_group must divide the channels");
  const auto x = c.Read<double>(0), w = c.Read<double>(1), shifts = c.Read<double>(2),
             mask = ReadIfThere(c, 4);
  if (!AllFinite(shifts)) return Declined("an offset is not finite");
  const std::span<double> y = WriteBias(c, s, ReadIfThere(c, 3));
  const Ints kernel = *ToInts(window.kernel);
  std::vector<Taps> taps(rank);
  Ints step(rank, 0);
  Ints element(rank, 0);
  for (int64_t i = 0; i < std::ssize(y); ++i, NextPosition(step, s.result)) {
    const int64_t at = i % s.result_size, filter = i / s.result_size % s.filters;
    const int64_t item = i / s.result_size / s.filters;
    for (int64_t j = 0; j < s.group_channels * s.taps; ++j, NextPosition(element, kernel)) {
      const int64_t channel = filter / s.group_filters * s.group_channels + j / s.taps;
      const int64_t row =
          (item * offset_groups + channel / (s.channels / offset_groups)) * s.taps + j % s.taps;
      for (int axis = 0; axis < rank; ++axis) {
        const int64_t regular = step[axis] * window.strides[axis] + element[axis] * window.dilations[axis] -
                                window.pads_begin[axis];
        taps[axis] =
            LinearTaps(static_cast<double>(regular) + shifts[(row * rank + axis) * s.result_size + at]);
      }
      y[i] += w[filter * s.group_channels * s.taps + j] * AtOr(mask, row * s.result_size + at, 1) *
              Interpolate(x.data() + (item * s.channels + channel) * s.image_size, s.image, taps);
    }
  }
  return Done();
}

// Sets the output's dims, and the pads where they follow from those.
Outcome ShapeTransposed(OpContext& c, Convolution& conv) {
  Window& window = conv.window;
  ASSIGN_OR_RETURN(const Ints extra, SizeAttribute(c, "output_padding", window.rank(), 0));
  // Some exporters write the batch and the channels too.
  const size_t listed = c.IntList("output_shape").size();
  ASSIGN_OR_RETURN(const Ints wanted,
                   SizeAttribute(c, "output_shape", listed == conv.input.size() ? listed : window.rank(), 0));
  conv.output = {conv.input[0], conv.weight[1] * conv.groups};
  for (int axis = 0; axis < window.rank(); ++axis) {
    const Expr steps = conv.input[axis + 2];
    const Expr full = window.Covered(axis, steps) + extra[axis];
    Expr extent = full - window.pads_begin[axis] - window.pads_end[axis];
    if (listed != 0) {
      extent = wanted[wanted.size() - window.rank() + axis];
    } else if (window.pads_to_same()) {
      // Where the kernel is shorter than the stride, ONNX Runtime's result is smaller than the spec's.
      extent = ProvenLe(steps * window.strides[axis], full) ? steps * window.strides[axis] : Expr::Unknown();
    }
    RETURN_IF_ERROR(c.RequireLe(0, extent, "zero and the output's extent"));
    if (listed != 0 || window.pads_to_same()) {
      const Expr padding = full - extent;
      if (padding.is_constant()) window.SplitPadding(axis, padding.value());
    }
    conv.output.push_back(extent);
  }
  return Done();
}

Outcome ConvTranspose(OpContext& c) {
  ASSIGN_OR_RETURN(Convolution conv, ReadConvolution(c, 1));
  RETURN_IF_ERROR(c.RequireEqual(conv.input[1], conv.weight[0], "the input's and the weight's channels"));
  RETURN_IF_ERROR(ShapeTransposed(c, conv));
  c.SetShape(0, c.in(1).dtype, conv.output);
  RETURN_IF_ERROR(RequireDims(c, 2, {conv.output[1]}));
  if (!c.InputsAreConstant()) return Done();
  if (!ToInts(conv.output)) return Declined("runtimes disagree on the output's shape");
  if (!c.Evaluate(Rounds({Rounds(c.Shape(0)), Rounds(Tail(c.Shape(1), 1))}))) return Done();
  const ConvolutionSizes s(conv);
  const auto x = c.Read<double>(0), w = c.Read<double>(1);
  const std::span<double> y = WriteBias(c, s, ReadIfThere(c, 2));
  const auto scatter = [&](int64_t tap, std::span<const int64_t> offsets) {
    for (int64_t plane = 0; plane < s.batch * s.channels; ++plane) {
      const int64_t channel = plane % s.channels;
      const int64_t first = plane / s.channels * s.filters + channel / s.group_channels * s.group_filters;
      const double* image = x.data() + plane * s.image_size;
      for (int64_t filter = 0; filter < s.group_filters; ++filter) {
        double* sums = y.data() + (first + filter) * s.result_size;
        const double weight = w[(channel * s.group_filters + filter) * s.taps + tap];
        for (int64_t i = 0; i < s.image_size; ++i) {
          if (offsets[i] >= 0) sums[offsets[i]] += weight * image[i];
        }
      }
    }
  };
  return ForEachTap(c, conv.window, s.result, s.image, scatter);
}

}  // namespace

void RegisterConvolutions(Registry& registry) {
  registry.Add("Conv", Conv, {2, kPerSample | kRounds | kKeepsType | kAnyInput});
  registry.Add("ConvInteger", ConvInteger, {.required_inputs = 2, .traits = kPerSample, .since = 10});
  registry.Add("ConvTranspose", ConvTranspose, {2, kPerSample | kRounds | kKeepsType | kAnyInput});
  registry.Add("DeformConv", DeformConv, {3, kRounds | kKeepsType, "", 19});
  registry.Add("QLinearConv", QLinearConv, {8, kPerSample | kRounds, "", 10});
  registry.Add("FusedConv", FusedConv, {2, kShapeOnly | kKeepsType, "com.microsoft"});
}

}  // namespace onnxfold::nn
