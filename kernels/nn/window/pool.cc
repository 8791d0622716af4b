// Maximum, average and Lp pools, windowed and global.
#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/math/power.h"
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"
#include "kernels/nn/window/window.h"

namespace onnxfold::nn {

// Before opset 22 ONNX's inference counts a window that starts past the image, and its checker refuses any
// other shape.
constexpr int64_t kInferenceAgreesSince = 22;

absl::StatusOr<Expr> PoolSteps(OpContext& c, const Window& window, int axis, Expr extent) {
  const int64_t stride = window.strides[axis];
  const bool counts_late_windows = c.opset() < kInferenceAgreesSince && !c.InputsAreConstant();
  if (window.pads_to_same()) {
    // ONNX Runtime pads for the kernel without its dilation, against the spec. A pool that is left to
    // run may meet that, and one that is folded follows the spec.
    const bool is_certain = window.Span(axis) == window.kernel[axis] || c.InputsAreConstant();
    const Expr steps = CeilDiv(extent, stride);
    // Where the windows leave the image's end out, ONNX's inference once rounded up to one more.
    const bool is_disputed = c.Int("ceil_mode", 0) != 0 && counts_late_windows &&
                             !ProvenLe(stride, window.Span(axis)) &&
                             !ProvenLe(extent, window.Covered(axis, steps));
    return is_certain && !is_disputed ? steps : Expr::Unknown();
  }
  const Expr room = window.Room(axis, extent);
  RETURN_IF_ERROR(c.RequireLe(1 - 2 * stride, room, "the least size and the padded input less the kernel"));
  // ONNX Runtime and ONNX's inference round a negative quotient toward zero, so a window that
  // overhangs by less than a stride still gives one step.
  const Expr whole = FloorDiv(room, stride) + 1;
  const Expr floored = stride == 1 || ProvenLe(0, room) ? whole : Max(whole, Min(Max(room + stride, 0), 1));
  if (c.Int("ceil_mode", 0) == 0 || (stride == 1 && ProvenLt(window.pads_end[axis], window.Span(axis)))) {
    return floored;
  }
  const int64_t overhang = window.pads_end[axis] - window.Span(axis).value();
  if (overhang >= 0) return Expr::Unknown();
  // No window starts in the padding at the end.
  const Expr ceiled =
      CeilDiv(extent + window.pads_begin[axis] + std::min<int64_t>(overhang + stride, 0), stride);
  if (counts_late_windows && !ProvenEqual(ceiled, CeilDiv(room, stride) + 1)) return Expr::Unknown();
  // With VALID the spec ignores ceil_mode, and ONNX Runtime does not.
  return window.auto_pad == AutoPad::kValid && !ProvenEqual(ceiled, floored) ? Expr::Unknown() : ceiled;
}

namespace {

struct Pool {
  Window window;
  Ints image;
  Ints steps;
};

// Sets the shape of output 0. Empty unless the values are to be computed.
absl::StatusOr<std::optional<Pool>> PreparePool(OpContext& c, bool with_indices) {
  Pool pool;
  ASSIGN_OR_RETURN(pool.window, ReadPoolWindow(c));
  Exprs dims = c.in(0).dims;
  for (int axis = 0; axis < pool.window.rank(); ++axis) {
    ASSIGN_OR_RETURN(const Expr steps, PoolSteps(c, pool.window, axis, dims[axis + 2]));
    if (dims[axis + 2].is_constant() && !steps.known()) c.DisputeShape();
    dims[axis + 2] = steps;
  }
  const std::optional<Ints> shape = ToInts(dims);
  for (size_t axis = 2; with_indices && axis < dims.size(); ++axis) {
    if (!dims[axis].known()) dims[axis] = c.DataDim(0, static_cast<int>(axis));
  }
  c.SetShape(0, c.in(0).dtype, dims);
  if (with_indices) c.SetShape(1, DType::kInt64, dims);
  if (!c.InputsAreConstant()) return std::nullopt;
  // Its steps are the true ones, and it may yet stay in the model.
  if (c.Int("ceil_mode", 0) != 0 && c.opset() < kInferenceAgreesSince) c.DisputeShape();
  if (!shape) return Declined("runtimes disagree on the output's shape");
  pool.image = Tail(c.Shape(0), 2);
  pool.steps = Tail(*shape, 2);
  for (int axis = 0; axis < pool.window.rank() && !pool.window.pads_to_same(); ++axis) {
    if (!ProvenLe(0, pool.window.Room(axis, pool.image[axis]))) {
      return Declined("the kernel is larger than the padded input");
    }
  }
  RETURN_IF_ERROR(ResolveSamePadding(pool.window, pool.image, pool.steps));
  if (!c.Evaluate(Rounds({Rounds(*shape), Rounds(*ToInts(pool.window.kernel)), 8}))) return std::nullopt;
  return pool;
}

// `visit` gets each output's index with the offset of each input in its window, or kInPadding.
template <typename Visit>
Outcome ForEachPooled(OpContext& c, const Pool& pool, Visit visit) {
  const int64_t planes = c.Shape(0)[0] * c.Shape(0)[1], image_size = Volume(pool.image);
  return ForEachTap(c, pool.window, pool.image, pool.steps, [&](int64_t, auto offsets) {
    int64_t output = 0;
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (const int64_t offset : offsets) {
        if (offset != kPastPadding) visit(output, offset < 0 ? offset : plane * image_size + offset);
        ++output;
      }
    }
  });
}

Outcome RequireOrdered(std::span<const double> x) {
  const bool has_nan = std::ranges::any_of(x, [](double value) { return std::isnan(value); });
  return has_nan ? Declined("runtimes disagree on the maximum of NaN") : Done();
}

int64_t ColumnMajorOffset(int64_t offset, std::span<const int64_t> image) {
  int64_t reversed = 0;
  for (size_t axis = image.size(); axis-- > 0; offset /= image[axis]) {
    reversed = reversed * image[axis] + offset % image[axis];
  }
  return offset * Volume(image) + reversed;
}

Outcome MaxPool(OpContext& c) {
  const bool with_indices = c.output_count() > 1;
  ASSIGN_OR_RETURN(const auto pool, PreparePool(c, with_indices));
  if (!pool) return Done();
  const auto x = c.Read<double>(0);
  RETURN_IF_ERROR(RequireOrdered(x));
  std::vector<int64_t> best(c.OutCount(0), kInPadding);
  RETURN_IF_ERROR(ForEachPooled(c, *pool, [&](int64_t i, int64_t offset) {
    if (offset >= 0 && (best[i] < 0 || x[offset] > x[best[i]])) best[i] = offset;
  }));
  if (std::ranges::count(best, kInPadding) != 0) return Declined("a window holds only padding");
  if (std::ranges::any_of(best, [&](int64_t offset) { return x[offset] == -INFINITY; })) {
    return Declined("ONNX Runtime gives the lowest finite number where the maximum is minus infinity");
  }
  std::ranges::transform(best, c.Write<double>(0).begin(), [&](int64_t offset) { return x[offset]; });
  if (!with_indices) return Done();
  const bool column_major = c.Int("storage_order", 0) != 0;
  std::ranges::transform(best, c.Write<int64_t>(1).begin(), [&](int64_t offset) {
    return column_major ? ColumnMajorOffset(offset, pool->image) : offset;
  });
  return Done();
}

Outcome AveragePool(OpContext& c) {
  ASSIGN_OR_RETURN(const auto pool, PreparePool(c, false));
  if (!pool) return Done();
  const bool count_padding = c.Int("count_include_pad", 0) != 0;
  for (int axis = 0; count_padding && axis < pool->window.rank(); ++axis) {
    const Window& window = pool->window;
    if (window.dilations[axis] > 1 &&
        ProvenLt(window.Room(axis, pool->image[axis]), (pool->steps[axis] - 1) * window.strides[axis])) {
      return Declined("runtimes disagree on whether a dilated window counts what lies past the padding");
    }
  }
  const auto x = c.Read<double>(0);
  const auto y = c.WriteZeros<double>(0);
  std::vector<double> counts(y.size());
  RETURN_IF_ERROR(ForEachPooled(c, *pool, [&](int64_t i, int64_t offset) {
    if (offset >= 0) y[i] += x[offset];
    if (offset >= 0 || count_padding) ++counts[i];
  }));
  if (std::ranges::count(counts, 0) != 0) return Declined("a window holds only padding");
  std::ranges::transform(y, counts, y.begin(), std::divides());
  return Done();
}

Outcome LpPool(OpContext& c) {
  ASSIGN_OR_RETURN(const auto pool, PreparePool(c, false));
  if (!pool) return Done();
  ASSIGN_OR_RETURN(const double p, PositiveInt(c, "p", 2));
  const auto x = c.Read<double>(0);
  const auto y = c.WriteZeros<double>(0);
  RETURN_IF_ERROR(ForEachPooled(c, *pool, [&](int64_t i, int64_t offset) {
    if (offset >= 0) y[i] += math::Pow(std::abs(x[offset]), p);
  }));
  for (double& sum : y) sum = math::Pow(sum, 1 / p);
  return Done();
}

Outcome PoolGlobally(OpContext& c,
                     absl::FunctionRef<absl::StatusOr<double>(std::span<const double>)> reduce) {
  RETURN_IF_ERROR(c.RequireRank(0, 2, kMaxRank));
  Exprs dims = c.in(0).dims;
  std::fill(dims.begin() + 2, dims.end(), 1);
  c.SetShape(0, c.in(0).dtype, dims);
  if (!c.Evaluate(c.Count(0))) return Done();
  const int64_t size = Volume(Tail(c.Shape(0), 2));
  if (size == 0 && c.OutCount(0) != 0) return Declined("the image is empty");
  const auto x = c.Read<double>(0);
  const auto y = c.Write<double>(0);
  for (size_t i = 0; i < y.size(); ++i) {
    ASSIGN_OR_RETURN(y[i], reduce(x.subspan(i * size, size)));
  }
  return Done();
}

Outcome GlobalAveragePool(OpContext& c) {
  return PoolGlobally(c, [](std::span<const double> x) -> absl::StatusOr<double> {
    double sum = 0;
    for (const double value : x) sum += value;
    return sum / static_cast<double>(x.size());
  });
}

Outcome GlobalMaxPool(OpContext& c) {
  return PoolGlobally(c, [](std::span<const double> x) -> absl::StatusOr<double> {
    RETURN_IF_ERROR(RequireOrdered(x));
    return std::ranges::max(x);
  });
}

Outcome GlobalLpPool(OpContext& c) {
  ASSIGN_OR_RETURN(const double p, PositiveInt(c, "p", 2));
  return PoolGlobally(c, [p](std::span<const double> x) -> absl::StatusOr<double> {
    double sum = 0;
    for (const double value : x) sum += math::Pow(std::abs(value), p);
    return math::Pow(sum, 1 / p);
  });
}

}  // namespace

void RegisterPools(Registry& registry) {
  registry.Add("AveragePool", AveragePool, {1, kPerSample | kRounds | kKeepsType});
  registry.Add("GlobalAveragePool", GlobalAveragePool, {1, kPerSample | kRounds | kKeepsType});
  registry.Add("GlobalLpPool", GlobalLpPool, {1, kPerSample | kRounds | kKeepsType});
  registry.Add("GlobalMaxPool", GlobalMaxPool, {1, kPerSample | kKeepsType | kSelects});
  registry.Add("LpPool", LpPool, {1, kPerSample | kRounds | kKeepsType});
  registry.Add("MaxPool", MaxPool, {1, kPerSample | kSelects});
}

}  // namespace onnxfold::nn
