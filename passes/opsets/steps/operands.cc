// Attributes that became inputs, and inputs that became optional.
#include <algorithm>
#include <limits>

#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"
#include "passes/opsets/steps/steps.h"
#include "passes/rules/operands.h"

namespace onnxfold::opsets {
namespace {

void ListToInput(Speller& s, Node& node, std::string_view name, int input) {
  const Attribute* list = node.attribute(name);
  if (list != nullptr && !list->ints.empty()) s.rewriter().SetInput(node, input, s.List(list->ints));
  s.rewriter().RemoveAttribute(node, name);
}

absl::Status ListToAttribute(Speller& s, Node& node, std::string_view name, int input) {
  ASSIGN_OR_RETURN(const Ints list, ConstantList(node, name, input));
  if (!list.empty()) s.rewriter().SetAttribute(node, IntsAttribute(name, list));
  s.rewriter().SetInput(node, input, nullptr);
  return absl::OkStatus();
}

void FloatToInput(Speller& s, Node& node, std::string_view name, int input, DType type) {
  if (const Attribute* number = node.attribute(name))
    s.rewriter().SetInput(node, input, s.Number(number->f, type));
  s.rewriter().RemoveAttribute(node, name);
}

absl::Status FloatToAttribute(Speller& s, Node& node, std::string_view name, int input) {
  if (node.input(input) == nullptr) return absl::OkStatus();
  const std::optional<double> number = ScalarOf(node.input(input));
  if (!number || static_cast<float>(*number) != *number)
    return Cannot("its ", name, " is not a constant float");
  s.rewriter().SetAttribute(node, FloatAttribute(name, static_cast<float>(*number)));
  s.rewriter().SetInput(node, input, nullptr);
  return absl::OkStatus();
}

absl::StatusOr<DType> TypeOfData(const Node& node) {
  if (node.input(0)->fact.dtype == DType::kUndefined) return Cannot("its element type is not known");
  return node.input(0)->fact.dtype;
}

absl::Status AxesUp(Speller& s, Node& node) {
  ListToInput(s, node, "axes", 1);
  return absl::OkStatus();
}

absl::Status ViewAxesDown(Speller& s, Node& node) {
  if (node.input(1) != nullptr && node.input(1)->fact.StaticCount() == 0) {
    // No axes left out means all axes of 1, but runtimes differ on an empty list.
    if (!SameShape(node.input(0), node.output())) return Cannot("its list of axes is empty");
    return s.Replace(node.input(0));
  }
  return ListToAttribute(s, node, "axes", 1);
}

absl::Status ReduceAxesDown(Speller& s, Node& node) {
  const bool names_none = node.input(1) == nullptr || node.input(1)->fact.StaticCount() == 0;
  if (names_none && IntOf(node, "noop_with_empty_axes", 0) != 0) {
    // ReduceL1 and the like still apply their function to each element.
    return s.Replace(s.Reduce(node.op->name, s.Unsqueeze(node.input(0), {0}), {0}, false));
  }
  s.rewriter().RemoveAttribute(node, "noop_with_empty_axes");
  if (names_none) s.rewriter().SetInput(node, 1, nullptr);
  return ListToAttribute(s, node, "axes", 1);
}

absl::Status SplitSizesUp(Speller& s, Node& node) {
  ListToInput(s, node, "split", 1);
  return absl::OkStatus();
}

absl::Status SplitSizesDown(Speller& s, Node& node) { return ListToAttribute(s, node, "split", 1); }

absl::Status SplitCountUp(Speller& s, Node& node) {
  if (node.input(1) != nullptr && node.input(1)->fact.StaticCount() != 0) return absl::OkStatus();
  s.rewriter().SetInput(node, 1, nullptr);
  s.rewriter().SetAttribute(node, IntAttribute("num_outputs", std::ssize(node.outputs())));
  return absl::OkStatus();
}

// With num_outputs the last piece may be shorter.
absl::Status SplitCountDown(Speller& s, Node& node) {
  if (node.attribute("num_outputs") == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int rank, RankOf(node.input(0)));
  ASSIGN_OR_RETURN(const int axis, AxisOf(IntOf(node, "axis", 0), rank));
  const int64_t count = std::ssize(node.outputs());
  s.rewriter().RemoveAttribute(node, "num_outputs");
  if (ProvenEqual(FloorMod(node.input(0)->fact.dims[axis], count), 0)) return absl::OkStatus();
  Value* length = s.Dim(node.input(0), axis);
  Value* piece = s("Div", {s("Add", {length, s.List({count - 1})}), s.List({count})});
  std::vector<Value*> sizes(count - 1, piece);
  sizes.push_back(s("Sub", {length, s("Mul", {piece, s.List({count - 1})})}));
  s.rewriter().SetInput(node, 1, s.Concat(sizes));
  return absl::OkStatus();
}

absl::Status SliceUp(Speller& s, Node& node) {
  if (node.attribute("starts")->ints.empty()) return s.Replace(node.input(0));
  ListToInput(s, node, "starts", 1);
  ListToInput(s, node, "ends", 2);
  ListToInput(s, node, "axes", 3);
  return absl::OkStatus();
}

// The positions that a slice with any step picks.
Ints PositionsOf(AxisRange range, int64_t length) {
  const auto from_front = [&](int64_t bound) { return bound < 0 ? bound + length : bound; };
  Ints positions;
  if (length == 0) return positions;
  const int64_t step = std::clamp(range.step, -length, length);
  const int64_t first = std::clamp<int64_t>(from_front(range.start), 0, step > 0 ? length : length - 1);
  const int64_t end = std::clamp<int64_t>(from_front(range.end), step > 0 ? 0 : -1, length);
  for (int64_t at = first; step > 0 ? at < end : at > end; at += step) positions.push_back(at);
  return positions;
}

absl::Status SliceDown(Speller& s, Node& node) {
  constexpr int64_t kLongestGatheredAxis = 1 << 16;
  ASSIGN_OR_RETURN(const Ints steps, ConstantList(node, "steps", 4));
  if (std::ranges::count(steps, 1) == std::ssize(steps)) {
    s.rewriter().SetInput(node, 4, nullptr);
    RETURN_IF_ERROR(ListToAttribute(s, node, "axes", 3));
    RETURN_IF_ERROR(ListToAttribute(s, node, "ends", 2));
    return ListToAttribute(s, node, "starts", 1);
  }
  const std::optional<std::vector<AxisRange>> ranges = RangesOf(node);
  if (!ranges) return Cannot("its bounds are not constant");
  Value* y = node.input(0);
  for (const AxisRange& range : *ranges) {
    const Expr length = node.input(0)->fact.dims[range.axis];
    if (range.step == 1) {
      y = s.rewriter().EmitSlice(y, {range.start}, {range.end}, {range.axis});
    } else if (length.is_constant() && length.value() <= kLongestGatheredAxis) {
      y = s.Gather(y, s.List(PositionsOf(range, length.value())), range.axis);
    } else {
      return Cannot("it has a step along an axis whose size is not fixed");
    }
  }
  return s.Replace(y);
}

absl::Status PadOperandsUp(Speller& s, Node& node) {
  s.rewriter().SetInput(node, 1, s.List(node.attribute("pads")->ints));
  s.rewriter().RemoveAttribute(node, "pads");
  if (FloatOf(node, "value", 0) == 0) {
    s.rewriter().RemoveAttribute(node, "value");
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const DType type, TypeOfData(node));
  FloatToInput(s, node, "value", 2, type);
  return absl::OkStatus();
}

absl::Status PadOperandsDown(Speller& s, Node& node) {
  if (StringOf(node, "mode", "constant") != "constant") s.rewriter().SetInput(node, 2, nullptr);
  RETURN_IF_ERROR(FloatToAttribute(s, node, "value", 2));
  return ListToAttribute(s, node, "pads", 1);
}

absl::Status PadAxesDown(Speller& s, Node& node) {
  if (node.input(3) == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int rank, RankOf(node.input(0)));
  ASSIGN_OR_RETURN(Ints axes, ConstantList(node, "axes", 3));
  for (int64_t& axis : axes) {
    ASSIGN_OR_RETURN(axis, AxisOf(axis, rank));
  }
  Value* zeros = s.List(Ints(2 * static_cast<size_t>(rank), 0));
  s.rewriter().SetInput(node, 1, ForAllAxes(s, node.input(1), axes, zeros, rank, 2));
  s.rewriter().SetInput(node, 3, nullptr);
  return absl::OkStatus();
}

absl::Status PadWrapDown(Speller& s, Node& node) {
  if (StringOf(node, "mode") != "wrap") return absl::OkStatus();
  const std::optional<Ints> pads = PadsOf(node);
  if (!pads || std::ranges::any_of(*pads, [](int64_t pad) { return pad < 0 || pad > kInt64Max / 4; }))
    return Cannot("it wraps by amounts that are negative or not constant");
  Value* y = node.input(0);
  const int rank = y->fact.rank();
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t before = (*pads)[axis], after = (*pads)[axis + rank];
    if (before == 0 && after == 0) continue;
    Value* length = s.Dim(node.input(0), axis);
    Value* positions = s("Sub", {s.Iota(s("Add", {length, s.List({before + after})})), s.Int(before)});
    y = s.Gather(y, s("Mod", {positions, length}), axis);
  }
  return s.Replace(y);
}

absl::Status ClipUp(Speller& s, Node& node) {
  ASSIGN_OR_RETURN(const DType type, TypeOfData(node));
  // The bounds that are left out were a float's extremes, and become those of the type.
  if (type == DType::kDouble) {
    constexpr float kMost = std::numeric_limits<float>::max();
    s.rewriter().SetInput(node, 1, s.Number(-kMost, type));
    s.rewriter().SetInput(node, 2, s.Number(kMost, type));
  }
  FloatToInput(s, node, "min", 1, type);
  FloatToInput(s, node, "max", 2, type);
  return absl::OkStatus();
}

absl::Status ClipDown(Speller& s, Node& node) {
  if (node.input(0)->fact.dtype == DType::kDouble) return Cannot("before opset 11 its bounds are floats");
  RETURN_IF_ERROR(FloatToAttribute(s, node, "max", 2));
  return FloatToAttribute(s, node, "min", 1);
}

absl::Status TopKCountUp(Speller& s, Node& node) {
  s.rewriter().SetInput(node, 1, s.List({IntOf(node, "k", 0)}));
  s.rewriter().RemoveAttribute(node, "k");
  return absl::OkStatus();
}

absl::Status TopKCountDown(Speller& s, Node& node) {
  ASSIGN_OR_RETURN(const Ints count, ConstantList(node, "K", 1));
  if (count.size() != 1) return Cannot("its input 'K' is not one number");
  s.rewriter().SetAttribute(node, IntAttribute("k", count[0]));
  s.rewriter().SetInput(node, 1, nullptr);
  return absl::OkStatus();
}

absl::Status DropoutUp(Speller& s, Node& node) {
  FloatToInput(s, node, "ratio", 1, DType::kFloat);
  return absl::OkStatus();
}

absl::Status DropoutDown(Speller& s, Node& node) {
  if (node.input(2) != nullptr && ScalarOf(node.input(2)) != 0.0 && ScalarOf(node.input(1)) != 0.0)
    return Cannot("before opset 12 it has no training mode");
  return s.ReplaceAll({node.input(0), s.Fill(1, DType::kBool, s("Shape", {node.input(0)}))});
}

absl::Status GemmBiasDown(Speller& s, Node& node) {
  if (node.input(2) != nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(const DType type, TypeOfData(node));
  // Some tools take only a bias with an entry for each column.
  const Fact& y = node.output()->fact;
  const bool has_columns = y.rank() == 2 && y.dims[1].is_constant();
  s.rewriter().SetInput(node, 2, s.Fill(0, type, s.List({has_columns ? y.dims[1].value() : 1})));
  s.rewriter().RemoveAttribute(node, "beta");
  return absl::OkStatus();
}

// Its default was 1, and became -2.
absl::Status DftAxisUp(Speller& s, Node& node) {
  s.rewriter().SetInput(node, 2, s.Int(IntOf(node, "axis", 1)));
  s.rewriter().RemoveAttribute(node, "axis");
  return absl::OkStatus();
}

absl::Status DftAxisDown(Speller& s, Node& node) {
  ASSIGN_OR_RETURN(const Ints axis, ConstantList(node, "axis", 2));
  s.rewriter().SetAttribute(node, IntAttribute("axis", axis.empty() ? -2 : axis[0]));
  s.rewriter().SetInput(node, 2, nullptr);
  return absl::OkStatus();
}

constexpr OpChange kOperandChanges[] = {
    {"Slice", 10, SliceUp, SliceDown},
    {"TopK", 10, TopKCountUp, TopKCountDown},
    {"Clip", 11, ClipUp, ClipDown},
    {"Gemm", 11, nullptr, GemmBiasDown},
    {"Pad", 11, PadOperandsUp, PadOperandsDown},
    {"Dropout", 12, DropoutUp, DropoutDown},
    {"ReduceSum", 13, AxesUp, ReduceAxesDown},
    {"Split", 13, SplitSizesUp, SplitSizesDown},
    {"Squeeze Unsqueeze", 13, AxesUp, ViewAxesDown},
    {"Pad", 18, nullptr, PadAxesDown},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSumSquare",
     18, AxesUp, ReduceAxesDown},
    {"Split", 18, SplitCountUp, SplitCountDown},
    {"Pad", 19, nullptr, PadWrapDown},
    {"DFT", 20, DftAxisUp, DftAxisDown},
};

}  // namespace

Value* ForAllAxes(Speller& s, Value* given, std::span<const int64_t> axes, Value* rest, int rank, int lists) {
  const int64_t count = std::ssize(axes);
  Ints picks = Span(count * lists, (count + rank) * lists);
  for (int64_t list = 0; list < lists; ++list) {
    for (int64_t i = 0; i < count; ++i) picks[list * rank + axes[i]] = list * count + i;
  }
  return s.Gather(s.Concat({given, rest}), s.List(picks));
}

std::span<const OpChange> OperandChanges() { return kOperandChanges; }

}  // namespace onnxfold::opsets
