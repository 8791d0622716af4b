#include "passes/batch/rules.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "ir/text.h"
#include "passes/edit/shapes.h"

namespace onnxfold::batch {
namespace {

// Sound: a view keeps the order of each row's elements.
Objection SameElements(Rows& rows, const Node& node) {
  if (Objection objection = OnlyVarying(rows, node, {0})) return objection;
  rows.SetVarying(node.output(), rows.Counterpart(node.input(0)));
  return std::nullopt;
}

// Sound: all rows have one shape.
Objection Measure(Rows& rows, const Node& node) {
  const Fact& fact = node.output()->fact;
  const std::optional<Exprs> elements = fact.IntElements();
  if (!elements) return "its result is not known";
  rows.SetShared(node.output(), rows.Numbers(*elements, fact.rank()));
  return std::nullopt;
}

Objection CastLike(Rows& rows, const Node& node) {
  Value* cast = rows.Like(node, rows.Operands(node)).output();
  rows.Varies(node.input(0)) ? rows.SetVarying(node.output(), cast) : rows.SetShared(node.output(), cast);
  return std::nullopt;
}

// Each row gets draws of its own, also where the operand is shared.
Objection Drawn(Rows& rows, const Node& node) { return RunIn(Form::kJoined, rows, node, {0}); }

Objection QuantizedBinary(Rows& rows, const Node& node) {
  if (node.input(3) == nullptr) return "an operand is missing";
  return RunBroadcast(rows, node, {0, 3}, std::array{DimsOf(node.input(0)), DimsOf(node.input(3))}, true);
}

struct NamedRule {
  std::string_view domain;
  std::string_view op;
  BatchRule rule;
};

constexpr std::string_view kContrib = "com.microsoft";
constexpr std::string_view kClassical = "ai.onnx.ml";

// For the ops whose traits do not say enough.
constexpr NamedRule kNamedRules[] = {
    {"", "Attention", Attention},
    {"", "Bernoulli", Drawn},
    {"", "CastLike", CastLike},
    {"", "Concat", AllAlongAxis},
    {"", "CumProd", Cumulative},
    {"", "CumSum", Cumulative},
    {"", "Det", OnMatrices},
    {"", "Dropout", Drawn},
    {"", "Einsum", Einsum},
    {"", "Expand", Expand},
    {"", "GRU", Recurrent},
    {"", "Gather", Gather},
    {"", "GatherElements", AllAlongAxis},
    {"", "GatherND", GatherND},
    {"", "Gemm", Gemm},
    {"", "GridSample", PairPerSample},
    {"", "Identity", SameElements},
    {"", "LSTM", Recurrent},
    {"", "MatMul", MatMul},
    {"", "MatMulInteger", MatMul},
    {"", "OneHot", OneHot},
    {"", "Pad", Pad},
    {"", "QLinearMatMul", MatMul},
    {"", "RNN", Recurrent},
    {"", "RandomNormalLike", Drawn},
    {"", "RandomUniformLike", Drawn},
    {"", "Resize", Resize},
    {"", "RotaryEmbedding", RotaryEmbedding},
    {"", "Scatter", AllAlongAxis},
    {"", "ScatterElements", AllAlongAxis},
    {"", "ScatterND", ScatterND},
    {"", "Shape", Measure},
    {"", "Size", Measure},
    {"", "Slice", Slice},
    {"", "Tile", Tile},
    {"", "Transpose", Transpose},
    {"", "Trilu", OnMatrices},
    {"", "Upsample", Resize},
    {kContrib, "BiasGelu", OnLastAxis},
    {kContrib, "FastGelu", OnLastAxis},
    {kContrib, "Gelu", OnLastAxis},
    {kContrib, "GridSample", PairPerSample},
    {kContrib, "MatMulNBits", OnLastAxis},
    {kContrib, "QLinearAdd", QuantizedBinary},
    {kContrib, "QLinearAveragePool", PerSample},
    {kContrib, "QLinearGlobalAveragePool", PerSample},
    {kContrib, "QLinearLeakyRelu", OnLastAxis},
    {kContrib, "QLinearMul", QuantizedBinary},
    {kContrib, "QLinearSigmoid", OnLastAxis},
    {kContrib, "QuickGelu", OnLastAxis},
    {kContrib, "SkipLayerNormalization", PairPerSample},
    {kContrib, "SkipSimplifiedLayerNormalization", PairPerSample},
    {kClassical, "LinearClassifier", OnLastAxis},
    {kClassical, "LinearRegressor", OnLastAxis},
    {kClassical, "Normalizer", OnLastAxis},
    {kClassical, "Scaler", OnLastAxis},
    {kClassical, "TreeEnsemble", OnLastAxis},
    {kClassical, "TreeEnsembleClassifier", OnLastAxis},
    {kClassical, "TreeEnsembleRegressor", OnLastAxis},
};

BatchRule RuleFor(const Node& node) {
  for (const NamedRule& entry : kNamedRules) {
    if (entry.op == node.op->name && entry.domain == node.op->domain) return entry.rule;
  }
  if (node.Has(kView)) return SameElements;
  if (node.Has(kQuantizes | kDequantizes)) return Quantization;
  if (node.Has(kPointwise)) return Pointwise;
  if (node.Has(kReduces)) return Reduction;
  if (node.Has(kAlongAxis)) return AlongAxis;
  return node.Has(kPerSample) ? PerSample : nullptr;
}

}  // namespace

Objection BatchNode(Rows& rows, const Node& node) {
  if (node.invalid) return "it is invalid for one row";
  if (!node.valid) return "the op is not known";
  const BatchRule rule = node.op->function == nullptr ? RuleFor(node) : nullptr;
  if (rule == nullptr) return "the op has no batching rule";
  for (const auto& values : {node.inputs(), node.outputs()}) {
    for (Value* value : values) {
      if (value == nullptr) continue;
      if (!value->fact.has_shape()) return Cat("the rank of '", value->name, "' is not known");
      value->fact.ResolveAll();
    }
  }
  if (Objection objection = rule(rows, node)) return objection;
  return rows.fault().empty() ? Objection() : rows.fault();
}

Objection OnlyVarying(const Rows& rows, const Node& node, ListOf<size_t> data) {
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (rows.Varies(node.input(i)) && std::ranges::count(data, i) == 0) {
      return Cat("its input ", i, " differs from row to row");
    }
  }
  return std::nullopt;
}

