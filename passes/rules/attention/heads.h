// Follows queries, keys and values back, and the result forward, to where Attention takes them with the
// fewest nodes: as [batch, heads, length, size], or packed as [batch, length, heads * size].
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "passes/rules/attention/block.h"
#include "passes/rules/attention/rearrangement.h"

namespace onnxfold::attention {

// A value whose leading axes, broadcast to `lead`, count the batch and then the heads.
struct HeadOperand {
  Matrices matrices;
  Exprs lead;
  Expr heads;
};

// How to make one of Attention's operands from an earlier value.
struct OperandPlan {
  Value* source = nullptr;
  Rearrangement rearrangement;
  const Node* rotary = nullptr;  // To be applied after that, to packed heads.
  Expr heads;
  double scale = 1;  // That the plan leaves out.
  int cost = 0;      // Less that of the nodes that go.
  std::vector<Value*> freed;
};

struct HeadPlan {
  int cost() const { return operands[0].cost + operands[1].cost + operands[2].cost + result.cost; }
  double scale() const { return operands[0].scale * operands[1].scale; }

  bool is_packed = false;
  std::array<OperandPlan, 3> operands;
  OperandPlan result;  // Its source is the value to replace.
};

std::optional<HeadPlan> PlanHeads(const Rewriter& rewriter, const std::array<HeadOperand, 3>& operands,
                                  const Matrices& result, bool packed);
// `value`, and then each value that the one before is only a rearranged, or perhaps scaled, copy of.
std::vector<Value*> ChainBehind(Value* value, bool through_scales);
// The number of heads among the leading dims of the scores.
Expr GuessHeads(const Block& block);

// Proposes an Attention, named after `origin`, in place of the plan's result. `rest` are its inputs from the
// mask on, and `presents` the values that its further outputs replace.
bool ProposeAttention(const DimSpeller& speller, const HeadPlan& plan, const Node& origin,
                      ListOf<Value*> rest, std::vector<Attribute> attributes, ListOf<Value*> presents = {});

}  // namespace onnxfold::attention
