// An attention block as a graph spells it: a product, steps on its scores, a Softmax and a second product.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace onnxfold::attention {

// A bias of this or less masks a key.
inline constexpr double kMaskingBias = -1e4;

// A Mul or a Div by one positive number.
struct Scaling {
  Value* operand;
  double factor;
};
std::optional<Scaling> ScalingOf(const Node* node);

struct ScoreStep {
  enum Kind : uint8_t {
    kMove,      // A view or a Cast.
    kScale,     // By `number`.
    kTanh,      // The middle of a soft cap.
    kAdd,       // Of `operand`.
    kSubtract,  // Of `operand`.
    kKeep,      // The scores stay where `operand` is true, and the others become `number`.
    kDrop,      // The opposite.
    kFloor,     // Scores below `number` become that.
  };
  bool is_bias() const { return kind == kAdd || kind == kSubtract; }
  bool is_choice() const { return kind == kKeep || kind == kDrop; }

  Kind kind;
  Node* node;
  Value* operand = nullptr;
  double number = 0;
};

struct Block {
  // The nodes from the first product to the second.
  int NodeCount() const { return static_cast<int>(steps.size() + after_softmax.size()) + 3; }

  Value* values() const { return mix->input(is_mix_transposed ? 0 : 1); }
  // Of the second product's result, were it not transposed.
  Exprs ResultDims() const;

  Node* product = nullptr;  // Of the queries and the transposed keys.
  std::vector<ScoreStep> steps;
  Node* softmax = nullptr;
  std::vector<Node*> after_softmax;
  bool zeroes_nan = false;         // Where(IsNaN(p), 0, p) follows the Softmax.
  Node* mix = nullptr;             // Of the weights and the values.
  bool is_mix_transposed = false;  // It multiplies the transposed values by the transposed weights.
  // Why one Attention cannot do what these nodes do, or empty.
  std::string obstacle;
};

// No value unless the Softmax stands between two MatMuls.
std::optional<Block> BlockAround(Node& softmax);

}  // namespace onnxfold::attention
