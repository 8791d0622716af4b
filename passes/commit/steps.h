// Which values reach a step function, such as Floor or a comparison, with their last bits intact.
//
// The fact flows backward through elementwise work, data movement, subgraphs and calls. It stops at an op
// that sums, since each runtime sums in an order of its own, and no model can rely on the bits after that.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/model.h"

namespace onnxfold {

// Whether the last bit of a float operand can make the node's result jump.
bool IsStep(const Node& node);

class StepSensitivity {
 public:
  explicit StepSensitivity(const Model& model) : model_(model) {}

  // Such a step, or null.
  const Node* StepAfter(const Value& value);

  // These keep the fact true across an edit.
  void Inherit(const Value& old, const Value& value);
  void Notice(const Node& node);
  // A step that has gone leaves its marks until this is called.
  void Forget() { is_known_ = false; }

 private:
  void Analyse();
  void MarkStepInputs(const Node& node);
  void Mark(const Value* value, const Node* step);
  void MarkAll(std::span<Value* const> values, const Node* step);
  void MarkAroundSubgraphs(const Node& owner, const Node* step);
  void MarkSources(const Value& value, const Node* step);
  void Propagate();

  const Model& model_;
  bool is_known_ = false;
  absl::flat_hash_map<const Value*, const Node*> steps_;
  absl::flat_hash_map<const Function*, std::vector<const Node*>> calls_;
  std::vector<const Value*> pending_;
};

}  // namespace onnxfold
