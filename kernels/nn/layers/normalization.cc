// Batch, instance, group, layer, RMS, Lp and local response normalisation.
#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/math/power.h"
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

constexpr float kDefaultEpsilon = 1e-5F;

struct Moments {
  double mean = 0;
  double variance = 0;
};

// Of each of `count` groups. Runs of `run` elements belong to the groups in turn.
std::vector<Moments> GroupMoments(std::span<const double> x, int64_t run, int64_t count,
                                  bool centred = true) {
  std::vector<Moments> moments(count);
  const double size = static_cast<double>(x.size()) / static_cast<double>(count);
  for (size_t i = 0; centred && i < x.size(); ++i) moments[i / run % count].mean += x[i];
  for (Moments& group : moments) group.mean = centred ? group.mean / size : 0;
  for (size_t i = 0; i < x.size(); ++i) {
    Moments& group = moments[i / run % count];
    group.variance += (x[i] - group.mean) * (x[i] - group.mean);
  }
  for (Moments& group : moments) group.variance /= size;
  return moments;
}

double InverseDeviation(OpContext& c, const Moments& moments) {
  return 1 / std::sqrt(moments.variance + c.Float("epsilon", kDefaultEpsilon));
}

// Writes output 0 from input 0 with mean 0 and variance 1, for groups as GroupMoments has them.
std::span<double> Standardize(OpContext& c, std::span<const double> x, int64_t run,
                              std::span<const Moments> moments) {
  const auto y = c.Write<double>(0);
  for (size_t first = 0; first < x.size(); first += run) {
    const Moments& group = moments[first / run % moments.size()];
    const double factor = InverseDeviation(c, group);
    for (size_t i = first; i < first + run; ++i) y[i] = (x[i] - group.mean) * factor;
  }
  return y;
}

// Applies inputs 1 and 2, whose elements each serve a run of `run` in turn.
void ScaleAndShift(OpContext& c, std::span<double> y, int64_t run) {
  const auto scale = c.Read<double>(1), bias = c.Read<double>(2);
  for (size_t i = 0; i < y.size(); ++i)
    y[i] = y[i] * scale[i / run % scale.size()] + bias[i / run % scale.size()];
}

Outcome BatchNormalization(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 1, kMaxRank));
  const Exprs& dims = c.in(0).dims;
  c.SetShape(0, c.in(0).dtype, dims);
  Exprs channels = {dims.size() > 1 ? dims[1] : 1};
  if (c.opset() < 9 && c.Int("spatial", 1) == 0) channels = Tail(dims, 1);
  bool has_statistics = false;
  for (int i = 1; i < c.output_count(); ++i) {
    c.SetShape(i, c.in(3).dtype, channels);
    has_statistics |= c.has_output(i);
  }
  for (int input = 1; input < 5; ++input) RETURN_IF_ERROR(RequireDims(c, input, channels));
  const bool training = c.opset() >= 14 && c.Int("training_mode", 0) != 0;
  if (!c.InputsAreConstant()) return Done();
  if (has_statistics && (!training || c.output_count() > 3))
    return Declined("its statistics are not specified");
  if (training && c.Count(0) == 0) return Declined("an empty batch has no statistics");
  if (!c.Evaluate(Rounds({c.Count(0), 8}))) return Done();
  const auto x = c.Read<double>(0), mean = c.Read<double>(3), variance = c.Read<double>(4);
  const int64_t run = Volume(Tail(c.Shape(0), std::min(dims.size(), 1 + channels.size())));
  std::vector<Moments> moments(mean.size());
  for (size_t i = 0; i < mean.size(); ++i) moments[i] = {mean[i], variance[i]};
  if (training) moments = GroupMoments(x, run, std::ssize(mean));
  ScaleAndShift(c, Standardize(c, x, run, moments), run);
  const double momentum = c.Float("momentum", 0.9F);
  for (int output = 1; training && output < std::min(c.output_count(), 3); ++output) {
    const auto running = c.Write<double>(output);
    for (size_t i = 0; i < running.size(); ++i) {
      running[i] = output == 1 ? mean[i] * momentum + moments[i].mean * (1 - momentum)
                               : variance[i] * momentum + moments[i].variance * (1 - momentum);
    }
  }
  return Done();
}

