// The masks of a block as one operand of Attention, and where that operand means the same.
#pragma once

#include <string>

#include "passes/rules/attention/block.h"
#include "passes/rules/attention/dims.h"

namespace onnxfold::attention {

// Why Attention is not proven to treat the block's masks and NaNs as the block does, or empty.
std::string DoubtAboutMasks(ExprPool& pool, const Block& block);

// All steps from the first mask on, for scores of [batch, heads, queries, keys]. No value if it cannot be
// spelled, and null for a block without a mask.
std::optional<Value*> EmitMask(const DimSpeller& speller, const Block& block, const Exprs& scores);

// Lets `is_causal` stand for the Attention node's mask, or for one of its terms.
bool RecogniseCausalMask(Rewriter& rewriter, Node& attention);

}  // namespace onnxfold::attention
