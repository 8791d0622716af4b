#include "passes/rules/absorb/layer.h"

#include <algorithm>
#include <cmath>

#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"

namespace onnxfold {
namespace {

// Bounds the lists of one number for each channel.
constexpr int64_t kMostChannels = int64_t{1} << 20;

double ForChannel(const std::vector<double>& values, size_t channel, double otherwise) {
  return values.empty() ? otherwise : values[values.size() == 1 ? 0 : channel];
}

// The MatMul and the constant of an Add that is that MatMul's bias.
std::pair<const Node*, Value*> BiasedMatMul(const Node& add) {
  if (!add.Is("Add")) return {};
  for (const auto& [product, bias] : EitherOrder(add)) {
    const Node* matmul = PrivateProducerOf(product, "MatMul");
    if (matmul != nullptr && bias != nullptr && bias->is_constant() && SameShape(product, add.output()))
      return {matmul, bias};
  }
  return {};
}

// How to multiply a weight by channel: viewed as `view`, by factors of the shape `factors`.
struct WeightChannels {
  Ints view;
  Ints factors;
};

enum class Side : uint8_t { kInput, kResult };

std::optional<WeightChannels> ChannelsOfWeight(const Node& layer, const Tensor& weight, int64_t channels,
                                               Side side) {
  const std::span<const int64_t> dims = weight.dims();
  if (weight.count() == 0 || dims.empty()) return std::nullopt;
  if (layer.Is(side == Side::kResult ? "ConvTranspose" : "Conv")) {
    // The weight is [others, channels / groups, ...], and each group has its own run of the others.
    const int64_t groups = IntOf(layer, "group", 1);
    if (dims.size() < 3 || groups < 1 || dims[0] % groups != 0 || dims[1] * groups != channels)
      return std::nullopt;
    return WeightChannels{{groups, dims[0] / groups, dims[1], weight.count() / (dims[0] * dims[1])},
                          {groups, 1, dims[1], 1}};
  }
  const bool result_is_last = IsAnyOf(layer, {"MatMul", "LayerNormalization", "RMSNormalization"}) ||
                              (layer.Is("Gemm") && IntOf(layer, "transB", 0) == 0);
  const bool last = side == Side::kResult ? result_is_last : layer.Is("Gemm") && !result_is_last;
  if ((last ? dims.back() : dims.front()) != channels) return std::nullopt;
  const int64_t rest = weight.count() / channels;
  return last ? WeightChannels{{rest, channels}, {channels}}
              : WeightChannels{{channels, rest}, {channels, 1}};
}

Tensor ScaledWeight(Rewriter& rewriter, const Node& layer, const std::vector<double>& scale, int64_t channels,
                    Side side) {
  Value* value = layer.input(1);
  if (!value->is_constant() || LargestMagnitude(scale) > 0x1p40) return {};
  const Tensor& weight = value->fact.constant;
  const std::optional<WeightChannels> layout = ChannelsOfWeight(layer, weight, channels, side);
  if (!layout) return {};
  std::vector<double> factors(channels);
  for (size_t i = 0; i < factors.size(); ++i) factors[i] = ForChannel(scale, i, 1);

  Evaluator& evaluator = rewriter.evaluator();
  const auto cast = [&](const Tensor& tensor, DType type) {
    if (!tensor || tensor.dtype() == type) return tensor;
    return evaluator.Compute("Cast", std::array{tensor},
                             std::array{IntAttribute("to", static_cast<int64_t>(type))});
  };
  const bool half = weight.dtype() == DType::kFloat16;
  const Tensor wide = cast(weight.Reshaped(layout->view), half ? DType::kFloat : weight.dtype());
  if (!wide) return {};
  const Tensor product =
      cast(evaluator.Compute("Mul", std::array{wide, RealTensor(wide.dtype(), layout->factors, factors)}),
           weight.dtype());
  return product ? product.Reshaped(weight.dims()) : product;
}

// `gain` * `bias` * scale + shift, for a bias that may be null.
Tensor ShiftedBias(const Value* bias, double gain, const Affine& affine, int64_t channels, DType type) {
  std::vector<double> old;
  if (bias != nullptr) {
    const Tensor& tensor = bias->fact.constant;
    if (!bias->is_constant() || !IsFloat(tensor.dtype())) return {};
    if (tensor.count() != 1 && (tensor.count() != channels || tensor.dims().back() != channels)) return {};
    old = ReadReals(tensor);
    type = tensor.dtype();
  }
  std::vector<double> values(channels);
  for (size_t i = 0; i < values.size(); ++i) {
    if (affine.scale.empty() && !AddendsMerge(gain * ForChannel(old, i, 0), ForChannel(affine.shift, i, 0)))
      return {};
    values[i] =
        gain * ForChannel(old, i, 0) * ForChannel(affine.scale, i, 1) + ForChannel(affine.shift, i, 0);
  }
  return RealTensor(type, std::array{channels}, values);
}

// Its numbers are not the old one's, so neither is its name.
Value* NewWeight(Rewriter& rewriter, const Value* old, Tensor tensor) {
  constexpr std::string_view kSuffix = "_fused";
  const std::string_view name = old != nullptr ? old->name : "";
  return rewriter.Constant(std::move(tensor), name.empty() || name.ends_with(kSuffix)
                                                  ? name
                                                  : rewriter.model().arena.Save(Cat(name, kSuffix)));
}

Value* EmitWithBias(Rewriter& rewriter, const Node& layer, std::vector<Value*> inputs, Value* bias) {
  if (layer.Is("MatMul")) return rewriter.Emit("Add", {rewriter.EmitLike(layer, inputs), bias});
  inputs.resize(std::max<size_t>(inputs.size(), 3));
  inputs[2] = bias;
  if (layer.attribute("beta") == nullptr) return rewriter.EmitLike(layer, inputs);
  return rewriter.EmitLike(layer, inputs, {FloatAttribute("beta", 1)});
}

// Whether every weight meets an element of the input at every position, and never the padding.
bool MeetsOnlyItsInput(const Node& layer) {
  if (!layer.Is("Conv")) return !layer.Is("ConvTranspose");
  if (StringOf(layer, "auto_pad").starts_with("SAME"))
    return Product(std::span(layer.input(1)->fact.dims).subspan(2)) == Expr(1);
  const Ints pads = *IntsOf(layer, "pads");
  return std::ranges::count(pads, 0) == std::ssize(pads);
}

// What the layer, without its bias, makes of an input that is `shift` in each channel.
std::vector<double> ResponseToShift(const Node& layer, const std::vector<double>& shift, int64_t results) {
  const Tensor& tensor = layer.input(1)->fact.constant;
  const std::vector<double> weight = ReadReals(tensor);
  const bool is_conv = layer.Is("Conv");
  const bool results_first = is_conv || IntOf(layer, "transB", 0) != 0;
  const int64_t terms = tensor.count() / results;
  const int64_t group_inputs = is_conv ? tensor.dims()[1] : terms;
  const int64_t group_results = is_conv ? results / IntOf(layer, "group", 1) : results;
  std::vector<double> sums(results);
  for (int64_t result = 0; result < results; ++result) {
    for (int64_t term = 0; term < terms; ++term) {
      const int64_t channel = result / group_results * group_inputs + term / (terms / group_inputs);
      sums[result] += weight[results_first ? result * terms + term : term * results + result] *
                      ForChannel(shift, channel, 0);
    }
    sums[result] *= FloatOf(layer, "alpha", 1);
  }
  return sums;
}

}  // namespace

std::optional<int> ChannelAxisOf(const Node& layer) {
  const Value* result = layer.output();
  if (layer.outputs().size() != 1 || layer.input(0) == nullptr || layer.input(1) == nullptr ||
      !result->fact.has_shape())
    return std::nullopt;
  const DType type = result->fact.dtype;
  if (!IsCommonFloat(type) && type != DType::kDouble) return std::nullopt;
  if (const Node* matmul = BiasedMatMul(layer).first) return ChannelAxisOf(*matmul);
  // BatchNormalization's weights may have a narrower type, which would round the new ones.
  if (layer.input(1)->fact.dtype != type) return std::nullopt;

  const int rank = result->fact.rank();
  int axis = -1;
  if (IsAnyOf(layer, {"Conv", "ConvTranspose", "InstanceNormalization"}) ||
      (layer.Is("BatchNormalization") && IntOf(layer, "spatial", 1) == 1)) {
    axis = 1;
  } else if ((IsAnyOf(layer, {"Gemm", "MatMul"}) && HasRank(layer.input(1), 2)) ||
             (IsAnyOf(layer, {"LayerNormalization", "RMSNormalization"}) && HasRank(layer.input(1), 1) &&
              AxisIn(IntOf(layer, "axis", -1), rank) == rank - 1)) {
    axis = rank - 1;
  }
  if (axis < 0 || axis >= rank) return std::nullopt;
  const Expr channels = result->fact.dims[axis];
  if (!channels.is_constant() || channels.value() < 1 || channels.value() > kMostChannels)
    return std::nullopt;
  return axis;
}

Value* EmitLayerWithAffine(Rewriter& rewriter, const Node& layer, const Affine& affine) {
  const auto [matmul, added] = BiasedMatMul(layer);
  const Node& weighted = matmul != nullptr ? *matmul : layer;
  const Value* old_bias = matmul != nullptr ? added : layer.input(2);
  const Fact& result = layer.output()->fact;
  const int64_t channels = result.dims[*ChannelAxisOf(layer)].value();
  if (!affine.shift.empty() && (layer.Is("RMSNormalization") || (layer.Is("MatMul") && affine.scale.empty())))
    return nullptr;

  Tensor bias;
  if (old_bias != nullptr || !affine.shift.empty()) {
    bias = ShiftedBias(old_bias, FloatOf(layer, "beta", 1), affine, channels, weighted.input(1)->fact.dtype);
    if (!bias) return nullptr;
  }
  std::vector<Value*> inputs(weighted.inputs().begin(), weighted.inputs().end());
  if (!affine.scale.empty()) {
    Tensor weight = ScaledWeight(rewriter, weighted, affine.scale, channels, Side::kResult);
    if (!weight) return nullptr;
    inputs[1] = NewWeight(rewriter, inputs[1], std::move(weight));
  }
  if (!bias) return rewriter.EmitLike(layer, inputs);

  Value* new_bias = NewWeight(rewriter, old_bias, std::move(bias));
  if (matmul != nullptr) {
    Value* product = affine.scale.empty() ? matmul->output() : rewriter.EmitLike(*matmul, inputs);
    return rewriter.EmitLike(layer, {product, new_bias});
  }
  return EmitWithBias(rewriter, layer, std::move(inputs), new_bias);
}

std::optional<int> InputChannelAxisOf(const Node& layer) {
  if (!IsAnyOf(layer, {"Conv", "ConvTranspose", "Gemm", "MatMul"}) || !ChannelAxisOf(layer) ||
      !layer.input(1)->is_constant())
    return std::nullopt;
  const Fact& input = layer.input(0)->fact;
  const int axis = layer.Is("MatMul") ? input.rank() - 1 : IntOf(layer, "transA", 0) != 0 ? 0 : 1;
  const Expr channels = input.dims[axis];
  return channels.is_constant() && channels.value() >= 1 && channels.value() <= kMostChannels
             ? std::optional(axis)
             : std::nullopt;
}

Value* EmitLayerAfterAffine(Rewriter& rewriter, const Node& layer, Value* input, const Affine& affine) {
  if (!affine.shift.empty() && !MeetsOnlyItsInput(layer)) return nullptr;
  const int64_t channels = layer.input(0)->fact.dims[*InputChannelAxisOf(layer)].value();
  Tensor weight = ScaledWeight(rewriter, layer, affine.scale, channels, Side::kInput);
  if (!weight) return nullptr;
  std::vector<Value*> inputs(layer.inputs().begin(), layer.inputs().end());
  inputs[0] = input;
  inputs[1] = NewWeight(rewriter, layer.input(1), std::move(weight));
  if (affine.shift.empty()) return rewriter.EmitLike(layer, inputs);

  const int64_t results = layer.output()->fact.dims[*ChannelAxisOf(layer)].value();
  const Affine response = {.scale = {1}, .shift = ResponseToShift(layer, affine.shift, results)};
  Tensor bias = ShiftedBias(layer.input(2), FloatOf(layer, "beta", 1), response, results, input->fact.dtype);
  if (!bias) return nullptr;
  return EmitWithBias(rewriter, layer, std::move(inputs),
                      NewWeight(rewriter, layer.input(2), std::move(bias)));
}

}  // namespace onnxfold