// Normalises each item's channels in `groups` groups, and then scales them in `scaled` groups.
Outcome NormalizeChannels(OpContext& c, Expr groups, Expr scaled) {
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  RETURN_IF_ERROR(RequireDims(c, 1, {scaled}));
  RETURN_IF_ERROR(RequireDims(c, 2, {scaled}));
  if (!c.Evaluate(Rounds({c.Count(0), 8}))) return Done();
  const auto x = c.Read<double>(0);
  if (x.empty()) {
    c.WriteRaw(0);
    return Done();
  }
  const Ints shape = c.Shape(0);
  if (shape[1] % groups.value() != 0) return c.Invalid("num_groups must divide the channels");
  const int64_t item = Volume(Tail(shape, 1)), run = item / groups.value();
  ScaleAndShift(c, Standardize(c, x, run, GroupMoments(x, run, shape[0] * groups.value())),
                item / scaled.value());
  return Done();
}

Outcome InstanceNormalization(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2, kMaxRank));
  return NormalizeChannels(c, c.in(0).dims[1], c.in(0).dims[1]);
}

Outcome GroupNormalization(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2, kMaxRank));
  ASSIGN_OR_RETURN(const int64_t groups, PositiveInt(c, "num_groups"));
  // Runtimes expand the op's function body, which broadcasts a scale or a bias of one element.
  for (const int input : {1, 2}) {
    if (ProvenUnequal(Product(c.in(input).dims), 1) || c.in(0).dims[1] == 1) continue;
    c.SetShape(0, c.in(0).dtype, c.in(0).dims);
    return Declined("its scale or its bias may be one number for all channels");
  }
  return NormalizeChannels(c, groups, c.opset() >= 21 ? c.in(0).dims[1] : groups);
}

// Combines each element of `y`, which is shaped like input 0, with the broadcast input's.
template <typename Combine>
Outcome CombineBroadcast(OpContext& c, std::span<double> y, int input, Combine combine) {
  if (!c.has_input(input)) return Done();
  const Ints shape = c.Shape(0);
  Ints own = c.Shape(input);
  if (own.size() < shape.size()) own.insert(own.begin(), shape.size() - own.size(), 1);
  if (!std::ranges::equal(own, shape, [](int64_t a, int64_t b) { return a == 1 || a == b; })) {
    return Declined(Cat("input ", input, " does not broadcast to the first input"));
  }
  const auto values = c.Read<double>(input);
  Ints position(shape.size(), 0);
  for (double& element : y) {
    element = combine(element, values[BroadcastOffset(position, own)]);
    NextPosition(position, shape);
  }
  return Done();
}

// Without `centred` the mean is taken as zero, and is not an output.
Outcome NormalizeLastAxes(OpContext& c, bool centred) {
  const Exprs& dims = c.in(0).dims;
  c.SetShape(0, c.in(1).dtype, dims);
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", -1), c.in(0).rank()));
  const int deviation_output = centred ? 2 : 1;
  const int outputs = std::min(c.output_count(), deviation_output + 1);
  Exprs reduced = dims;
  std::fill(reduced.begin() + axis, reduced.end(), 1);
  for (int i = 1; i < outputs; ++i) {
    ASSIGN_OR_RETURN(const DType type, NumberType(c, "stash_type"));
    c.SetShape(i, type, reduced);
  }
  if (axis + 1 == c.in(0).rank() && c.in(1).rank() == 1 && ProvenLt(1, c.in(1).dims[0])) {
    RETURN_IF_ERROR(c.RequireEqual(dims.back(), c.in(1).dims[0], "the last dims of the input and the scale"));
  }
  if (!c.Evaluate(Rounds({c.Count(0), 8 + c.in(0).rank()}))) return Done();
  const int64_t run = Volume(Tail(c.Shape(0), axis));
  if (run == 0) return Declined("an empty row has no statistics");
  const auto x = c.Read<double>(0);
  const std::vector<Moments> moments = GroupMoments(x, run, std::ssize(x) / run, centred);
  const auto y = Standardize(c, x, run, moments);
  RETURN_IF_ERROR(CombineBroadcast(c, y, 1, std::multiplies()));
  RETURN_IF_ERROR(CombineBroadcast(c, y, 2, std::plus()));
  for (int i = 1; i < outputs; ++i) {
    std::ranges::transform(moments, c.Write<double>(i).begin(), [&](const Moments& row) {
      return i == deviation_output ? InverseDeviation(c, row) : row.mean;
    });
  }
  return Done();
}

