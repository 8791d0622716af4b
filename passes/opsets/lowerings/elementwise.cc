// Elementwise ops whose spelling depends on their types.
#include <algorithm>
#include <cmath>
#include <limits>

#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"
#include "passes/opsets/lowerings/lowerings.h"

namespace onnxfold::opsets {
namespace {

// A NaN in `x` stays.
Value* Chosen(Speller& s, bool greater, Value* x, Value* other) {
  return s.Where(s(greater ? "Less" : "Greater", {x, other}), other, x);
}

absl::Status LowerExtremum(Speller& s, Node& node) {
  Value* y = node.input(0);
  for (Value* other : node.inputs().subspan(1)) {
    y = Chosen(s, node.Is("Max"), y, other);
    if (IsFloat(y->fact.dtype) && !other->fact.constant) y = s.Where(s("IsNaN", {other}), other, y);
  }
  return s.Replace(y);
}

absl::Status LowerClip(Speller& s, Node& node) {
  Value* y = node.input(0);
  for (const bool is_lower : {true, false}) {
    const Attribute* stated = node.attribute(is_lower ? "min" : "max");
    Value* bound = stated != nullptr ? s.Like(stated->f, y) : node.input(is_lower ? 1 : 2);
    if (bound == nullptr) continue;
    if (HasRank(bound, 1)) bound = s.Squeeze(bound, {0});
    y = s(is_lower ? "Max" : "Min", {y, bound});
  }
  return s.Replace(y);
}

absl::Status LowerEqual(Speller& s, Node& node) {
  const DType type = node.input(0)->fact.dtype;
  if (type == DType::kBool) return s.Replace(s("Not", {s("Xor", node.inputs())}));
  if (!IsPlainType(type)) return Cannot("no other op compares its type, ", type);
  Value* differ = s("Or", {s("Less", node.inputs()), s("Greater", node.inputs())});
  for (Value* operand : node.inputs()) {
    const std::optional<double> number = UniformNumber(operand);
    if (IsFloat(type) && (!number || std::isnan(*number))) differ = s("Or", {differ, s("IsNaN", {operand})});
  }
  return s.Replace(s("Not", {differ}));
}

absl::Status LowerIsInf(Speller& s, Node& node) {
  Value* x = node.input(0);
  const bool is_double = x->fact.dtype == DType::kDouble;
  if (!is_double) x = s.Cast(x, DType::kFloat);
  const double infinity = std::numeric_limits<double>::infinity();
  const double greatest = is_double ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  const auto bound = [&](std::string_view name) { return IntOf(node, name, 1) != 0 ? greatest : infinity; };
  return s.Replace(s("Or", {s("Greater", {x, s.Like(bound("detect_positive"), x)}),
                            s("Less", {x, s.Like(-bound("detect_negative"), x)})}));
}

absl::Status LowerMod(Speller& s, Node& node) {
  const DType type = node.input(0)->fact.dtype;
  if (!IsInteger(type)) return Cannot("no other op gives the exact remainder of floats");
  const DType word = BitWidth(type) < 32 ? DType::kInt32 : type;
  Value* a = s.Cast(node.input(0), word);
  Value* b = s.Cast(node.input(1), word);
  Value* rest = s("Sub", {a, s("Mul", {s("Div", {a, b}), b})});
  if (IntOf(node, "fmod", 0) == 0 && IsSignedInteger(type)) {
    const auto sign = [&](Value* x) { return s.Cast(x, DType::kFloat); };
    Value* differ = s("Less", {s("Mul", {sign(rest), sign(b)}), s.Number(0, DType::kFloat)});
    rest = s("Add", {rest, s("Mul", {s.Cast(differ, word), b})});
  }
  return s.Replace(s.Cast(rest, type));
}

absl::Status LowerBitCast(Speller& s, Node& node) {
  const DType from = node.input(0)->fact.dtype, to = node.output()->fact.dtype;
  if (from != to && !(IsIntegerOrBool(from) && IsInteger(to) && IsPlainType(to)))
    return Cannot("no other op reads the bits of ", from, " as ", to);
  return s.Replace(s.Cast(node.input(0), to));
}

// The digits of each number, along a new last axis.
Value* BitsOf(Speller& s, Value* x, Value* powers) {
  Value* column = s.Unsqueeze(s.Cast(x, DType::kUint64), {-1});
  return s.Cast(s("Mod", {s("Div", {column, powers}), s.Number(2, DType::kUint64)}), DType::kInt64);
}

// And multiplies the digits. Or and Xor are the sum less that, once or twice.
absl::Status LowerBitwise(Speller& s, Node& node) {
  const DType type = node.input(0)->fact.dtype;
  Value* a = s.Cast(node.input(0), DType::kInt64);
  if (node.Is("BitwiseNot")) return s.Replace(s.Cast(s("Sub", {s.Int(-1), a}), type));
  Value* b = s.Cast(node.input(1), DType::kInt64);
  Ints places;
  for (int bit = 0; bit < BitWidth(type); ++bit) places.push_back(static_cast<int64_t>(uint64_t{1} << bit));
  Value* powers = s.rewriter().Constant(Tensor::FromInts(DType::kUint64, Ints{std::ssize(places)}, places));
  Value* y = s("MatMul", {s("Mul", {BitsOf(s, a, powers), BitsOf(s, b, powers)}), s.List(places)});
  if (node.Is("BitwiseXor")) y = s("Add", {y, y});
  if (!node.Is("BitwiseAnd")) y = s("Sub", {s("Add", {a, b}), y});
  return s.Replace(s.Cast(y, type));
}

// The scale or the zero point, shaped to broadcast against the data.
absl::StatusOr<Value*> QuantizationOperand(Speller& s, const Node& node, int input, DType type) {
  Value* x = node.input(0);
  Value* operand = s.Cast(node.input(input), type);
  const int64_t block = IntOf(node, "block_size", 0);
  if (HasOneElement(operand)) return s.Reshape(operand, s.List({}));
  ASSIGN_OR_RETURN(const int axis, AxisOf(IntOf(node, "axis", 1), x->fact.rank()));
  if (block > 0) return s.Gather(operand, s("Div", {s.Iota(s.Dim(x, axis)), s.Int(block)}), axis);
  return s.Unsqueeze(operand, Span(1, x->fact.rank() - axis));
}

absl::Status LowerQuantization(Speller& s, Node& node) {
  const bool quantizes = node.Is("QuantizeLinear");
  const DType result = node.output()->fact.dtype;
  if (quantizes && !(IsInteger(result) && IsPlainType(result))) return Cannot("it makes ", result);
  s.Warn(Cat(node.op->name, " is spelled out in floats, so the layers next to it do not run in integers"));
  Value* x = s.Cast(node.input(0), DType::kFloat);
  ASSIGN_OR_RETURN(Value* const scale, QuantizationOperand(s, node, 1, DType::kFloat));
  Value* zero = s.Like(0, x);
  if (node.input(2) != nullptr && UniformNumber(node.input(2)) != 0.0) {
    ASSIGN_OR_RETURN(zero, QuantizationOperand(s, node, 2, DType::kFloat));
  }
  if (!quantizes) return s.Replace(s.Cast(s("Mul", {s("Sub", {x, zero}), scale}), result));
  const Interval range = IntegerRange(result);
  Value* y = s("Add", {s("Round", {s("Div", {x, scale})}), zero});
  y = s("Min",
        {s("Max", {y, s.Like(static_cast<double>(range.lo), y)}), s.Like(static_cast<double>(range.hi), y)});
  return s.Replace(s.Cast(y, result));
}

absl::Status LowerCastLike(Speller& s, Node& node) {
  std::vector<Attribute> attributes(node.attributes.begin(), node.attributes.end());
  attributes.push_back(IntAttribute("to", static_cast<int64_t>(node.input(1)->fact.dtype)));
  return s.Replace(s("Cast", {node.input(0)}, attributes));
}

constexpr Lowering kElementwiseLowerings[] = {
    {"BitCast", LowerBitCast, false},
    {"BitwiseAnd BitwiseNot BitwiseOr BitwiseXor", LowerBitwise, false},
    {"CastLike", LowerCastLike, false},
    {"Clip", LowerClip, false},
    {"DequantizeLinear QuantizeLinear", LowerQuantization},
    {"Equal", LowerEqual, false},
    {"IsInf", LowerIsInf, false},
    {"Max Min", LowerExtremum, false},
    {"Mod", LowerMod, false},
};

}  // namespace

std::span<const Lowering> ElementwiseLowerings() { return kElementwiseLowerings; }

}  // namespace onnxfold::opsets
