#include "kernels/ranges/range_rules.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace onnxfold {

double ApproximationError(DType type) { return 8 * std::max(Epsilon(type), Epsilon(DType::kFloat)); }

ValueRange RangeQuery::Approximately(ValueRange range) const {
  const double error = ApproximationError(result_.dtype);
  range.least *= range.least < 0 ? 1 + error : 1 - error;
  range.greatest *= range.greatest > 0 ? 1 + error : 1 - error;
  return range;
}

RangeRule FindRangeRule(const OpType& op) {
  // Before it, ops have other attributes.
  constexpr int64_t kOldestOpset = 7;
  if (!op.domain.empty() || op.function != nullptr || op.version < kOldestOpset) return nullptr;
  if ((op.traits & kFromPlugin) != 0) return nullptr;
  for (const std::span<const NamedRangeRule> table : {PointwiseRangeRules(), LayerRangeRules()}) {
    const auto found = std::ranges::find(table, op.name, &NamedRangeRule::op);
    if (found != table.end()) return found->rule;
  }
  return nullptr;
}

void InferRanges(RangeRule rule, const Call& call, std::span<Fact> results) {
  // Of the other ops, only the first result holds the operands' numbers.
  if (call.op->name != "Split") results = results.first(std::min<size_t>(results.size(), 1));
  for (Fact& fact : results) {
    if (fact.constant || fact.splat || fact.formula.known() || !fact.elements.empty()) continue;
    Narrow(fact, rule(RangeQuery(call, fact)));
    if (fact.least == fact.greatest && fact.has_shape() && IsIntegerOrBool(fact.dtype)) {
      fact.splat = Tensor::FromInts(fact.dtype, {}, std::array{static_cast<int64_t>(fact.least)});
    }
  }
}

}  // namespace onnxfold
