// The way up from the opsets before 7. Nothing goes down to them.
#include "passes/edit/shapes.h"
#include "passes/opsets/steps/steps.h"

namespace onnxfold::opsets {
namespace {

// Lines the second operand up with that axis of the first.
absl::Status AlignAt(Speller& s, Node& node, int64_t axis) {
  ASSIGN_OR_RETURN(const int rank, RankOf(node.input(0)));
  ASSIGN_OR_RETURN(const int own, RankOf(node.input(1)));
  ASSIGN_OR_RETURN(const int first, AxisOf(axis, rank));
  s.rewriter().SetInput(node, 1, s.Unsqueeze(node.input(1), Span(own, rank - first)));
  return absl::OkStatus();
}

absl::Status BroadcastUp(Speller& s, Node& node) {
  if (IntOf(node, "broadcast", 0) != 0 && node.attribute("axis") != nullptr)
    RETURN_IF_ERROR(AlignAt(s, node, IntOf(node, "axis", 0)));
  s.rewriter().RemoveAttribute(node, "axis");
  s.rewriter().RemoveAttribute(node, "broadcast");
  return absl::OkStatus();
}

// A list of slopes was for the channels.
absl::Status SlopesUp(Speller& s, Node& node) {
  return HasRank(node.input(1), 1) && !HasOneElement(node.input(1)) ? AlignAt(s, node, 1) : absl::OkStatus();
}

absl::Status TestModeUp(Speller& s, Node& node) {
  const bool is_plain = node.Is("BatchNormalization") && node.outputs().size() == 1;
  if (IntOf(node, "is_test", 0) == 0 && !is_plain) return Cannot("it is in training mode");
  s.rewriter().RemoveAttribute(node, "is_test");
  return absl::OkStatus();
}

absl::Status OutputSequenceUp(Speller& s, Node& node) {
  s.rewriter().RemoveAttribute(node, "output_sequence");
  return absl::OkStatus();
}

absl::Status ConcatAxisUp(Speller& s, Node& node) {
  s.rewriter().SetAttribute(node, IntAttribute("axis", IntOf(node, "axis", 1)));
  return absl::OkStatus();
}

absl::Status ReshapeTargetUp(Speller& s, Node& node) {
  ASSIGN_OR_RETURN(const Ints shape, ConstantList(node, "shape"));
  s.rewriter().SetInput(node, 1, s.List(shape));
  s.rewriter().RemoveAttribute(node, "shape");
  return absl::OkStatus();
}

absl::Status SeluDefaultsUp(Speller& s, Node& node) {
  s.rewriter().SetAttribute(node, FloatAttribute("alpha", FloatOf(node, "alpha", 1.6732F)));
  s.rewriter().SetAttribute(node, FloatAttribute("gamma", FloatOf(node, "gamma", 1.0507F)));
  return absl::OkStatus();
}

constexpr OpChange kLegacyChanges[] = {
    {"Concat", 4, ConcatAxisUp, nullptr},
    {"Reshape", 5, ReshapeTargetUp, nullptr},
    {"Selu", 6, SeluDefaultsUp, nullptr},
    {"Add And Div Equal Gemm Greater Less Mul Or Pow Sub Xor", 7, BroadcastUp, nullptr},
    {"BatchNormalization Dropout", 7, TestModeUp, nullptr},
    {"GRU LSTM RNN", 7, OutputSequenceUp, nullptr},
    {"PRelu", 7, SlopesUp, nullptr},
};

}  // namespace

std::span<const OpChange> LegacyChanges() { return kLegacyChanges; }

}  // namespace onnxfold::opsets
