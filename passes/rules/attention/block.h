// An attention block as a graph spells it: a product, steps on its scores, a Softmax and a second product.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "passes/rules/attention/matrix_product.h"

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
    kMove,      // A view, a Cast, or an Expand that changes nothing.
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

  Node* product = nullptr;  // Of the queries and the transposed keys.
  std::vector<ScoreStep> steps;
  Node* softmax = nullptr;
  std::vector<Node*> after_softmax;
  bool zeroes_nan = false;     // Where(IsNaN(p), 0, p) follows the Softmax.
  bool zeroes_masked = false;  // After the Softmax, a mask sets its keys' weights to 0.
  Node* mix = nullptr;         // Of the weights and the values.
  // Each has the length before the size. They are set once all nodes are known to fit, whatever their dims.
  Matrices queries;
  Matrices keys;
  Matrices values;
  Matrices result;
  // Why one Attention cannot do what these nodes do, or empty.
  std::string obstacle;
};

// No value unless the Softmax stands between two MatMuls or Einsums.
std::optional<Block> BlockAround(Node& softmax);

}  // namespace onnxfold::attention
