// What changed between two versions of an op, beyond its types and new attributes with harmless defaults.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "passes/opsets/speller.h"

namespace onnxfold::opsets {

// The node fits the opset that it leaves, and the speller writes in the one that it enters. A step edits the
// node in place or replaces it, never both. The converter then checks the result against the new signature.
using StepFunction = absl::Status (*)(Speller& s, Node& node);

struct OpChange {
  std::string_view ops;  // With spaces between them.
  int64_t opset;         // That it came with.
  StepFunction up;       // Null where the old form is still right.
  StepFunction down;
};

// Between neighbouring opsets. Null if there is none.
StepFunction FindStep(std::string_view op, int64_t from, int64_t to);

std::span<const OpChange> OperandChanges();
std::span<const OpChange> AxisChanges();
std::span<const OpChange> NumberChanges();
std::span<const OpChange> LayerChanges();
std::span<const OpChange> ResizeChanges();
std::span<const OpChange> LegacyChanges();

// Computes the node in a type that `wanted`, the signature of `next`, has too, with casts around it.
absl::Status WidenTypes(Speller& s, Node& node, const OpType& next, const Signature& wanted);

bool IsAmong(std::string_view op, std::string_view ops);
// Before opset 11 the attributes `axis` and `axes` are never negative.
absl::Status CountAxesFromFront(Speller& s, Node& node);
// `given` has an entry for each of `axes`, in as many lists as `rest`, which is for all `rank` axes.
Value* ForAllAxes(Speller& s, Value* given, std::span<const int64_t> axes, Value* rest, int rank, int lists);

}  // namespace onnxfold::opsets
