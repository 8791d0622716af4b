// What it costs an elementwise op in exactness, to get its operands in another arrangement.
#pragma once

#include "ir/graph.h"
#include "passes/commit/edit.h"

namespace onnxfold {

// Runtimes take an integer Pow by way of double, unless its exponent is a single number.
bool IsIntegerPower(const Node& node);
// If its operands broadcast in another way. ONNX Runtime has other code for a single operand: Pow
// multiplies, and Min and Max choose the other zero.
Numerics NumericsOfRebroadcast(const Node& node);
// If its elements move too. An approximation differs between a vector loop and that loop's tail.
Numerics NumericsOfMove(const Node& node);

// Whether some number or text in an operand would make the node fail: an integer Div or Mod whose divisor
// may hold a 0, or a Cast from a string.
bool MayFailOnAnElement(const Node& node);

}  // namespace onnxfold
