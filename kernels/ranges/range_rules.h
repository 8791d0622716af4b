// How the range of each op's results follows from those of its operands.
#pragma once

#include <span>
#include <string_view>

#include "kernels/op/call.h"
#include "kernels/ranges/range.h"

namespace onnxfold {

// What a range rule sees of a valid node.
class RangeQuery {
 public:
  RangeQuery(const Call& call, const Fact& result) : call_(call), result_(result) {}

  size_t input_count() const { return call_.inputs.size(); }
  // Null if it is omitted.
  const Fact* fact(size_t i) const { return i < input_count() ? call_.inputs[i] : nullptr; }
  // It may scan a constant, so a rule asks for a weight's only once it has a use for it.
  ValueRange in(size_t i) const { return fact(i) != nullptr ? RangeOf(*fact(i)) : ValueRange(); }
  const Fact& result() const { return result_; }
  // What was known of the first result before this visit, or null.
  const Fact* before() const {
    return call_.in_place && call_.HasOutput(0) ? &call_.node->output()->fact : nullptr;
  }
  bool is_float() const { return IsFloat(result_.dtype); }
  const Attribute* attribute(std::string_view name) const { return FindAttribute(call_.attributes, name); }
  double Float(std::string_view name, double otherwise) const {
    return attribute(name) != nullptr ? attribute(name)->f : otherwise;
  }
  // With room for the error of a runtime's approximation: ONNX Runtime's Tanh reaches 1.0000002.
  ValueRange Approximately(ValueRange range) const;

 private:
  const Call& call_;
  const Fact& result_;
};

using RangeRule = ValueRange (*)(const RangeQuery&);

struct NamedRangeRule {
  std::string_view op;
  RangeRule rule;
};

// One table for each file of rules.
std::span<const NamedRangeRule> PointwiseRangeRules();
std::span<const NamedRangeRule> LayerRangeRules();

// Null for an op of which nothing follows.
RangeRule FindRangeRule(const OpType& op);
// Narrows the results of a valid node. Where one number is left, they become splats.
void InferRanges(RangeRule rule, const Call& call, std::span<Fact> results);

// The relative error that Approximately allows for.
double ApproximationError(DType type);

}  // namespace onnxfold
