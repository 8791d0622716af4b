// Carries the contents that need no static shape, splats and formulas, through movement ops.
#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "kernels/op/op_context.h"

namespace onnxfold::movement {

// The scalar that every element of an input equals, or null. Weights are not scanned for it.
Tensor SplatOf(const OpContext& c, int input);

// An integer or bool input's elements in terms of their positions, or Unknown. Besides a fact's own
// formula it finds that of a splat, of a lone symbolic element, and of an arithmetic progression.
Expr FormulaOf(OpContext& c, int input);

// Whether a formula would say more about an output than the elements that a Transfer gives it.
bool WantsFormula(OpContext& c, int output);

// The position along each axis of a tensor with these dims.
Exprs PositionsIn(OpContext& c, std::span<const Expr> dims);

// A formula's value at a position, given as one expression for each axis of its tensor.
Expr FormulaAt(Expr formula, std::span<const Expr> position);

// For an output, with its shape set, whose elements all come from input 0. `origin` maps a position
// in the output to the position in the input, with Unknown where it cannot.
void CarryContents(OpContext& c, int output, absl::FunctionRef<Exprs(Exprs)> origin);

// Makes output 0 input 0 under `dims`, which hold as many elements.
Outcome SetView(OpContext& c, Exprs dims);

}  // namespace onnxfold::movement
