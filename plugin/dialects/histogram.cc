// HistogramFixedWidth, which folds only where TensorFlow and Ascend put each value in the same bin.
#include <algorithm>
#include <cmath>

#include "plugin/dialects/ops.h"

namespace onnxfold::dialects {
namespace {

constexpr int64_t kAscendInt32 = 3;
constexpr int64_t kNoBin = -1;

int64_t ClampedBin(double position, int64_t bins) {
  if (std::isnan(position)) return kNoBin;
  return static_cast<int64_t>(std::clamp(position, 0.0, static_cast<double>(bins - 1)));
}

int64_t TensorFlowBin(double x, double low, double high, int64_t bins) {
  const auto n = static_cast<double>(bins);
  return ClampedBin((x - low) / (high / n - low / n), bins);
}

int64_t AscendBin(double x, double low, double high, int64_t bins) {
  const auto fits = [](double number) { return std::abs(number) <= std::numeric_limits<float>::max(); };
  if (!fits(x) || !fits(low) || !fits(high)) return kNoBin;
  const float scale = 1.0F / (static_cast<float>(high) - static_cast<float>(low));
  return ClampedBin((static_cast<float>(x) - static_cast<float>(low)) * scale * static_cast<float>(bins),
                    bins);
}

int64_t AscendBin(int64_t x, int64_t low, int64_t high, int64_t bins) {
  using Wide = __int128;
  return static_cast<int64_t>(std::clamp<Wide>((Wide{x} - low) * bins / (Wide{high} - low), 0, bins - 1));
}

template <typename T>
Outcome CountBins(const OpCall& c, const Node& node, std::optional<int64_t> bins) {
  const std::span<const T> range = c.Read<T>(*node.inputs[1]);
  if (range.empty()) return ONNXFOLD_DONE;
  if (!(range[0] < range[1])) return c.Invalid("the range's maximum must be above its minimum");
  if (!bins || !c.Evaluate(node.inputs[0]->count)) return ONNXFOLD_DONE;
  auto* counts = c.Write<int64_t>(0);
  for (const T x : c.Read<T>(*node.inputs[0])) {
    const int64_t bin = AscendBin(x, range[0], range[1], *bins);
    if (bin == kNoBin) return c.Decline("a value is not a finite float32");
    if (bin != TensorFlowBin(static_cast<double>(x), static_cast<double>(range[0]),
                             static_cast<double>(range[1]), *bins)) {
      return c.Decline("TensorFlow and Ascend put a value in different bins");
    }
    ++counts[bin];
  }
  return ONNXFOLD_DONE;
}

bool IsIndexType(int32_t type) { return type == ONNXFOLD_INT32 || type == ONNXFOLD_INT64; }
bool IsRealType(int32_t type) {
  return type == ONNXFOLD_FLOAT16 || type == ONNXFOLD_FLOAT || type == ONNXFOLD_DOUBLE;
}

}  // namespace

Outcome DefineHistogram(const OpCall& c, const Node& node) {
  const Value& x = *node.inputs[0];
  const Value& range = *node.inputs[1];
  const Value& nbins = *node.inputs[2];
  const int64_t dtype = c.Int(node, "dtype", ONNXFOLD_INT32);
  if (dtype != kAscendInt32 && dtype != ONNXFOLD_INT32 && dtype != ONNXFOLD_INT64) {
    return c.Invalid("dtype must be 3, 6 or 7, but is " + std::to_string(dtype));
  }
  if (range.count >= 0 && range.count != 2) return c.Invalid("the range must have two elements");
  if ((nbins.count >= 0 && nbins.count != 1) || (nbins.type != 0 && !IsIndexType(nbins.type))) {
    return c.Invalid("nbins must be one int32 or int64");
  }
  const auto elements = c.Elements(nbins);
  const Expr bins = elements ? elements->front() : c.Unknown();
  c.Require(Lt(0, bins), "nbins must be positive, but is " + c.Text(bins));
  c.SetShape(0, dtype == ONNXFOLD_INT64 ? ONNXFOLD_INT64 : ONNXFOLD_INT32, {bins});

  if (range.is_constant == 0 || range.type != x.type) return ONNXFOLD_DONE;
  if (IsIndexType(x.type)) return CountBins<int64_t>(c, node, bins.number());
  if (IsRealType(x.type)) return CountBins<double>(c, node, bins.number());
  return c.Decline("it is not defined for that element type");
}

}  // namespace onnxfold::dialects
