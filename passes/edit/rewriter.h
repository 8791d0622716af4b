// The one way to edit a graph. A rule proposes, and Commit decides: see passes/commit/checks.h.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/model.h"
#include "kernels/evaluation/evaluator.h"
#include "passes/commit/checks.h"
#include "passes/edit/list_of.h"
#include "passes/pipeline/run_log.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {

class Driver;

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

// Gives `value`, if it is the result of a new node, the name and the metadata of `node`.
Value* NamedAfter(const Node& node, Value* value);

class Rewriter {
 public:
  Rewriter(Driver& driver, Evaluator& evaluator, const Settings& settings, std::span<const EditCheck> checks,
           RunLog& log);

  Model& model() const { return evaluator().model(); }
  Evaluator& evaluator() const { return context_.evaluator; }
  const Settings& settings() const { return context_.settings; }
  RunLog& log() const { return log_; }

  // New nodes go before this one. For a rule it starts as the root, and a pass has to set it.
  void SetPosition(Node* position) { position_ = position; }
  Graph& graph() const { return *position_->graph(); }
  // Of ONNX's own domain, at the position. It is for choosing a form: Commit checks that an op exists.
  int64_t opset() const { return graph().OpsetVersion(); }

  // Drafts. Their outputs have facts at once. One that no committed edit uses goes again without a trace.

  Node* EmitNode(const OpType* op, ListOf<Value*> inputs, ListOf<Attribute> attributes, int output_count);
  Node* EmitNode(std::string_view op, ListOf<Value*> inputs, ListOf<Attribute> attributes, int output_count);
  Value* Emit(std::string_view op, ListOf<Value*> inputs, ListOf<Attribute> attributes = {}) {
    return EmitNode(op, inputs, attributes, 1)->output();
  }
  // `node` once more, with its op, name and attributes, but for `changed`.
  Value* EmitLike(const Node& node, ListOf<Value*> inputs, ListOf<Attribute> changed = {});
  // Unsqueeze, Squeeze or a Reduce op, with `axes` where the opset wants them.
  Value* EmitWithAxes(std::string_view op, Value* input, ListOf<int64_t> axes,
                      ListOf<Attribute> attributes = {});
  // In the opset's form. Null before opset 10 if a step is not 1.
  Value* EmitSlice(Value* input, ListOf<int64_t> starts, ListOf<int64_t> ends, ListOf<int64_t> axes,
                   ListOf<int64_t> steps = {});
  Node* EmitSplit(Value* input, int64_t axis, ListOf<int64_t> sizes);
  // `input` under the shape `dims`, which has as many elements: itself, or one view op whose operands
  // are constants. Null, with nothing emitted, if CanView says no.
  Value* EmitView(Value* input, std::span<const Expr> dims);
  bool CanView(std::span<const Expr> from, std::span<const Expr> to) const;
  // Whether the opset has that op of ONNX's, and the target allows it. For choosing between forms.
  bool MayEmit(std::string_view op) const;

  // A constant that is visible at the position. An equal one is used again.
  Value* Constant(Tensor tensor, std::string_view name = {});
  Value* IntVector(ListOf<int64_t> values) { return Constant(Tensor::Vector(values)); }

  // The proposal. A rule returns true to have it committed, and false to take it back.

  // `value` equals `old`, and is to have its uses and, if it is new, its name. False if `value` is null.
  bool Replace(Value* old, Value* value);
  bool Replace(Node& node, Value* value) { return Replace(node.output(), value); }
  // These edit a node in place, and must leave each of its outputs meaning the same tensor.
  void SetInput(Node& node, size_t i, Value* value);
  void SetAttribute(Node& node, const Attribute& attribute);
  void RemoveAttribute(Node& node, std::string_view name);
  // For an optional output that has no use.
  void DropOutput(Node& node, size_t i);
  // For a match that is less exact than the rule declares.
  void Weaken(Numerics numerics) { edit_.numerics = std::max(edit_.numerics, numerics); }
  void Waive(uint8_t waivers) { edit_.waivers |= waivers; }

  // Makes all of the proposal, or takes it back and says why. The driver calls it for a rule.
  std::optional<Refusal> Commit(Numerics numerics);

  // Unchecked and at once: only for moving a graph's own nodes, as when a subgraph is inlined.

  void Rewire(Value* old, Value* value);
  void Rewire(Node& node, size_t i, Value* value);
  // For a node that was changed or inserted through the IR itself.
  void Changed(Node& node);
  // Gives such a node's outputs their facts at once, unless it has subgraphs.
  void Infer(Node& node);
  // For a node whose outputs have no use.
  void Remove(Node& node);
  // Counts an edit that was made past the rewriter, and that touches no node.
  void NoteEdit() { ++edits_; }

  // Ends the run with this error, once the rule or pass returns.
  void Fail(absl::Status error);
  // Drops the drafts, and removes what the edits since the last call left dead. Until then no node is
  // erased, so a rule's pointers stay good. The driver calls it after each rule and pass.
  void Sweep();
  int64_t edits() const { return edits_; }

 private:
  friend class Driver;

  std::span<const Attribute> SaveAttributes(std::span<const Attribute> attributes);
  static void SetInputAndTrim(Node& node, size_t i, Value* value);
  void WillChange(Node& node);
  // Whether nothing is left to commit, take back or sweep.
  bool IsAtRest() const {
    return edit_.empty() && edit_.numerics == Numerics::kExact && edit_.waivers == 0 && drafts_.empty() &&
           fresh_constants_.empty() && lost_use_.empty() && error_.ok();
  }
  void Apply();
  void TakeBack();
  void ClearEdit();
  void DropDrafts();
  void MoveUses(Value* old, Value* value);
  void LostUse(Value* value);
  void Edited(Node& node);
  void Erase(Node& node);

  Driver& driver_;
  CommitContext context_;
  std::span<const EditCheck> checks_;
  RunLog& log_;
  Node* position_ = nullptr;
  std::string_view step_;  // The rule or pass at work.
  Edit edit_;
  std::vector<Node*> drafts_;
  std::vector<Value*> fresh_constants_;
  std::vector<Value*> lost_use_;
  absl::Status error_;
  int64_t edits_ = 0;
};

}  // namespace onnxfold
