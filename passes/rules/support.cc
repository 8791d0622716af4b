#include "passes/rules/support.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/formats/convert.h"

namespace onnxfold {
namespace {

// A value with many uses counts as having such a user.
bool MayFeed(const Value* value, ListOf<std::string_view> ops) {
  return value->uses.size() > 8 * kFewUses ||
         std::ranges::any_of(value->uses, [&](const Use& use) { return IsAnyOf(*use.node, ops); });
}

}  // namespace

std::vector<OpName> ViewOps() { return {"Reshape", "Flatten", "Squeeze", "Unsqueeze"}; }

std::vector<OpName> BroadcastingOps() {
  return {"Add",
          "Sub",
          "Mul",
          "Div",
          "Pow",
          "Mod",
          "Min",
          "Max",
          "Sum",
          "Mean",
          "And",
          "Or",
          "Xor",
          "Where",
          "Equal",
          "Less",
          "Greater",
          "LessOrEqual",
          "GreaterOrEqual",
          "BitShift",
          "BitwiseAnd",
          "BitwiseOr",
          "BitwiseXor"};
}

bool IsAnyOf(const Node& node, ListOf<std::string_view> ops) {
  return std::ranges::any_of(ops, [&](std::string_view op) { return node.Is(op); });
}

bool IsShapeArithmetic(const Value* value) {
  return value != nullptr && !std::ranges::all_of(value->fact.elements, HasData);
}

Node* AnyProducerOf(const Value* value) {
  if (value == nullptr || value->producer == nullptr) return nullptr;
  return ProducerOf(value, value->producer->op->name);
}

bool IsView(const Node* node) {
  return node != nullptr && IsAnyOf(*node, {"Reshape", "Flatten", "Squeeze", "Unsqueeze"}) &&
         node->input(0) != nullptr && node->output() != nullptr && node->input(0)->fact.has_shape() &&
         node->output()->fact.has_shape();
}

bool IsElementwise(const Rewriter& rewriter, const Node& node) {
  return node.op->domain.empty() && node.outputs().size() == 1 && rewriter.Has(node, kPointwise) &&
         !IsAnyOf(node, {"QuantizeLinear", "DequantizeLinear", "CastLike", "Dropout"});
}

bool DependsOnBroadcasting(const Rewriter& rewriter, const Node& node) {
  if (!IsAnyOf(node, {"Pow", "Min", "Max"}) || node.input(0) == nullptr) return false;
  return IsFloat(node.input(0)->fact.dtype) ? rewriter.exact() : node.Is("Pow");
}

bool DependsOnPosition(const Rewriter& rewriter, const Node& node) {
  return DependsOnBroadcasting(rewriter, node) || (rewriter.exact() && rewriter.Has(node, kRounds));
}

bool IsDequantized(const Value* value) {
  return value->producer != nullptr && value->producer->op->name == "DequantizeLinear";
}

bool FeedsQuantize(const Value* value) { return MayFeed(value, {"QuantizeLinear"}); }

bool FeedsStep(const Value* value) {
  return MayFeed(value, {"Floor", "Ceil", "Round", "Sign", "Mod", "Equal", "Less", "Greater", "LessOrEqual",
                         "GreaterOrEqual", "Range", "Resize"}) ||
         std::ranges::any_of(value->uses, [](const Use& use) {
           return use.node->Is("Cast") && !IsFloat(DTypeFromCode(IntOf(*use.node, "to", 0)));
         });
}

bool MayFailOnAnElement(const Node& node) {
  if (node.Is("Cast")) return node.input(0)->fact.dtype == DType::kString;
  if (!IsAnyOf(node, {"Div", "Mod"}) || IsFloat(node.input(1)->fact.dtype)) return false;
  if (const std::optional<double> divisor = UniformNumber(node.input(1))) return *divisor == 0;
  const std::optional<Ints> divisors = node.input(1)->fact.IntConstants();
  return !divisors || std::ranges::count(*divisors, 0) > 0;
}

bool IsNeverEmpty(const Value* value) {
  return value->fact.has_shape() &&
         std::ranges::all_of(value->fact.dims, [](Expr dim) { return ProvenLe(1, dim); });
}

bool SameShape(const Value* a, const Value* b) {
  return a->fact.has_shape() && b->fact.has_shape() && ProvenEqual(a->fact.dims, b->fact.dims);
}

bool HasRank(const Value* value, int rank) { return value->fact.has_shape() && value->fact.rank() == rank; }

bool HasOneElement(const Value* value) { return value->fact.StaticCount() == 1; }

Exprs WithRank(std::span<const Expr> dims, int rank) {
  Exprs padded(std::max<size_t>(rank, dims.size()) - dims.size(), Expr(1));
  padded.insert(padded.end(), dims.begin(), dims.end());
  return padded;
}

Exprs BroadcastDims(std::span<const Expr> a, std::span<const Expr> b) {
  Exprs dims = WithRank(a, static_cast<int>(b.size()));
  const size_t offset = dims.size() - b.size();
  for (size_t i = 0; i < b.size(); ++i) dims[offset + i] = Broadcast(dims[offset + i], b[i]);
  return dims;
}

bool HasShapeOfOperand(const Node& node, size_t i) {
  const Value* operand = node.input(i);
  if (SameShape(operand, node.output())) return true;
  const std::span<const Expr> shape =
      operand->fact.has_shape() ? std::span<const Expr>(operand->fact.dims) : std::span<const Expr>();
  return std::ranges::all_of(node.inputs(), [&](const Value* other) {
    return other == operand ||
           (other != nullptr && other->fact.has_shape() && BroadcastsInto(other->fact.dims, shape));
  });
}

std::optional<Ints> PermutationOf(const Node& transpose) {
  if (transpose.input(0) == nullptr) return std::nullopt;
  const Fact& input = transpose.input(0)->fact;
  const Attribute* stated = transpose.attribute("perm");
  if (stated == nullptr && !input.has_shape()) return std::nullopt;
  Ints axes(input.has_shape() ? input.dims.size() : stated->ints.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  if (stated == nullptr) return axes;
  if (axes.size() > kMaxRank || !std::ranges::is_permutation(axes, stated->ints)) return std::nullopt;
  return Ints(stated->ints.begin(), stated->ints.end());
}

std::optional<Ints> ReducedAxesOf(const Node& reduce) {
  if (reduce.input(0) == nullptr || !reduce.input(0)->fact.has_shape()) return std::nullopt;
  const int rank = reduce.input(0)->fact.rank();
  std::optional<Ints> axes = IntsOf(reduce, "axes", 1);
  if (!axes) return std::nullopt;
  if (axes->empty() && IntOf(reduce, "noop_with_empty_axes", 0) == 0) {
    axes->resize(rank);
    std::iota(axes->begin(), axes->end(), 0);
  }
  for (int64_t& axis : *axes) {
    const std::optional<int> position = AxisIn(axis, rank);
    if (!position) return std::nullopt;
    axis = *position;
  }
  std::ranges::sort(*axes);
  if (std::ranges::adjacent_find(*axes) != axes->end()) return std::nullopt;
  return axes;
}

bool IsPlainType(DType type) {
  return type == DType::kBool || (IsInteger(type) && BitWidth(type) >= 8) ||
         (IsFloat(type) && BitWidth(type) >= 16);
}

std::optional<double> ScalarOf(const Value* value) {
  return value != nullptr && HasOneElement(value) ? UniformNumber(value) : std::nullopt;
}

bool IsAbout(double number, double wanted, DType type) {
  const double tolerance = type == DType::kFloat16 ? 0x1p-10 : 0x1p-20;
  return std::abs(number - wanted) <= tolerance * std::abs(wanted);
}

bool AddendsMerge(double first, double second) {
  const bool is_swallowed = second != 0 && std::abs(second) < 0x1p-16 * std::abs(first);
  return !is_swallowed && std::abs(first) <= 256 * std::max(std::abs(first + second), 1.0);
}

std::vector<double> ReadReals(const Tensor& tensor) {
  std::vector<double> values(tensor.count());
  ConvertElements(tensor.dtype(), tensor.Read().data(), DType::kDouble, values.data(), tensor.count());
  return values;
}

Tensor RealTensor(DType type, std::span<const int64_t> dims, std::span<const double> values) {
  Buffer buffer(values.size() * ElementWidth(type));
  ConvertElements(DType::kDouble, values.data(), type, buffer.data(), std::ssize(values));
  return Tensor::Owned(type, dims, std::move(buffer).Freeze());
}

double LargestMagnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values)
    largest = std::max(largest, std::isnan(value) ? INFINITY : std::abs(value));
  return largest;
}

Node* EmitLike(Rewriter& rewriter, const Node& node, ListOf<Value*> inputs, ListOf<Attribute> changed) {
  std::vector<Attribute> attributes(changed.begin(), changed.end());
  for (const Attribute& attribute : node.attributes) {
    if (FindAttribute(changed, attribute.name) == nullptr) attributes.push_back(attribute);
  }
  Node* copy = rewriter.EmitNode(node.op, inputs, attributes, 1);
  NamedAfter(node, copy->output());
  return copy;
}

Value* NamedAfter(const Node& node, Value* value) {
  if (value->is_new && value->uses.empty() && value->producer != nullptr) {
    value->producer->name = node.name;
    value->producer->extra = node.extra;
  }
  return value;
}

bool ReplaceResult(Rewriter& rewriter, Node& node, Value* value) {
  rewriter.Replace(node.output(), value);
  return true;
}

}  // namespace onnxfold
