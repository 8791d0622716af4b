// Dropout at inference, and optional inputs and outputs that do nothing.
#include <cmath>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

bool IsUnused(const Value* value) { return value->uses.empty() && !value->pinned; }

// Sound: outside training, or with a ratio of 0, Dropout copies its input.
bool RemoveDropout(Rewriter& rewriter, Node& node) {
  if (node.input(2) != nullptr && UniformNumber(node.input(2)) != 0.0 && UniformNumber(node.input(1)) != 0.0)
    return false;
  if (node.output() == nullptr || node.output()->uses.empty()) return false;
  return rewriter.Replace(node, node.input(0));
}

// Sound: these ops compute their other outputs in the same way without it.
bool DropUnusedOutputs(Rewriter& rewriter, Node& node) {
  bool dropped = false;
  // Output 0 stays even where it is optional: some importers look for it.
  for (size_t i = node.outputs().size(); i-- > 1;) {
    if (node.output(i) == nullptr || !IsUnused(node.output(i))) continue;
    // ONNX Runtime has another MaxPool loop for when there are no indices, which treats NaN differently.
    if (node.Is("MaxPool")) rewriter.Weaken(Numerics::kSpecialValues);
    rewriter.DropOutput(node, i);
    dropped = true;
  }
  return dropped;
}

// Sound: an initial state that is left out is zero.
bool DropZeroState(Rewriter& rewriter, Node& node) {
  bool dropped = false;
  for (const size_t i : {6, 5}) {
    const Value* state = node.input(i);
    const std::optional<double> number = state != nullptr ? UniformNumber(state) : std::nullopt;
    if (number != 0.0 || std::signbit(*number)) continue;
    rewriter.SetInput(node, i, nullptr);
    dropped = true;
  }
  return dropped;
}

}  // namespace

void AddOptionalRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "remove-dropout",
                            .summary = "Removes a Dropout that is not in training mode, or drops nothing",
                            .roots = {"Dropout"},
                            .apply = RemoveDropout,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = "drop-unused-outputs",
                            .summary = "Leaves out optional outputs that nothing reads",
                            .roots = {"MaxPool", "LayerNormalization", "LSTM", "GRU", "RNN", "Dropout"},
                            .apply = DropUnusedOutputs,
                            .numerics = Numerics::kExact,
                            .takes_unchecked = true});
  pipeline.rules.push_back({.name = "drop-zero-state",
                            .summary = "Leaves out a recurrent op's initial state if it is all zeros",
                            .roots = {"LSTM", "GRU", "RNN"},
                            .apply = DropZeroState,
                            .numerics = Numerics::kExact,
                            .takes_unchecked = true});
}

}  // namespace onnxfold
