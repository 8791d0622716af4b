// The scale and the zero point of a quantising or a dequantising node.
#pragma once

#include "passes/edit/rewriter.h"

namespace onnxfold {

// Whether the scales are constants under which each of its integers stands for a float of its own, from which
// quantising finds that integer again.
bool HasOrdinaryScales(const Node& dequantize);
// The same, with one for the whole tensor.
bool HasOneOrdinaryScale(const Node& dequantize);
// Whether the two give each element the same scale and zero point, and have one type of integer.
bool HaveSameParameters(const Node& quantize, const Node& dequantize);
Value* EmitOnOtherData(Rewriter& rewriter, const Node& node, Value* data);

}  // namespace onnxfold
