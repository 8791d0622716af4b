// Changes in how ops take axes, indices and shapes.
#include <algorithm>

#include "passes/edit/shapes.h"
#include "passes/opsets/steps/steps.h"

namespace onnxfold::opsets {
namespace {

absl::Status ListFromFront(Speller& s, Node& node, const Attribute& attribute, const Value* ranked,
                           int more = 0) {
  const bool is_list = attribute.type == AttributeType::kInts;
  Ints axes = is_list ? Ints(attribute.ints.begin(), attribute.ints.end()) : Ints{attribute.i};
  if (std::ranges::none_of(axes, [](int64_t axis) { return axis < 0; })) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int rank, RankOf(ranked));
  for (int64_t& axis : axes) axis += axis < 0 ? rank + more : 0;
  s.rewriter().SetAttribute(
      node, is_list ? IntsAttribute(attribute.name, axes) : IntAttribute(attribute.name, axes[0]));
  return absl::OkStatus();
}

// Indices that are known to count from the back. Runtimes take them in any opset, so unknown ones stay.
absl::Status IndicesFromFront(Speller& s, Node& node) {
  RETURN_IF_ERROR(CountAxesFromFront(s, node));
  Value* indices = node.input(1);
  const std::optional<Ints> known = indices->fact.IntConstants();
  if (!known || std::ranges::none_of(*known, [](int64_t index) { return index < 0; }))
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const int rank, RankOf(node.input(0)));
  ASSIGN_OR_RETURN(const int axis, AxisOf(IntOf(node, "axis", 0), rank));
  Ints is_negative;
  for (const int64_t index : *known) is_negative.push_back(index < 0 ? 1 : 0);
  const DType type = indices->fact.dtype;
  Value* length = s.Cast(s.Squeeze(s.Dim(node.input(0), axis), {0}), type);
  Value* turns = s.rewriter().Constant(Tensor::FromInts(type, indices->fact.constant.dims(), is_negative));
  s.rewriter().SetInput(node, 1, s("Add", {indices, s("Mul", {turns, length})}));
  return absl::OkStatus();
}

absl::Status ScatterUp(Speller& s, Node& node) {
  node.op = s.rewriter().model().OpAt("ScatterElements", s.opset());
  return absl::OkStatus();
}

absl::Status ScatterDown(Speller& s, Node& node) {
  node.op = s.rewriter().model().OpAt("Scatter", s.opset());
  return IndicesFromFront(s, node);
}

// The attribute is there, but with fewer values.
absl::Status ScatterReductionDown(Speller& s, Node& node) {
  const std::string_view reduction = StringOf(node, "reduction", "none");
  const int64_t since = reduction == "mean" ? 29 : reduction == "max" || reduction == "min" ? 18 : 16;
  if (reduction == "none" || s.opset() >= since) return absl::OkStatus();
  return Cannot("before opset ", since, " it has no reduction '", reduction, "'");
}

absl::Status SliceAxesDown(Speller& s, Node& node) {
  std::optional<Ints> axes = IntsOf(node, "axes", 3);
  if (!axes || std::ranges::none_of(*axes, [](int64_t axis) { return axis < 0; })) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int rank, RankOf(node.input(0)));
  for (int64_t& axis : *axes) axis += axis < 0 ? rank : 0;
  s.rewriter().SetInput(node, 3, s.Cast(s.List(*axes), node.input(3)->fact.dtype));
  return absl::OkStatus();
}

absl::Status ScanAxesDown(Speller& /*s*/, Node& node) {
  for (const std::string_view name : {"scan_input_axes", "scan_output_axes"}) {
    ASSIGN_OR_RETURN(const Ints axes, ConstantList(node, name));
    if (std::ranges::any_of(axes, [](int64_t axis) { return axis < 0; }))
      return Cannot("before opset 11 its axes cannot be negative");
  }
  return absl::OkStatus();
}

absl::Status ScanBatches(Speller& /*s*/, Node& /*node*/) {
  return Cannot("in opset 8 it scans a batch, and from opset 9 one sequence");
}

// The smallest are the largest of the negated.
absl::Status TopKOrderDown(Speller& s, Node& node) {
  if (IntOf(node, "largest", 1) != 0) {
    s.rewriter().RemoveAttribute(node, "sorted");
    return CountAxesFromFront(s, node);
  }
  if (!IsFloat(node.input(0)->fact.dtype)) return Cannot("before opset 11 it takes only floats");
  ASSIGN_OR_RETURN(const int rank, RankOf(node.input(0)));
  ASSIGN_OR_RETURN(const int axis, AxisOf(IntOf(node, "axis", -1), rank));
  const Node* top = s.Again({s("Neg", {node.input(0)}), node.input(1)}, {IntAttribute("axis", axis)});
  return s.ReplaceAll({s("Neg", {top->output(0)}), top->output(1)});
}

