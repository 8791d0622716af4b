// The values of a model for one row, and their counterparts for a whole batch.
//
// A counterpart holds the rows' elements one row after another, under whichever shape its op gave it. So a
// view costs nothing, and each op asks for the shape that suits it:
//   joined    [batch * d0, d1, ...]   for an op that treats its first axis's entries separately
//   stacked   [batch, d0, d1, ...]    for any other, whose axes then move up by one
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "passes/edit/rewriter.h"
#include "passes/shape/builder.h"

namespace onnxfold::batch {

enum class Form : uint8_t { kJoined, kStacked };

// How far the axes move.
inline int64_t ShiftOf(Form form) { return form == Form::kStacked ? 1 : 0; }
inline const Exprs& DimsOf(const Value* value) { return value->fact.dims; }

// All that it emits are drafts, at the rewriter's position.
class Rows {
 public:
  Rows(Rewriter& rewriter, Expr batch) : r_(rewriter), batch_(batch), builder_(plan_, rewriter.opset()) {}

  Rewriter& rewriter() const { return r_; }
  Expr batch() const { return batch_; }

  // Whether rows may differ in it. Any other value is shared by all.
  bool Varies(const Value* value) const { return varying_.contains(value); }
  // Whether it varies, or is computed from the shape of one that does.
  bool IsReplaced(const Value* value) const { return Varies(value) || shared_.contains(value); }
  void SetVarying(Value* value, Value* counterpart);
  void SetShared(Value* value, Value* counterpart);
  // The result of `node` with each of the node's own.
  void SetResults(const Node& node, const Node& counterpart);

  // As it is, under any shape.
  Value* Counterpart(Value* value) const;
  // Each row has the shape `dims`, of as many elements as `value`. A shared value is repeated.
  Value* In(Form form, Value* value, std::span<const Expr> dims);
  Value* In(Form form, Value* value) { return In(form, value, DimsOf(value)); }
  // With the batch joined to `axis`, and the way back.
  Value* JoinedAt(size_t axis, Value* value);
  Value* FromJoinedAt(size_t axis, Value* joined, std::span<const Expr> dims);

  // The counterparts of the node's inputs, for a rule to change.
  std::vector<Value*> Operands(const Node& node) const;
  // `node` once more, with its name and attributes, but for `changed`.
  Node& Like(const Node& node, ListOf<Value*> inputs, ListOf<Attribute> changed = {});
  Value* View(Value* counterpart, std::span<const Expr> dims);
  Value* Repeated(Value* counterpart, std::span<const Expr> dims);
  // An int64 vector, or with `rank` 0 a scalar.
  Value* Numbers(std::span<const Expr> elements, int rank = 1);

  // Why a shape could not be spelled, if so. What was emitted since is of no use.
  const std::string& fault() const { return fault_; }

 private:
  Exprs DimsIn(Form form, std::span<const Expr> dims) const;

  Rewriter& r_;
  Expr batch_;
  Plan plan_;
  ShapeBuilder builder_;
  absl::flat_hash_map<const Value*, Value*> varying_;
  absl::flat_hash_map<const Value*, Value*> shared_;
  std::string fault_;
};

}  // namespace onnxfold::batch