Objection RunIn(Form form, Rows& rows, const Node& node, ListOf<size_t> data, ListOf<Attribute> changed) {
  if (Objection objection = OnlyVarying(rows, node, data)) return objection;
  std::vector<Value*> operands = rows.Operands(node);
  for (const size_t i : data) {
    if (node.input(i) != nullptr) operands[i] = rows.In(form, node.input(i));
  }
  rows.SetResults(node, rows.Like(node, operands, changed));
  return std::nullopt;
}

// Sound: joined, each varying operand has the first axis whole, and no shared one has it.
Objection RunBroadcast(Rows& rows, const Node& node, ListOf<size_t> data, std::span<const Exprs> dims,
                       bool may_join) {
  if (Objection objection = OnlyVarying(rows, node, data)) return objection;
  int rank = 1;
  for (const Exprs& shape : dims) rank = std::max(rank, static_cast<int>(shape.size()));
  std::optional<Expr> first;
  for (size_t k = 0; k < data.size(); ++k) {
    const Expr own = WithRank(dims[k], rank)[0];
    const bool varies = rows.Varies(node.input(data[k]));
    may_join &= ProvenEqual(own, varies ? first.value_or(own) : 1);
    if (varies) first = own;
  }
  std::vector<Value*> operands = rows.Operands(node);
  for (size_t k = 0; k < data.size(); ++k) {
    Value* input = node.input(data[k]);
    if (rows.Varies(input))
      operands[data[k]] = rows.In(may_join ? Form::kJoined : Form::kStacked, input, WithRank(dims[k], rank));
  }
  rows.SetResults(node, rows.Like(node, operands));
  return std::nullopt;
}

}  // namespace onnxfold::batch