// The last of equal extremes is the first from the back.
absl::Status LastIndexDown(Speller& s, Node& node) {
  if (IntOf(node, "select_last_index", 0) == 0) return absl::OkStatus();
  Value* x = node.input(0);
  ASSIGN_OR_RETURN(const int rank, RankOf(x));
  ASSIGN_OR_RETURN(const int axis, AxisOf(IntOf(node, "axis", 0), rank));
  Value* from_back = s.Again({s.Slice(x, axis, s.List({-1}), s.List({kInt64Min}), -1)})->output();
  return s.Replace(s("Sub", {s.Squeeze(s("Sub", {s.Dim(x, axis), s.List({1})}), {0}), from_back}));
}

// Each index tuple gets its own position along the batch axes in front.
absl::Status BatchDimsDown(Speller& s, Node& node) {
  const int64_t batch_dims = IntOf(node, "batch_dims", 0);
  if (batch_dims == 0) return absl::OkStatus();
  Value* indices = node.input(1);
  ASSIGN_OR_RETURN(const int rank, RankOf(indices));
  RETURN_IF_ERROR(AxisOf(batch_dims, rank).status());
  Value* shape = s.Concat({s.Dims(indices, 0, rank - 1), s.List({1})});
  std::vector<Value*> parts;
  for (int axis = 0; axis < batch_dims; ++axis)
    parts.push_back(s("Expand", {s.Iota(s.Dim(indices, axis), rank - 1 - axis), shape}));
  parts.push_back(indices);
  return s.Replace(s.Again({node.input(0), s.Concat(parts, rank - 1)})->output());
}

bool OnlyOnesFollow(const Value* x, int axis) {
  return std::ranges::all_of(std::span(x->fact.dims).subspan(axis + 1),
                             [](Expr dim) { return ProvenEqual(dim, 1); });
}

// Until opset 12 the op spans all axes from `axis` on, and from 13 just that one.
absl::Status SoftmaxUp(Speller& s, Node& node) {
  Value* x = node.input(0);
  const int64_t stated = IntOf(node, "axis", 1);
  const std::optional<int> axis = x->fact.has_shape() ? AxisIn(stated, x->fact.rank()) : std::nullopt;
  if (stated == -1 || (axis && OnlyOnesFollow(x, *axis))) {
    s.rewriter().SetAttribute(node, IntAttribute("axis", stated));
    return absl::OkStatus();
  }
  Value* rows =
      s.Again({s("Flatten", {x}, {IntAttribute("axis", stated)})}, {IntAttribute("axis", 1)})->output();
  return s.Replace(s.Reshape(rows, s("Shape", {x})));
}

absl::Status SoftmaxDown(Speller& s, Node& node) {
  Value* x = node.input(0);
  const int64_t stated = IntOf(node, "axis", -1);
  if (stated != -1) {
    ASSIGN_OR_RETURN(const int rank, RankOf(x));
    ASSIGN_OR_RETURN(const int axis, AxisOf(stated, rank));
    if (!OnlyOnesFollow(x, axis)) {
      const Node* last = s.Again({s.SwapAxes(x, axis, rank - 1)}, {IntAttribute("axis", rank - 1)});
      return s.Replace(s.SwapAxes(last->output(), axis, rank - 1));
    }
  }
  s.rewriter().SetAttribute(node, IntAttribute("axis", stated));
  return absl::OkStatus();
}

// Without allowzero, a 0 copies the input's dim.
absl::Status AllowZeroDown(Speller& s, Node& node) {
  Rewriter& r = s.rewriter();
  if (IntOf(node, "allowzero", 0) == 0) return absl::OkStatus();
  const Fact& from = node.input(0)->fact;
  const Fact& to = node.output()->fact;
  const std::optional<Exprs> target = node.input(1)->fact.IntElements();
  Exprs doubtful;
  for (size_t i = 0; target && i < target->size(); ++i) {
    const Expr entry = (*target)[i];
    const bool is_copy = i < from.dims.size() && ProvenEqual(entry, from.dims[i]);
    if (!is_copy && !ProvenUnequal(entry, 0)) doubtful.push_back(entry);
  }
  // A target with a 0 has no -1, and fits no input that has elements.
  const bool is_safe = target ? doubtful.empty() || std::ranges::count(*target, Expr(-1)) > 0 : false;
  if (!is_safe && !IsNeverEmpty(node.input(0))) {
    if (to.has_shape() && r.CanView(from.dims, to.dims) && from.has_shape())
      return s.Replace(r.EmitView(node.input(0), to.dims));
    if (to.StaticCount() == 0) return s.Replace(r.Constant(Tensor::Owned(to.dtype, *to.StaticShape(), {})));
    if (std::ranges::count(doubtful, Expr(0)) > 0) return Cannot("before opset 14 it cannot make a dim of 0");
    s.AssumeNoZero(target ? std::optional(doubtful) : std::nullopt);
  }
  r.RemoveAttribute(node, "allowzero");
  return absl::OkStatus();
}