Outcome LayerNormalization(OpContext& c) { return NormalizeLastAxes(c, true); }
Outcome RmsNormalization(OpContext& c) { return NormalizeLastAxes(c, false); }

Outcome LpNormalization(OpContext& c) {
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", -1), c.in(0).rank()));
  const int64_t p = c.Int("p", 2);
  if (p != 1 && p != 2) return c.Invalid("p must be 1 or 2");
  if (!c.Evaluate(Rounds({c.Count(0), 4}))) return Done();
  const int64_t length = c.Shape(0)[axis], inner = Volume(Tail(c.Shape(0), axis + 1));
  const auto x = c.Read<double>(0);
  const auto y = c.Write<double>(0);
  for (int64_t lane = 0; lane * length < std::ssize(x); ++lane) {
    const int64_t first = lane / inner * inner * length + lane % inner, end = first + length * inner;
    double norm = 0;
    for (int64_t i = first; i < end; i += inner) norm += p == 1 ? std::abs(x[i]) : x[i] * x[i];
    if (p == 2) norm = std::sqrt(norm);
    for (int64_t i = first; i < end; i += inner) y[i] = norm == 0 ? 0 : x[i] / norm;
  }
  return Done();
}

Outcome LocalResponseNormalization(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2, kMaxRank));
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  ASSIGN_OR_RETURN(const int64_t size, PositiveInt(c, "size"));
  if (!c.Evaluate(Rounds({c.Count(0), size + 16}))) return Done();
  const double alpha = c.Float("alpha", 1e-4F), beta = c.Float("beta", 0.75F), bias = c.Float("bias", 1);
  const int64_t channels = c.Shape(0)[1], inner = Volume(Tail(c.Shape(0), 2));
  const auto x = c.Read<double>(0);
  const auto y = c.Write<double>(0);
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    const int64_t channel = i / inner % channels, last = std::min(size / 2, channels - 1 - channel);
    double squares = 0;
    for (int64_t k = -std::min((size - 1) / 2, channel); k <= last; ++k)
      squares += x[i + k * inner] * x[i + k * inner];
    y[i] = x[i] / math::Pow(bias + alpha / static_cast<double>(size) * squares, beta);
  }
  return Done();
}

}  // namespace

void RegisterNormalizations(Registry& registry) {
  registry.Add("BatchNormalization", BatchNormalization, {5, kPerSample | kRounds});
  registry.Add("GroupNormalization", GroupNormalization, {3, kPerSample | kRounds | kKeepsType, "", 18});
  registry.Add("InstanceNormalization", InstanceNormalization, {3, kPerSample | kRounds | kKeepsType});
  registry.Add("LpNormalization", LpNormalization, {1, kAlongAxis | kRounds | kKeepsType});
  registry.Add("LRN", LocalResponseNormalization, {1, kPerSample | kRounds | kKeepsType});
  registry.Add("RMSNormalization", RmsNormalization, {2, kAlongAxis | kRounds, "", 23});
  // ONNX Runtime has these two in the default domain at every opset.
  registry.Add("LayerNormalization", LayerNormalization, {2, kAlongAxis | kRounds});
  registry.Add("SimplifiedLayerNormalization", RmsNormalization, {2, kAlongAxis | kRounds});
}

}  // namespace onnxfold::nn
