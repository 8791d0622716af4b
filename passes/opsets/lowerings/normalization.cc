// Normalisations. ONNX's bodies take the variance as a difference of two means, which cancels badly.
#include <limits>

#include "passes/edit/numbers.h"
#include "passes/opsets/lowerings/lowerings.h"

namespace onnxfold::opsets {
namespace {

struct Standardized {
  Value* result = nullptr;
  Value* mean = nullptr;  // These keep their axes.
  Value* variance = nullptr;
  Value* deviation = nullptr;
};

// In the form that exporters write, which compilers know. Narrow floats are computed in float.
Standardized Standardize(Speller& s, const Node& node, Value* x, const Ints& axes, bool centred = true) {
  const DType type = x->fact.dtype;
  const bool in_double =
      type == DType::kDouble || DTypeFromCode(IntOf(node, "stash_type", 1)) == DType::kDouble;
  x = s.Cast(x, in_double ? DType::kDouble : DType::kFloat);
  Standardized parts;
  if (centred) {
    parts.mean = s.Reduce("ReduceMean", x, axes);
    x = s("Sub", {x, parts.mean});
  }
  parts.variance = s.Reduce("ReduceMean", s("Pow", {x, s.Like(2, x)}), axes);
  parts.deviation = s("Sqrt", {s("Add", {parts.variance, s.Like(FloatOf(node, "epsilon", 1e-5F), x)})});
  parts.result = s.Cast(s("Div", {x, parts.deviation}), type);
  return parts;
}

// A list for axis 1 of `x`, shaped to broadcast against it, and in its type.
Value* PerChannel(Speller& s, Value* list, const Value* x) {
  const int missing = x->fact.rank() - 1 - list->fact.rank();
  return s.Unsqueeze(s.Cast(list, x->fact.dtype), Span(list->fact.rank(), list->fact.rank() + missing));
}

Value* ScaleAndShiftChannels(Speller& s, const Node& node, Value* x) {
  Value* scaled = s("Mul", {x, PerChannel(s, node.input(1), x)});
  return s("Add", {scaled, PerChannel(s, node.input(2), x)});
}

absl::Status LowerLastAxesNorm(Speller& s, Node& node) {
  int64_t axis = IntOf(node, "axis", -1);
  if (axis >= 0) {
    ASSIGN_OR_RETURN(const int rank, RankOf(node.input(0)));
    axis -= rank;
  }
  if (axis >= 0 || axis < -kMaxRank) return Cannot("its axis is out of range");
  const bool centred = node.Is("LayerNormalization");
  const Standardized parts = Standardize(s, node, node.input(0), Span(axis, 0), centred);
  Value* y = s("Mul", {s.Cast(parts.result, node.input(1)->fact.dtype), node.input(1)});
  if (!centred) return s.Replace(y);
  if (node.input(2) != nullptr) y = s("Add", {y, node.input(2)});
  const DType stash = DTypeFromCode(IntOf(node, "stash_type", 1));
  return s.ReplaceAll({y, s.Cast(parts.mean, stash), s.Cast(s("Reciprocal", {parts.deviation}), stash)});
}

absl::Status LowerInstanceNorm(Speller& s, Node& node) {
  Value* x = node.input(0);
  if (x->fact.rank() < 3) return Cannot("it has no spatial axes");
  return s.Replace(ScaleAndShiftChannels(s, node, Standardize(s, node, x, Span(2, x->fact.rank())).result));
}

absl::Status LowerGroupNorm(Speller& s, Node& node) {
  constexpr int64_t kPerChannelSince = 21;
  Value* x = node.input(0);
  Value* groups = s.List({IntOf(node, "num_groups", 1)});
  Value* rows =
      s.Reshape(x, s.Concat({s.Dim(x, 0), groups, s("Div", {s.Count(x, 1, x->fact.rank()), groups})}));
  if (x->fact.dtype == DType::kFloat) {
    rows =
        s("InstanceNormalization", {rows, s.Fill(1, DType::kFloat, groups), s.Fill(0, DType::kFloat, groups)},
          {FloatAttribute("epsilon", FloatOf(node, "epsilon", 1e-5F))});
  } else {
    rows = Standardize(s, node, rows, {2}).result;
  }
  if (node.op->version < kPerChannelSince)
    return s.Replace(s.Reshape(ScaleAndShiftChannels(s, node, rows), s("Shape", {x})));
  return s.Replace(ScaleAndShiftChannels(s, node, s.Reshape(rows, s("Shape", {x}))));
}

absl::Status LowerBatchNorm(Speller& s, Node& node) {
  Value* x = node.input(0);
  if (IntOf(node, "training_mode", 0) == 0) {
    if (node.outputs().size() > 1) return Cannot("it has the outputs of training");
    const DType real = x->fact.dtype == DType::kDouble ? DType::kDouble : DType::kFloat;
    const auto operand = [&](int i) { return s.Cast(node.input(i), real); };
    Value* deviation = s("Sqrt", {s("Add", {operand(4), s.Number(FloatOf(node, "epsilon", 1e-5F), real)})});
    Value* scale = s("Div", {operand(1), deviation});
    Value* shift = s("Sub", {operand(2), s("Mul", {operand(3), scale})});
    return s.Replace(s("Add", {s("Mul", {x, PerChannel(s, scale, x)}), PerChannel(s, shift, x)}));
  }
  Ints axes = Span(2, x->fact.rank());
  axes.insert(axes.begin(), 0);
  const Standardized parts = Standardize(s, node, x, axes);
  const double momentum = FloatOf(node, "momentum", 0.9F);
  const auto running = [&](Value* old, Value* batch) {
    Value* kept = s("Mul", {old, s.Like(momentum, old)});
    return s("Add",
             {kept, s("Mul", {s.Cast(s.Squeeze(batch, axes), old->fact.dtype), s.Like(1 - momentum, old)})});
  };
  return s.ReplaceAll({ScaleAndShiftChannels(s, node, parts.result), running(node.input(3), parts.mean),
                       running(node.input(4), parts.variance)});
}

// ONNX's body overflows. The greatest element is taken out first, unless it is infinite.
absl::Status LowerLogSumExp(Speller& s, Node& node) {
  Value* x = node.input(0);
  if (!IsFloat(x->fact.dtype)) return Cannot("it is of integers");
  ASSIGN_OR_RETURN(Ints axes, ConstantList(node, "axes", 1));
  if (axes.empty() && IntOf(node, "noop_with_empty_axes", 0) == 0) axes = Span(0, x->fact.rank());
  Value* peak = s.Reduce("ReduceMax", x, axes);
  peak = s.Where(s("Less", {s("Abs", {peak}), s.Like(std::numeric_limits<double>::infinity(), x)}), peak,
                 s.Like(0, x));
  Value* y = s("Add", {s("Log", {s.Reduce("ReduceSum", s("Exp", {s("Sub", {x, peak})}), axes)}), peak});
  return s.Replace(IntOf(node, "keepdims", 1) != 0 ? y : s.Squeeze(y, axes));
}

constexpr Lowering kNormalizationLowerings[] = {
    {"BatchNormalization", LowerBatchNorm},
    {"GroupNormalization", LowerGroupNorm},
    {"InstanceNormalization", LowerInstanceNorm},
    {"LayerNormalization RMSNormalization", LowerLastAxesNorm, false},
    {"ReduceLogSumExp", LowerLogSumExp},
};

}  // namespace

std::span<const Lowering> NormalizationLowerings() { return kNormalizationLowerings; }

}  // namespace onnxfold::opsets
