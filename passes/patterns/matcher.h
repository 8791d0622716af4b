// Finds a form's pattern at a node, trying each order of commutative operands and each alternative.
#pragma once

#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "passes/edit/rewriter.h"
#include "passes/patterns/valuation.h"

namespace onnxfold::patterns {

// A pattern whose conditions hold.
struct Match {
  std::span<Value* const> values;  // By term. Null for a literal, and for a term that is not matched.
  Valuation& valuation;
  Numerics numerics;
};

// Whether two constant lists name the same axes of `axis_count`.
bool SameAxes(const Tensor& a, const Tensor& b, int axis_count);

class Matcher {
 public:
  // It gets each match, and returns why it cannot use it, or nothing to end the search.
  using Taker = absl::FunctionRef<Objection(const Match&)>;

  // `miss`, unless it is null, gets the attempt that goes furthest.
  Matcher(Rewriter& rewriter, const Form& form, Node& root, Taker take, NearMiss* miss)
      : rewriter_(rewriter), form_(form), root_(root), take_(take), miss_(miss), values_(form.terms.size()) {}

  // Whether a match was taken.
  bool Run();

 private:
  // The term has to be that value, which is an operand of `user`.
  struct Goal {
    int term;
    Value* value;
    int user = kOmitted;
    int axis_count = 0;  // Not 0 for a list of axes, which may count from either end.
  };

  bool Solve();
  bool SolveGoal(const Goal& goal);
  bool BindAndSolve(int term, Value* value);
  bool SolveOp(int index, Node& node);
  bool SolveOperands(int index, Node& node, bool swapped);
  bool SolveLiteral(const Goal& goal);
  bool MatchAttributes(const Term& term, const Node& node);
  bool BindAttribute(std::string_view name, Attribute value, int axis_count);
  bool HoldsLiteral(const Goal& goal);
  bool IsHarmlessShape(const Goal& goal, std::span<const Expr> dims) const;
  bool InnerValuesArePrivate();
  bool Finish();
  Node* NodeOf(int term) const;
  // Always false.
  bool Stop(absl::FunctionRef<std::string()> reason, int stage = 0);

  Rewriter& rewriter_;
  const Form& form_;
  Node& root_;
  Taker take_;
  NearMiss* miss_;

  absl::InlinedVector<Value*, 32> values_;
  absl::InlinedVector<Goal, 8> goals_;
  absl::InlinedVector<Goal, 4> literals_;  // Whose types and shapes depend on the rest.
  BoundAttributes attributes_;
  int nodes_ = 0;
  int loose_swaps_ = 0;  // Of operands whose order decides the sign of a zero.
  int steps_ = 0;
};

}  // namespace onnxfold::patterns
