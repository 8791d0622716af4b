// The one way to edit a graph. It keeps facts current, removes what an edit leaves dead, and has the
// driver look at the neighbours again.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "ir/model.h"
#include "kernels/evaluation/evaluator.h"
#include "passes/pipeline/run_log.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {

class Driver;

// A list as an argument: braces, or any container.
template <typename T>
struct ListOf : std::span<const T> {
  ListOf() = default;
  ListOf(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
  template <std::convertible_to<std::span<const T>> Container>
  ListOf(const Container& items) : std::span<const T>(items) {}  // NOLINT(google-explicit-constructor)
};

// These point to their arguments. The rewriter copies the lists and the text that it keeps.
inline Attribute IntAttribute(std::string_view name, int64_t value) {
  return {.name = name, .type = AttributeType::kInt, .i = value};
}
inline Attribute FloatAttribute(std::string_view name, float value) {
  return {.name = name, .type = AttributeType::kFloat, .f = value};
}
inline Attribute StringAttribute(std::string_view name, std::string_view value) {
  return {.name = name, .type = AttributeType::kString, .s = value};
}
inline Attribute IntsAttribute(std::string_view name, std::span<const int64_t> values) {
  return {.name = name, .type = AttributeType::kInts, .ints = values};
}

class Rewriter {
 public:
  Rewriter(Driver& driver, Evaluator& evaluator, const Settings& settings, RunLog& log)
      : driver_(driver), evaluator_(evaluator), settings_(settings), log_(log) {}

  Model& model() const { return evaluator_.model(); }
  Evaluator& evaluator() const { return evaluator_; }
  const Settings& settings() const { return settings_; }
  RunLog& log() const { return log_; }
  bool exact() const { return settings_.fold.exact; }
  // Whether the node's op has a definition with that trait.
  bool Has(const Node& node, Trait trait) const;

  // New nodes go before this one. For a rule it starts as the root, and a pass has to set it.
  void SetPosition(Node* position) { position_ = position; }
  Graph& graph() const { return *position_->graph(); }
  // Of ONNX's own domain, at the position.
  int64_t opset() const { return graph().OpsetVersion(); }

  // A new node, whose outputs have their facts at once. If nothing comes to use it, it goes again.
  Node* EmitNode(const OpType* op, ListOf<Value*> inputs, ListOf<Attribute> attributes, int output_count);
  Node* EmitNode(std::string_view op, ListOf<Value*> inputs, ListOf<Attribute> attributes, int output_count);
  Value* Emit(std::string_view op, ListOf<Value*> inputs, ListOf<Attribute> attributes = {}) {
    return EmitNode(op, inputs, attributes, 1)->output();
  }
  // Unsqueeze, Squeeze or a Reduce op, with `axes` where the opset wants them.
  Value* EmitWithAxes(std::string_view op, Value* input, ListOf<int64_t> axes,
                      ListOf<Attribute> attributes = {});
  // In the opset's form. Null before opset 10 if a step is not 1.
  Value* EmitSlice(Value* input, ListOf<int64_t> starts, ListOf<int64_t> ends, ListOf<int64_t> axes,
                   ListOf<int64_t> steps = {});
  // `input` under the shape `dims`, which has as many elements: itself, or one view op whose operands
  // are constants. Null, with nothing emitted, if CanView says no.
  Value* EmitView(Value* input, std::span<const Expr> dims);
  bool CanView(std::span<const Expr> from, std::span<const Expr> to) const;

  // A constant that is visible at the position. An equal one is used again.
  Value* Constant(Tensor tensor, std::string_view name = {});
  Value* IntVector(ListOf<int64_t> values) { return Constant(Tensor::Vector(values)); }
  // Whether `bytes` of new constants fit the growth budget, if each of `consumed` loses one use. A rule
  // asks before it makes a changed copy of a weight.
  bool MayStore(int64_t bytes, ListOf<Value*> consumed) const;

  // Moves every use of `old` to `value`, which equals it and is visible to them all. A new value takes
  // over the old one's name. The producer of `old` must not be pinned.
  void Replace(Value* old, Value* value);
  // These edit a node in place, and must leave each of its outputs meaning the same tensor.
  void SetInput(Node& node, size_t i, Value* value);
  void SetAttribute(Node& node, const Attribute& attribute);
  void RemoveAttribute(Node& node, std::string_view name);
  // For an optional output that has no use.
  void DropOutput(Node& node, size_t i);
  // For a node that was changed or inserted through the IR itself, as when a subgraph is inlined.
  void Changed(Node& node);
  // For a node whose outputs have no use.
  void Remove(Node& node);
  // Counts an edit that was made past the rewriter, and that touches no node.
  void NoteEdit() { ++edits_; }

  // Ends the run with this error, once the rule or pass returns.
  void Fail(absl::Status error);
  // Removes what the edits since the last call left dead. Until then no node is erased, so a rule's
  // pointers stay good. The driver calls it after each rule and pass.
  void Sweep();
  int64_t edits() const { return edits_; }

 private:
  friend class Driver;

  std::span<const Attribute> SaveAttributes(std::span<const Attribute> attributes);
  void LostUse(Value* value);
  void Touch(const Value& value);
  void Edited(Node& node);
  void Erase(Node& node);

  Driver& driver_;
  Evaluator& evaluator_;
  const Settings& settings_;
  RunLog& log_;
  Node* position_ = nullptr;
  std::string_view step_;  // The rule or pass at work.
  std::vector<Value*> lost_use_;
  absl::Status error_;
  int64_t edits_ = 0;
};

}  // namespace onnxfold
