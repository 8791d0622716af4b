// What a form's terms come to, once its inputs and attributes are bound. The matcher asks this of facts,
// and the checker of constants, so the two read a condition in the same way.
#pragma once

#include <forward_list>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "kernels/evaluation/evaluator.h"
#include "passes/patterns/form.h"

namespace onnxfold::patterns {

// Under the rule's names for them. One that a node lacks, and that has no default, has no type.
using BoundAttributes = absl::InlinedVector<Attribute, 2>;

class Valuation {
 public:
  Valuation(Evaluator& evaluator, const Form& form, std::span<const Attribute> attributes)
      : evaluator_(evaluator), form_(form), attributes_(attributes), facts_(form.terms.size()) {}
  Valuation(const Valuation&) = delete;
  Valuation& operator=(const Valuation&) = delete;
  virtual ~Valuation() = default;

  void Bind(int term, const Fact* fact) { facts_[term] = fact; }
  // Null if the term depends on one that is not bound, or cannot be computed.
  const Fact* FactOf(int term);
  // Whether the operand is left out, or stands for an attribute that is.
  bool IsOmitted(int term) const;
  // As a node would have them, with the references resolved.
  std::optional<std::vector<Attribute>> AttributesOf(const Term& term);
  // The first of the form's conditions that is not proven, or null.
  const Term* FailedCondition();

 protected:
  virtual Inference Apply(int term, std::span<const Attribute> attributes,
                          std::span<const Fact* const> inputs);
  virtual Tensor Cast(const Tensor& tensor, int like);
  virtual bool HaveOneShape(int a, int b);
  // The operand of an Either that is in force.
  virtual int ChoiceOf(int /*either*/) const { return kOmitted; }
  virtual Tensor Literal(const Attribute& attribute) const;

  const Fact* Keep(Fact fact) { return &computed_.emplace_front(std::move(fact)); }
  const Fact* Bound(int term) const { return facts_[term]; }

  Evaluator& evaluator_;
  const Form& form_;

 private:
  using NamedDims = absl::InlinedVector<std::pair<std::string_view, Expr>, 4>;

  const Fact* Compute(int index);
  const Fact* ComputeOp(int index);
  bool Holds(const Term& condition, NamedDims& dims);

  std::span<const Attribute> attributes_;
  absl::InlinedVector<const Fact*, 32> facts_;
  std::forward_list<Fact> computed_;
};

// As in "'x' is not proven to be float".
std::string DescribeFailure(const Form& form, const Term& condition);

}  // namespace onnxfold::patterns
