// A Pad, taken into the padding of the op after it.
#include <algorithm>
#include <cmath>

#include "kernels/ranges/range.h"
#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/operands.h"
#include "passes/rules/quantized/parameters.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

bool AreModestPads(std::span<const int64_t> pads) {
  return std::ranges::all_of(pads, [](int64_t amount) { return amount >= 0 && amount < (int64_t{1} << 30); });
}

// The window op's own `pads`, with those of `pad` added.
std::optional<Ints> CombinedPads(const Node& pad, const Node& window) {
  const std::optional<Ints> outer = PadsOf(pad);
  const std::string_view automatic = StringOf(window, "auto_pad", "NOTSET");
  if (!outer || outer->size() < 6 || !AreModestPads(*outer) ||
      (automatic != "NOTSET" && automatic != "VALID"))
    return std::nullopt;
  const size_t rank = outer->size() / 2;
  const size_t spatial = rank - 2;
  if ((*outer)[0] + (*outer)[1] + (*outer)[rank] + (*outer)[rank + 1] != 0) return std::nullopt;
  Ints pads = *IntsOf(window, "pads");
  if (automatic == "VALID" && !pads.empty()) return std::nullopt;
  if (pads.empty()) pads.resize(2 * spatial, 0);
  if (pads.size() != 2 * spatial || !AreModestPads(pads)) return std::nullopt;
  for (size_t i = 0; i < spatial; ++i) {
    pads[i] += (*outer)[2 + i];
    pads[spatial + i] += (*outer)[rank + 2 + i];
  }
  return pads;
}

// Runtimes want each window of a pool to hold an element of the input.
bool PoolAccepts(const Node& pool, const Fact& input, std::span<const int64_t> pads) {
  const Ints kernel = *IntsOf(pool, "kernel_shape");
  const Ints dilations = *IntsOf(pool, "dilations");
  if (pool.outputs().size() != 1 || IntOf(pool, "ceil_mode", 0) != 0 || 2 * kernel.size() != pads.size() ||
      std::ranges::count(dilations, 1) != std::ssize(dilations)) {
    return false;
  }
  for (size_t i = 0; i < kernel.size(); ++i) {
    if (std::max(pads[i], pads[kernel.size() + i]) >= kernel[i] || !ProvenLe(1, input.dims[2 + i]))
      return false;
  }
  return true;
}

// Runtimes pass over a NaN, so any fill but minus infinity would win against it.
bool NeverLosesTo(const Value* value, double fill) {
  const ValueRange range = RangeOf(value->fact);
  return fill == -INFINITY || (!range.may_be_nan && range.least >= fill);
}

// Whether the Pad fills with that one number, which is 0 if it is null.
bool FillsWith(const Node& pad, const Value* number) {
  if (StringOf(pad, "mode", "constant") != "constant") return false;
  if (number == nullptr) return FillOf(pad) == 0.0;
  return HasOneElement(number) &&
         (number == pad.input(2) || (FillOf(pad) && FillOf(pad) == ScalarOf(number)));
}

bool PadInPlace(Rewriter& rewriter, Node& window, Value* source, const Ints& pads) {
  rewriter.RemoveAttribute(window, "auto_pad");
  rewriter.SetAttribute(window, IntsAttribute("pads", pads));
  rewriter.SetInput(window, 0, source);
  return true;
}

// Sound: Conv pads with zeros, AveragePool does when it counts its padding, and a fill that is no
// greater than any element never wins a MaxPool.
bool AbsorbPad(Rewriter& rewriter, Node& node) {
  const Node* pad = ProducerOf(node.input(0), "Pad");
  const std::optional<Ints> pads = pad != nullptr ? CombinedPads(*pad, node) : std::nullopt;
  const std::optional<double> fill = pads ? FillOf(*pad) : std::nullopt;
  if (!fill) return false;
  Value* source = pad->input(0);
  if (node.Is("MaxPool") ? !NeverLosesTo(source, *fill) : *fill != 0) return false;
  if (!node.Is("Conv") && !PoolAccepts(node, source->fact, *pads)) return false;
  if (node.Is("AveragePool")) {
    const Ints own = *IntsOf(node, "pads");
    if (IntOf(node, "count_include_pad", 0) == 0 && std::ranges::count(own, 0) != std::ssize(own))
      return false;
    rewriter.SetAttribute(node, IntAttribute("count_include_pad", 1));
  }
  return PadInPlace(rewriter, node, source, *pads);
}

