#include "passes/opsets/forms.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "passes/opsets/pooling.h"

namespace onnxfold::opsets {
namespace {

constexpr size_t kLengthsInput = 4;

bool HasSequenceLengths(const Node& node) {
  return IsAnyOf(node, {"GRU", "LSTM", "RNN"}) && node.input(kLengthsInput) != nullptr;
}

// One direction of a recurrent layer, run forward over all steps.
Value* RunForward(Speller& s, const Node& node, std::span<Value* const> inputs, size_t direction,
                  size_t directions) {
  std::vector<Attribute> changed = {StringAttribute("direction", "forward")};
  if (const Attribute* activations = node.attribute("activations")) {
    const size_t each = activations->strings.size() / directions;
    changed.emplace_back(*activations).strings = activations->strings.subspan(direction * each, each);
  }
  return s.Again(inputs, changed)->output();
}

// Sound: a step depends only on those before it, so the padding changes none that counts. For the way back
// each sequence is reversed within its own length.
absl::Status LowerSequenceLengths(Speller& s, Node& node) {
  const std::string_view direction = StringOf(node, "direction", "forward");
  const size_t directions = direction == "bidirectional" ? 2 : 1;
  if (node.output(2) != nullptr && !node.output(2)->uses.empty())
    return Cannot("its last cell state is in use");
  if (IntOf(node, "layout", 0) != 0) return Cannot("its batch comes first");
  if (directions == 2 &&
      (node.attribute("activation_alpha") != nullptr || node.attribute("activation_beta") != nullptr))
    return Cannot("its activations have parameters");

  Value* x = node.input(0);
  Value* lengths = s.Cast(node.input(kLengthsInput), DType::kInt64);
  Value* step = s.Iota(s.Dim(x, 0), 1);
  Value* counts = s("Less", {step, lengths});
  // The row of each step's mirror image, where steps and batch are one axis.
  Value* mirrored =
      s("Mul", {s("Sub", {s("Sub", {lengths, s.Int(1)}), step}), s.Cast(counts, DType::kInt64)});
  mirrored = s("Add", {s("Mul", {mirrored, s.Dim(x, 1)}), s.Iota(s.Dim(x, 1))});
  const auto reversed = [&](Value* v) {
    return s.Gather(s("Flatten", {v}, {IntAttribute("axis", 2)}), mirrored);
  };
  const auto masked = [&](Value* v) { return s.Where(s.Unsqueeze(counts, {2}), v, s.Like(0, x)); };

  std::vector<std::vector<Value*>> inputs(directions, {node.inputs().begin(), node.inputs().end()});
  for (size_t i = 1; i < node.inputs().size(); ++i) {
    const bool splits = directions == 2 && i != kLengthsInput && node.input(i) != nullptr;
    const Node* halves = splits ? s.rewriter().EmitSplit(node.input(i), 0, {1, 1}) : nullptr;
    for (size_t d = 0; d < directions; ++d) inputs[d][i] = splits ? halves->output(d) : node.input(i);
  }
  std::vector<Value*> all;
  std::vector<Value*> last;
  for (size_t d = 0; d < directions; ++d) {
    const bool backward = d == 1 || direction == "reverse";
    inputs[d][0] = backward ? reversed(x) : x;
    inputs[d][kLengthsInput] = nullptr;
    while (inputs[d].back() == nullptr) inputs[d].pop_back();
    Value* y = s.Squeeze(RunForward(s, node, inputs[d], d, directions), {1});
    Value* from_back = masked(reversed(y));
    all.push_back(s.Unsqueeze(backward ? from_back : masked(y), {1}));
    last.push_back(s.Gather(from_back, s.List({0})));
  }
  return s.ReplaceAll({s.Concat(all, 1), s.Concat(last, 0)});
}

struct HalvedGate {
  Value* x;
  Value* gate;
  Value* half;
};

// x * (0.5 * (Erf(...) + 1)).
std::optional<HalvedGate> HalvedGateOf(const Node& node) {
  if (!node.Is("Mul")) return std::nullopt;
  const auto is_erf = [](const Value* value) { return ProducerOf(value, "Erf") != nullptr; };
  for (const auto& [x, other] : EitherOrder(node)) {
    const Node* halving = ProducerOf(other, "Mul");
    if (halving == nullptr || UniformNumber(x)) continue;
    for (const auto& [gate, half] : EitherOrder(*halving)) {
      const Node* sum = ProducerOf(gate, "Add");
      if (UniformNumber(half) == 0.5 && sum != nullptr && std::ranges::any_of(sum->inputs(), is_erf))
        return HalvedGate{x, gate, half};
    }
  }
  return std::nullopt;
}

// Sound: a product in another order.
absl::Status HalveLast(Speller& s, Node& node) {
  const HalvedGate parts = *HalvedGateOf(node);
  return s.Replace(s("Mul", {s("Mul", {parts.x, parts.gate}), parts.half}));
}

bool CountsEndPads(const Node& node) {
  constexpr int64_t kDilatedSince = 19;
  if (!node.Is("AveragePool") || node.op->version < kDilatedSince || IntOf(node, "count_include_pad", 0) == 0)
    return false;
  const Ints pads = *IntsOf(node, "pads");
  return std::any_of(pads.begin() + std::ssize(pads) / 2, pads.end(), std::identity());
}

// Sound: padding that counts is zeros of the image. It is no Pad, which a runtime would take into the pool
// again.
absl::Status AppendZeros(Speller& s, Node& node) {
  ASSIGN_OR_RETURN(PoolWindow window, PoolWindow::Of(node));
  if (window.ceil_mode && window.MayStartInPadding())
    return Cannot("its last window may start in the padding");
  Value* x = node.input(0);
  const int rank = x->fact.rank();
  for (int axis = 2; axis < rank; ++axis) {
    const int64_t count = std::exchange(window.pads[window.kernel.size() + axis - 2], 0);
    if (count == 0) continue;
    Value* shape = s.Concat({s.Dims(x, 0, axis), s.List({count}), s.Dims(x, axis + 1, rank)});
    x = s.Concat({x, s.Fill(0, x->fact.dtype, shape)}, axis);
  }
  return s.Replace(s.Again({x}, {IntsAttribute("pads", window.pads)})->output());
}

constexpr OpForm kOpForms[] = {
    {"average-pool-end-pads", CountsEndPads, AppendZeros},
    {"gelu-halved-gate", [](const Node& node) { return HalvedGateOf(node).has_value(); }, HalveLast},
    {"sequence-lens", HasSequenceLengths, LowerSequenceLengths},
};

}  // namespace

std::span<const OpForm> OpForms() { return kOpForms; }

}  // namespace onnxfold::opsets
