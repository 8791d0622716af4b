// The operands that would do as well as the shape vector that a node has.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {

// The values that may stand at one position. Any of them goes with any at the other positions.
using Slot = absl::InlinedVector<Expr, 3>;

struct OperandChoice {
  std::vector<Slot> slots;
  bool drops_allowzero = false;  // It holds once the Reshape has lost that attribute.
};

// The operand's own elements are among the choices. Its fact must have them.
std::vector<OperandChoice> ChoicesFor(const Node& node, size_t input, const Settings& settings);
OperandChoice ExactChoice(const Fact& operand);

std::optional<int64_t> ConstantIn(const Slot& slot);
std::optional<Ints> ConstantIn(std::span<const Slot> slots);

}  // namespace onnxfold
