// What the driver has learned about a model, set aside so that it can start again from the inputs alone.
#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "ir/model.h"

namespace onnxfold {

class Knowledge {
 public:
  // What there is before any node is visited.
  explicit Knowledge(Model& model);

  // Leaves the model with only that, and with its constants.
  void SetAside();
  // Brings the rest back. If the model was `edited` since, its nodes have to be inferred again.
  void TakeUp(bool edited);

 private:
  struct Verdict {
    Node* node;
    bool valid, checked, invalid, fails, repeatable, disputed_shape;
    int8_t disputed_input;
  };

  Model& model_;
  ExprPool::State first_state_;
  absl::flat_hash_map<const Value*, Fact> first_facts_;  // Of the model's inputs.

  ExprPool::State state_;
  std::deque<std::pair<Value*, Fact>> facts_;
  size_t main_graph_facts_ = 0;  // They come first.
  std::vector<Verdict> verdicts_;
};

}  // namespace onnxfold
