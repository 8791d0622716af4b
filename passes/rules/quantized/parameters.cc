#include "passes/rules/quantized/parameters.h"

#include <algorithm>
#include <vector>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"

namespace onnxfold {
namespace {

// One that is left out is 0.
bool AreSameParameter(const Value* a, const Value* b) {
  if (a == b) return true;
  if (a == nullptr || b == nullptr) return UniformNumber(a != nullptr ? a : b) == 0.0;
  if (!a->fact.constant || !b->fact.constant || a->fact.dtype != b->fact.dtype) return false;
  return HasOneElement(a) && HasOneElement(b) ? ScalarOf(a) && ScalarOf(a) == ScalarOf(b)
                                              : a->fact.constant.Equals(b->fact.constant);
}

}  // namespace

// A product and a quotient round once each, which stays below a half for 8 bits in float16 and 16 in float.
bool HasOrdinaryScales(const Node& dequantize) {
  const Fact& scale = dequantize.input(1)->fact;
  const DType integers = dequantize.input(0)->fact.dtype;
  const bool is_half = scale.dtype == DType::kFloat16;
  if (!scale.constant || !IsCommonFloat(scale.dtype) || dequantize.output()->fact.dtype != scale.dtype ||
      !IsInteger(integers) || BitWidth(integers) > (is_half ? 8 : 16)) {
    return false;
  }
  return std::ranges::all_of(ReadReals(scale.constant), [&](double number) {
    return is_half ? number >= 0x1p-14 && number <= 0x1p8 : number >= 0x1p-100 && number <= 0x1p100;
  });
}

bool HasOneOrdinaryScale(const Node& dequantize) {
  return HasRank(dequantize.input(1), 0) && IntOf(dequantize, "block_size", 0) == 0 &&
         HasOrdinaryScales(dequantize);
}

bool HaveSameParameters(const Node& quantize, const Node& dequantize) {
  const int rank = dequantize.input(0)->fact.rank();
  const auto axis_of = [&](const Node& node) { return AxisIn(IntOf(node, "axis", 1), rank); };
  return quantize.output()->fact.dtype == dequantize.input(0)->fact.dtype &&
         IntOf(quantize, "precision", 0) == 0 && AreSameParameter(quantize.input(1), dequantize.input(1)) &&
         AreSameParameter(quantize.input(2), dequantize.input(2)) &&
         (HasOneElement(quantize.input(1)) ||
          (axis_of(quantize) == axis_of(dequantize) &&
           IntOf(quantize, "block_size", 0) == IntOf(dequantize, "block_size", 0)));
}

Value* EmitOnOtherData(Rewriter& rewriter, const Node& node, Value* data) {
  std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
  inputs[0] = data;
  return rewriter.EmitLike(node, inputs);
}

}  // namespace onnxfold
