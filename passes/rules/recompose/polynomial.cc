#include "passes/rules/recompose/polynomial.h"

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"

namespace onnxfold {

Value* BaseOfSquare(const Value* value) {
  const Node* node = HasOneUse(value) ? AnyProducerOf(value) : nullptr;
  if (node == nullptr || node->input(0) == nullptr) return nullptr;
  const bool squares =
      node->Is("Mul") ? node->input(0) == node->input(1) : node->Is("Pow") && ScalarOf(node->input(1)) == 2.0;
  return squares && HasShapeOfOperand(*node, 0) ? node->input(0) : nullptr;
}

}  // namespace onnxfold