// Sound: an integer convolution pads with its input's zero point.
bool AbsorbPadOfZeroPoint(Rewriter& rewriter, Node& node) {
  const Node* pad = ProducerOf(node.input(0), "Pad");
  const std::optional<Ints> pads = pad != nullptr ? CombinedPads(*pad, node) : std::nullopt;
  return pads && FillsWith(*pad, node.input(2)) && PadInPlace(rewriter, node, pad->input(0), *pads);
}

// Sound: the zero point stands for 0, and 0 is quantised to the zero point.
bool AbsorbPadBehindDequantize(Rewriter& rewriter, Node& node) {
  const Node* dequantize = HasOneUse(node.input(0)) ? AnyProducerOf(node.input(0)) : nullptr;
  if (dequantize == nullptr || !dequantize->Has(kDequantizes) || !HasOneOrdinaryScale(*dequantize))
    return false;
  const Node* pad = AnyProducerOf(dequantize->input(0));
  const Node* quantize = nullptr;
  if (pad != nullptr && pad->Has(kQuantizes) && HasOneUse(pad->output()) &&
      HaveSameParameters(*pad, *dequantize)) {
    quantize = pad;
    pad = AnyProducerOf(quantize->input(0));
  }
  const std::optional<Ints> pads = pad != nullptr && pad->Is("Pad") ? CombinedPads(*pad, node) : std::nullopt;
  if (!pads || !FillsWith(*pad, quantize != nullptr ? nullptr : dequantize->input(2))) return false;
  Value* source = pad->input(0);
  if (quantize != nullptr) source = EmitOnOtherData(rewriter, *quantize, source);
  return PadInPlace(rewriter, node, EmitOnOtherData(rewriter, *dequantize, source), *pads);
}

// Sound: two borders of one number are one wider border.
bool MergePads(Rewriter& rewriter, Node& node) {
  const Node* inner = PrivateProducerOf(node.input(0), "Pad");
  if (inner == nullptr) return false;
  const std::optional<Ints> first = PadsOf(*inner);
  std::optional<Ints> pads = PadsOf(node);
  if (!first || !pads || first->size() != pads->size() || !AreModestPads(*first) || !AreModestPads(*pads))
    return false;
  const std::optional<double> fill = FillOf(node);
  if (!fill || fill != FillOf(*inner) || std::signbit(*fill) != std::signbit(*FillOf(*inner))) return false;
  for (size_t i = 0; i < pads->size(); ++i) (*pads)[i] += (*first)[i];
  return rewriter.Replace(node, EmitPadLike(rewriter, node, inner->input(0), *pads));
}

}  // namespace

void AddPadRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "absorb-pad",
       .summary = "Takes a Pad into the padding of a Conv, or of a pool where that is the same",
       .roots = {"Conv", "AveragePool", "MaxPool"},
       .apply = AbsorbPad,
       .numerics =
           Numerics::kRounds});  // Runtimes choose their loop, and so their order of summing, by the padding.
  constexpr std::string_view kName = "absorb-quantized-pad";
  constexpr std::string_view kSummary = "Takes a Pad of the zero point into a quantised Conv";
  pipeline.rules.push_back(
      {kName, kSummary, {"ConvInteger", "QLinearConv"}, AbsorbPadOfZeroPoint, Numerics::kExact});
  pipeline.rules.push_back({kName, kSummary, {"Conv"}, AbsorbPadBehindDequantize, Numerics::kRounds});
  pipeline.rules.push_back({.name = "merge-pads",
                            .summary = "Merges consecutive Pads that fill with the same number",
                            .roots = {"Pad"},
                            .apply = MergePads,
                            .numerics = Numerics::kExact});
}

}  // namespace onnxfold
