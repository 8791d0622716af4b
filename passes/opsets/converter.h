// Brings nodes to another opset, one version at a time.
//
// Each node has the version of its own op, so a graph may mix them while this runs, though never for the
// driver. At each version a node either stays as it is, takes a step, or is first respelled in the opset that
// it leaves: in a wider type, or by its lowering.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "passes/edit/rewriter.h"
#include "passes/opsets/obstacles.h"

namespace onnxfold::opsets {

class Converter {
 public:
  explicit Converter(Rewriter& rewriter) : r_(rewriter) {}

  // Of every graph and function, whatever version each node has. The error lists the nodes that cannot
  // follow.
  absl::Status MoveModel(int64_t opset);

 private:
  void MoveRoot(Graph& root, int64_t opset);
  void Cross(Node& node, int64_t to);
  absl::Status Step(Node& node, const OpType& next);
  absl::Status StepUnpinned(Node& node, const OpType& next);
  bool MayLoseType(const Node& node, const Signature& own, const Signature& next);

  Rewriter& r_;
  Obstacles obstacles_;
  std::vector<DType> types_in_use_;  // Filled at the first question.
};

}  // namespace onnxfold::opsets
