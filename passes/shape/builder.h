// Finds the cheapest way to compute a scalar or a vector of expressions from what a graph offers.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "passes/shape/operand_choices.h"
#include "passes/shape/plan.h"

namespace onnxfold {

// It is told of a graph's values in their order, so whatever it returns is there where the walk stands.
class ShapeBuilder {
 public:
  ShapeBuilder(Plan& plan, int64_t opset) : plan_(plan), opset_(opset) {}

  // A value that stays anyway. Its dims and its elements may be read.
  void Offer(Value* value);
  // A piece of the shape arithmetic that the graph has, with the node that makes it.
  void OfferOld(Piece* piece, const Node& node);
  void Adopt(Piece* piece);

  // These give int64 values, or null. `rank` is 0 or 1.
  Piece* Element(const Slot& slot, int rank);
  Piece* Vector(std::span<const Slot> slots);
  // The first on a tie.
  Piece* Cheaper(Piece* a, Piece* b);

 private:
  // The earliest tensor of one shape.
  struct Source {
    Value* value;
    bool is_read = false;
  };
  // How the exporter computed an expression, which is often shorter than its canonical form.
  struct Hint {
    std::string_view op;
    Expr left;
    Expr right;
  };
  template <typename T>
  using ByExpr = absl::flat_hash_map<Expr, std::vector<T>>;

  void Remember(Piece* piece);
  void RememberOffset(Expr e);
  void LearnHints(const Node& node);

  Piece* Scalar(Expr e, int rank);
  Piece* Read(Expr e, int rank);
  Piece* Compute(Expr e, int rank);
  Piece* ComputeSum(Expr e, const ExprNode& sum, int rank);
  Piece* ComputeAtom(Expr e, const ExprNode& node, int rank);
  Piece* Binary(const Hint& step, Expr result, int rank);

  Piece* ShapeOf(Source& source, int start, int end);
  Piece* Pick(Piece* vector, std::span<const Slot> slots, int rank);
  Piece* Run(std::span<const Slot> slots);
  Piece* Gathered(std::span<const Slot> slots);
  Piece* Concatenated(std::span<const Slot> slots);

  Plan& plan_;
  int64_t opset_;
  std::deque<Source> sources_;
  absl::flat_hash_map<Exprs, Source*> source_by_shape_;
  ByExpr<Source*> sources_with_;
  ByExpr<Piece*> adopted_with_;
  ByExpr<Piece*> old_with_;
  ByExpr<Hint> hints_;
  ByExpr<Expr> at_offset_;  // What can be read, by its part without a constant.
  absl::flat_hash_map<std::pair<Expr, int>, Piece*> tried_;  // Since the last adoption.
  int depth_ = 0;
};

}  // namespace onnxfold
