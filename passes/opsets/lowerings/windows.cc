// Sums over sliding windows, as convolutions: pools with dilations, Col2Im and STFT.
#include <algorithm>

#include "passes/edit/numbers.h"
#include "passes/opsets/lowerings/lowerings.h"
#include "passes/opsets/pooling.h"

namespace onnxfold::opsets {
namespace {

constexpr int64_t kLargestKernel = 4096;

Tensor IdentityMatrix(DType type, int64_t side) {
  std::vector<double> elements(static_cast<size_t>(side * side));
  for (int64_t i = 0; i < side; ++i) elements[i * side + i] = 1;
  return RealTensor(type, Ints{side, side}, elements);
}

// With each channel as an image of its own.
Value* AsPlanes(Speller& s, Value* x) {
  return s.Reshape(x, s.Concat({s.Count(x, 0, 2), s.List({1}), s.Dims(x, 2, x->fact.rank())}));
}

Value* WindowSums(Speller& s, Value* planes, const PoolWindow& window, const Ints& pads) {
  Value* ones = s.Fill(1, planes->fact.dtype, s.Concat({s.List({1, 1}), s.List(window.kernel)}));
  return s("Conv", {planes, ones},
           {IntsAttribute("dilations", window.dilations), IntsAttribute("pads", pads),
            IntsAttribute("strides", window.strides)});
}

absl::Status LowerSummingPool(Speller& s, Node& node) {
  Value* x = node.input(0);
  const int rank = x->fact.rank();
  ASSIGN_OR_RETURN(const PoolWindow window, PoolWindow::Of(node));
  if (window.pads_to_same) return Cannot("runtimes disagree on how it pads");
  const Ints pads = window.FlooredPads();
  Value* y = nullptr;
  if (node.Is("LpPool")) {
    const auto power = static_cast<double>(IntOf(node, "p", 2));
    y = WindowSums(s, s("Pow", {s("Abs", {AsPlanes(s, x)}), s.Like(power, x)}), window, pads);
    y = s("Pow", {y, s.Like(1 / power, x)});
  } else {
    // The divisors are the sums over an image of ones, which has the stated padding if that counts.
    const bool counts_padding = IntOf(node, "count_include_pad", 0) != 0;
    Ints margins(window.kernel.size(), 0);
    Ints uncounted = pads;
    for (size_t i = 0; counts_padding && i < pads.size(); ++i) {
      margins[i % margins.size()] += std::min(pads[i], window.pads[i]);
      uncounted[i] -= std::min(pads[i], window.pads[i]);
    }
    Value* ones =
        s.Fill(1, x->fact.dtype, s.Concat({s.List({1, 1}), s("Add", {s.Dims(x, 2, rank), s.List(margins)})}));
    y = s("Div", {WindowSums(s, AsPlanes(s, x), window, pads), WindowSums(s, ones, window, uncounted)});
  }
  return s.Replace(s.Reshape(y, s.Concat({s.Dims(x, 0, 2), s.Dims(y, 2, rank)})));
}

// Each element of a block is a channel, which a kernel of a single 1 puts in its place.
absl::Status LowerCol2Im(Speller& s, Node& node) {
  Value* x = node.input(0);
  ASSIGN_OR_RETURN(const Ints image, ConstantList(node, "image_shape", 1));
  ASSIGN_OR_RETURN(const Ints block, ConstantList(node, "block_shape", 2));
  const size_t rank = block.size();
  const int64_t taps = ElementCount(block).value_or(0);
  if (!IsFloat(x->fact.dtype) || image.size() != rank || taps < 1 || taps > kLargestKernel)
    return Cannot("it is not of floats, or its blocks are too large");
  const auto list = [&](std::string_view name, size_t count, int64_t otherwise) {
    Ints numbers = IntsOf(node, name).value_or(Ints());
    numbers.resize(count, otherwise);
    return numbers;
  };
  const Ints strides = list("strides", rank, 1), dilations = list("dilations", rank, 1),
             pads = list("pads", 2 * rank, 0);
  Exprs steps;
  Exprs left_over;
  for (size_t axis = 0; axis < rank; ++axis) {
    const Expr room =
        Expr(image[axis]) + pads[axis] + pads[rank + axis] - (Expr(block[axis]) - 1) * dilations[axis] - 1;
    steps.push_back(FloorDiv(room, strides[axis]) + 1);
    left_over.push_back(FloorMod(room, strides[axis]));
  }
  if (!ToInts(steps) || !ToInts(left_over)) return Cannot("it is not valid");
  Value* channels = s("Div", {s.Dim(x, 1), s.List({taps})});
  Value* blocks =
      s.Reshape(x, s.Concat({s("Mul", {s.Dim(x, 0), channels}), s.List({taps}), s.List(*ToInts(steps))}));
  Value* kernel = s.Reshape(s.rewriter().Constant(IdentityMatrix(x->fact.dtype, taps)),
                            s.Concat({s.List({taps, 1}), s.List(block)}));
  Value* y = s("ConvTranspose", {blocks, kernel},
               {IntsAttribute("dilations", dilations), IntsAttribute("output_padding", *ToInts(left_over)),
                IntsAttribute("pads", pads), IntsAttribute("strides", strides)});
  return s.Replace(s.Reshape(y, s.Concat({s.Dim(x, 0), channels, s.List(image)})));
}

// A filter for the real part of each frequency, and one for the imaginary: the transform of an identity
// matrix.
absl::Status LowerStft(Speller& s, Node& node) {
  Value* signal = node.input(0);
  Value* window = node.input(2);
  const DType type = signal->fact.dtype;
  const std::optional<double> step = ScalarOf(node.input(1));
  const double length = window != nullptr ? static_cast<double>(window->fact.StaticCount())
                                          : ScalarOf(node.input(3)).value_or(0);
  // PyTorch exports a real signal without its last axis.
  const bool is_flat = signal->fact.rank() == 2;
  const bool is_real = is_flat || (signal->fact.rank() == 3 && signal->fact.dims[2] == 1);
  if (!is_real || !step || length < 1 || length > kLargestKernel)
    return Cannot("its signal is not real, or its frames are not fixed and of at most ", kLargestKernel,
                  " samples");
  const auto side = static_cast<int64_t>(length);
  const Tensor impulses = IdentityMatrix(DType::kDouble, side).Reshaped(Ints{side, side, 1});
  const Attribute onesided = IntAttribute("onesided", IntOf(node, "onesided", 1));
  const Tensor responses = s.rewriter().evaluator().Compute("DFT", {&impulses, 1}, {&onesided, 1});
  if (!responses) return Cannot("its filters cannot be computed");
  const int64_t bins = responses.dims()[1];
  Value* filters = s.Reshape(
      s.Transpose(s.rewriter().Constant(RealTensor(type, responses.dims(), ReadReals(responses))), {1, 2, 0}),
      s.List({2 * bins, 1, side}));
  if (window != nullptr) filters = s("Mul", {filters, window});
  Value* y = s("Conv", {is_flat ? s.Unsqueeze(signal, {1}) : s.Transpose(signal, {0, 2, 1}), filters},
               {IntsAttribute("strides", Ints{static_cast<int64_t>(*step)})});
  y = s.Transpose(y, {0, 2, 1});
  return s.Replace(s.Reshape(y, s.Concat({s.Dims(y, 0, 2), s.List({bins, 2})})));
}

constexpr Lowering kWindowLowerings[] = {
    {"AveragePool LpPool", LowerSummingPool},
    {"Col2Im", LowerCol2Im},
    {"STFT", LowerStft},
};

}  // namespace

std::span<const Lowering> WindowLowerings() { return kWindowLowerings; }

}  // namespace onnxfold::opsets