absl::Status ShapePartDown(Speller& s, Node& node) {
  const int64_t start = IntOf(node, "start", 0), end = IntOf(node, "end", kInt64Max);
  if (start == 0 && node.attribute("end") == nullptr) return absl::OkStatus();
  return s.Replace(s.rewriter().EmitSlice(s("Shape", {node.input(0)}), {start}, {end}, {0}));
}

absl::Status FlattenTypesDown(Speller& s, Node& node) {
  Value* x = node.input(0);
  if (IsFloat(x->fact.dtype)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int rank, RankOf(x));
  ASSIGN_OR_RETURN(const int axis, AxisOf(IntOf(node, "axis", 1), rank + 1));
  return s.Replace(s.Reshape(x, s.Concat({s.Count(x, 0, axis), s.Count(x, axis, rank)})));
}

absl::Status FillDown(Speller& s, Node& node) {
  const Attribute* value = node.attribute("value");
  if (value != nullptr && (value->tensors.size() != 1 || value->tensors[0]->tensor.count() != 1))
    return Cannot("its value is not one number");
  Value* scalar = value != nullptr ? s.rewriter().Constant(value->tensors[0]->tensor.Reshaped({}))
                                   : s.Number(0, DType::kFloat);
  return s.Replace(s("Expand", {scalar, node.input(0)}));
}

// `x` repeated along its axes of 1 up to `dims`. Null if it is not known which those are.
Value* Tiled(Speller& s, Value* x, std::span<const Expr> dims) {
  if (!x->fact.has_shape() || x->fact.dims.size() > dims.size()) return nullptr;
  const Exprs own = WithRank(x->fact.dims, static_cast<int>(dims.size()));
  Ints repeats;
  for (size_t i = 0; i < dims.size(); ++i) {
    const bool is_same = ProvenEqual(own[i], dims[i]);
    if (!is_same && (own[i] != 1 || !dims[i].is_constant())) return nullptr;
    repeats.push_back(is_same ? 1 : dims[i].value());
  }
  Value* aligned = s.Unsqueeze(x, Span(0, std::ssize(dims) - x->fact.rank()));
  return std::ranges::count(repeats, 1) == std::ssize(repeats) ? aligned
                                                               : s("Tile", {aligned, s.List(repeats)});
}

absl::Status BroadcastDown(Speller& s, Node& node) {
  RETURN_IF_ERROR(RankOf(node.output()).status());
  std::vector<Value*> inputs;
  for (Value* input : node.Is("Expand") ? node.inputs().first(1) : node.inputs()) {
    inputs.push_back(input != nullptr ? Tiled(s, input, node.output()->fact.dims) : nullptr);
    if (inputs.back() == nullptr)
      return Cannot("before opset 8 it cannot broadcast to a size that is not fixed");
  }
  if (node.Is("Expand")) return s.Replace(inputs[0]);
  for (size_t i = 0; i < inputs.size(); ++i) s.rewriter().SetInput(node, i, inputs[i]);
  return absl::OkStatus();
}

constexpr OpChange kAxisChanges[] = {
    {"Expand Max Mean Min Sum", 8, nullptr, BroadcastDown},
    {"ConstantOfShape", 9, nullptr, FillDown},
    {"Flatten", 9, nullptr, FlattenTypesDown},
    {"Scan", 9, ScanBatches, ScanBatches},
    {"ArgMax ArgMin Compress Concat Flatten Hardmax LogSoftmax OneHot ReduceL1 ReduceL2 ReduceLogSum "
     "ReduceLogSumExp "
     "ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Softmax Split Squeeze Unsqueeze",
     11, nullptr, CountAxesFromFront},
    {"Gather", 11, nullptr, IndicesFromFront},
    {"Scan", 11, nullptr, ScanAxesDown},
    {"Scatter ScatterElements", 11, ScatterUp, ScatterDown},
    {"Slice", 11, nullptr, SliceAxesDown},
    {"TopK", 11, nullptr, TopKOrderDown},
    {"ArgMax ArgMin", 12, nullptr, LastIndexDown},
    {"GatherND", 12, nullptr, BatchDimsDown},
    {"Hardmax LogSoftmax Softmax", 13, SoftmaxUp, SoftmaxDown},
    {"Reshape", 14, nullptr, AllowZeroDown},
    {"Shape", 15, nullptr, ShapePartDown},
    {"ScatterElements ScatterND", 16, nullptr, ScatterReductionDown},
    {"ScatterElements ScatterND", 18, nullptr, ScatterReductionDown},
    {"ScatterElements ScatterND", 29, nullptr, ScatterReductionDown},
};

}  // namespace

absl::Status CountAxesFromFront(Speller& s, Node& node) {
  const Attribute* axes = node.attribute(node.attribute("axes") != nullptr ? "axes" : "axis");
  if (axes == nullptr) return absl::OkStatus();
  const int added = node.Is("OneHot") ? 1 : node.Is("Unsqueeze") ? static_cast<int>(axes->ints.size()) : 0;
  return ListFromFront(s, node, *axes, node.input(0), added);
}

std::span<const OpChange> AxisChanges() { return kAxisChanges; }

}  // namespace onnxfold::opsets
