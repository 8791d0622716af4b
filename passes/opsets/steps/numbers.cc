// Changes in the types that ops take, and in their arithmetic.
#include <algorithm>

#include "ir/expr_pool.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"
#include "passes/opsets/steps/steps.h"

namespace onnxfold::opsets {
namespace {

// Dims and small constants, which a double holds.
bool IsModest(const Value* value) {
  constexpr int64_t kExact = int64_t{1} << 53;
  const std::optional<Exprs> elements = value->fact.IntElements();
  return elements && std::ranges::all_of(*elements, [](Expr e) {
           return e.is_constant() ? -kExact < e.value() && e.value() < kExact : !HasData(e);
         });
}

// The types, best first, in which the node gives the same results once they are cast back.
std::vector<DType> WiderTypes(const Node& node, DType type) {
  if (type == DType::kFloat16 || type == DType::kBfloat16) return {DType::kFloat};
  if (!IsPlainType(type) || IsFloat(type)) return {};
  const std::string_view op = node.op->name;
  const int bits = BitWidth(type);
  std::vector<DType> types;
  if (type == DType::kBool) types.push_back(DType::kUint8);
  if (bits < 32) types.push_back(DType::kInt32);
  if (bits <= 32 || op == "Equal") types.push_back(DType::kInt64);
  // The first have a lowering, which spares a chip the doubles.
  const bool clamps = IsAmong(op, "Clip Max Min Relu");
  if (!clamps && !node.Has(kMovesData | kSelects) &&
      !IsAmong(op, "Erf Greater Less Pad ReduceLogSum ReduceLogSumExp TopK"))
    return types;
  if (bits <= 16) types.push_back(DType::kFloat);
  if (!clamps &&
      (bits <= 32 || std::ranges::all_of(node.inputs(), [](auto v) { return v == nullptr || IsModest(v); })))
    types.push_back(DType::kDouble);
  return types;
}

// Base and exponent had one type, a float.
absl::Status PowTypesDown(Speller& s, Node& node) {
  const DType type = node.input(0)->fact.dtype;
  if (type == DType::kUndefined || (IsFloat(type) && node.input(1)->fact.dtype == type))
    return absl::OkStatus();
  const bool is_narrower = node.input(1)->fact.dtype == DType::kDouble || !IsCommonFloat(type);
  const DType shared = is_narrower ? DType::kDouble : DType::kFloat;
  return s.Replace(s.Cast(s("Pow", {s.Cast(node.input(0), shared), s.Cast(node.input(1), shared)}), type));
}

// A remainder with the wrong sign is one divisor off.
absl::Status FloatModDown(Speller& s, Node& node) {
  Value* divisor = node.input(1);
  if (!IsFloat(divisor->fact.dtype) || IntOf(node, "fmod", 0) != 0) return absl::OkStatus();
  Value* rest = s.Again(node.inputs(), {IntAttribute("fmod", 1)})->output();
  Value* differ = s("Less", {s("Mul", {s("Sign", {rest}), s("Sign", {divisor})}), s.Like(0, divisor)});
  return s.Replace(s.Where(differ, s("Add", {rest, divisor}), rest));
}

// It took only unsigned numbers, and was undefined for a count past their width.
absl::Status BitShiftDown(Speller& s, Node& node) {
  Value* x = node.input(0);
  const DType type = x->fact.dtype;
  if (!IsInteger(type)) return Cannot("its element type is not known");
  const int bits = BitWidth(type);
  const std::optional<Ints> counts = node.input(1)->fact.IntConstants();
  const bool fits =
      counts && std::ranges::all_of(*counts, [&](int64_t count) { return 0 <= count && count < bits; });
  if (fits && IsUnsignedInteger(type)) return absl::OkStatus();
  const DType word = bits == 64 ? DType::kUint64 : DType::kUint32;
  // A negative number shifts to the right as its complement does.
  Value* negative = IsSignedInteger(type) && StringOf(node, "direction") == "RIGHT"
                        ? s("Less", {x, s.Like(0, x)})
                        : nullptr;
  const auto flip = [&](Value* v) {
    return negative != nullptr ? s.Where(negative, s("Sub", {s.Like(-1, x), v}), v) : v;
  };
  Value* count = s.Cast(node.input(1), word);
  Value* inside = s.Cast(s("Less", {count, s.Number(bits, word)}), word);
  Value* shifted = s.Again({s.Cast(flip(x), word), s("Mul", {count, inside})})->output();
  return s.Replace(flip(s.Cast(s("Mul", {shifted, inside}), type)));
}

// They matter only for 8-bit floats, which the older signature refuses.
absl::Status SaturateDown(Speller& s, Node& node) {
  s.rewriter().RemoveAttribute(node, "saturate");
  return absl::OkStatus();
}

absl::Status CastRounding(Speller& s, Node& node) {
  const DType type = node.output()->fact.dtype;
  if ((type == DType::kFloat8E4M3FNUZ || type == DType::kFloat8E5M2FNUZ) && IntOf(node, "saturate", 1) != 0)
    return Cannot("it makes NaN of an infinity before opset 24, and the greatest number from then on");
  s.rewriter().RemoveAttribute(node, "round_mode");
  return absl::OkStatus();
}

absl::Status RangeStashDown(Speller& s, Node& node) {
  if (BitWidth(node.input(0)->fact.dtype) >= 32) s.rewriter().RemoveAttribute(node, "stash_type");
  return absl::OkStatus();
}

constexpr float kOldHammingAlpha = 25.0F / 46;
constexpr float kOldHammingBeta = 21.0F / 46;

absl::Status HammingUp(Speller& s, Node& node) {
  s.rewriter().SetAttribute(node, FloatAttribute("alpha", kOldHammingAlpha));
  s.rewriter().SetAttribute(node, FloatAttribute("beta", kOldHammingBeta));
  return absl::OkStatus();
}

absl::Status HammingDown(Speller& s, Node& node) {
  if (FloatOf(node, "alpha", 0) != kOldHammingAlpha || FloatOf(node, "beta", 0) != kOldHammingBeta)
    return Cannot("before opset 29 it has other coefficients");
  s.rewriter().RemoveAttribute(node, "alpha");
  s.rewriter().RemoveAttribute(node, "beta");
  return absl::OkStatus();
}

absl::Status QuantizeAxisDown(Speller& s, Node& node) {
  if (!HasOneElement(node.input(1))) return Cannot("before opset 13 it has one scale for the whole tensor");
  s.rewriter().RemoveAttribute(node, "axis");
  for (const int i : {1, 2}) {
    if (node.input(i) != nullptr) s.rewriter().SetInput(node, i, s.Reshape(node.input(i), s.List({})));
  }
  return absl::OkStatus();
}

// The zero point's type said what output_dtype says.
absl::Status QuantizeTypeDown(Speller& s, Node& node) {
  const DType type = node.output()->fact.dtype;
  if (node.input(2) == nullptr && type != DType::kUint8) {
    if (!IsPlainType(type)) return Cannot("before opset 21 it cannot make ", type);
    s.rewriter().SetInput(node, 2, s.Fill(0, type, s("Shape", {node.input(1)})));
  }
  s.rewriter().RemoveAttribute(node, "output_dtype");
  return absl::OkStatus();
}

// Weights of 4 or 2 bits are stored in 8.
absl::Status NarrowWeightsDown(Speller& s, Node& node) {
  const DType type = node.input(0)->fact.dtype;
  if (!IsInteger(type) || BitWidth(type) > (s.opset() < 21 ? 4 : 2)) return absl::OkStatus();
  const Attribute to =
      IntAttribute("to", static_cast<int64_t>(IsSignedInteger(type) ? DType::kInt8 : DType::kUint8));
  for (const int i : {0, 2}) {
    if (node.input(i) == nullptr || !node.input(i)->fact.constant) continue;
    const Tensor bytes =
        s.rewriter().evaluator().Compute("Cast", {&node.input(i)->fact.constant, 1}, {&to, 1});
    if (bytes) s.rewriter().SetInput(node, i, s.rewriter().Constant(bytes, node.input(i)->name));
  }
  return absl::OkStatus();
}

// Both were the scale's type.
absl::Status QuantizePrecisionDown(Speller& s, Node& node) {
  const std::string_view name = node.Is("QuantizeLinear") ? "precision" : "output_dtype";
  if (IntOf(node, name, 0) == static_cast<int64_t>(node.input(1)->fact.dtype))
    s.rewriter().RemoveAttribute(node, name);
  return absl::OkStatus();
}

constexpr OpChange kNumberChanges[] = {
    {"Pow", 12, nullptr, PowTypesDown},
    {"DequantizeLinear QuantizeLinear", 13, nullptr, QuantizeAxisDown},
    {"Cast CastLike QuantizeLinear", 19, nullptr, SaturateDown},
    {"DequantizeLinear", 21, nullptr, NarrowWeightsDown},
    {"QuantizeLinear", 21, nullptr, QuantizeTypeDown},
    {"DequantizeLinear QuantizeLinear", 23, nullptr, QuantizePrecisionDown},
    {"Cast CastLike", 24, CastRounding, CastRounding},
    {"DequantizeLinear", 25, nullptr, NarrowWeightsDown},
    {"Range", 27, nullptr, RangeStashDown},
    {"BitShift", 28, nullptr, BitShiftDown},
    {"Mod", 28, nullptr, FloatModDown},
    {"HammingWindow", 29, HammingUp, HammingDown},
};

}  // namespace

absl::Status WidenTypes(Speller& s, Node& node, const OpType& next, const Signature& wanted) {
  const Signature* own = s.rewriter().evaluator().SignatureOf(*node.op);
  const auto refusal = [] { return Cannot("no wider type helps"); };
  if (own == nullptr || node.pinned || node.has_subgraphs() || SignatureFault(*own, node) ||
      IsAmong(node.op->name, "BitCast Cast CastLike DequantizeLinear QuantizeLinear")) {
    return refusal();
  }
  const Signature* cast =
      s.rewriter().evaluator().SignatureOf(*s.rewriter().model().OpAt("Cast", next.version));
  std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Formal* formal = wanted.input(i);
    if (inputs[i] == nullptr || formal == nullptr || formal->allowed.MayHold(inputs[i]->fact)) continue;
    const DType narrow = inputs[i]->fact.dtype;
    const std::vector<DType> types = WiderTypes(node, narrow);
    const auto wide = std::ranges::find_if(
        types, [&](DType t) { return formal->allowed.Has(t) && own->input(i)->allowed.Has(t); });
    if (wide == types.end() || !cast->inputs[0].allowed.MayHold(inputs[i]->fact)) return refusal();
    for (size_t j = 0; j < inputs.size(); ++j) {
      if (inputs[j] != nullptr && own->input(j)->variable == own->input(i)->variable)
        inputs[j] = s.Cast(inputs[j], *wide);
    }
  }
  if (std::ranges::equal(inputs, node.inputs())) return refusal();
  const Node* again = s.Again(inputs);
  std::vector<Value*> results;
  for (size_t i = 0; i < node.outputs().size(); ++i)
    results.push_back(node.output(i) != nullptr ? s.Cast(again->output(i), node.output(i)->fact.dtype)
                                                : nullptr);
  return s.ReplaceAll(results);
}

std::span<const OpChange> NumberChanges() { return kNumberChanges; }

}  // namespace onnxfold::opsets
