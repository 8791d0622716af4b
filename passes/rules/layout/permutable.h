// The ops that can work on transposed operands: they treat all axes alike, or name those that they do not.
#pragma once

#include <optional>
#include <span>

#include "passes/edit/rewriter.h"

namespace onnxfold {

// The inputs that are transposed with it. They come first.
std::span<Value* const> PermutedInputsOf(const Node& node);
// How exact the node is on operands that are transposed by `perm`. No value if it cannot take them.
std::optional<Numerics> NumericsWhenPermuted(const Node& node, const Ints& perm);
// The permutation that its results then have: `perm`, less the axes that the node drops.
Ints PermutationAfter(const Node& node, const Ints& perm);
// The node once more, on `inputs` whose data is transposed by `perm`. Null if the opset cannot spell that.
Node* EmitPermuted(Rewriter& rewriter, const Node& node, std::span<Value* const> inputs, const Ints& perm);

}  // namespace onnxfold
