// GroupNormalization, which exporters write as an InstanceNormalization of the groups.
#include <algorithm>

#include "passes/commit/growth.h"
#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// The numbers of a constant that varies, against `data`, only by channel.
std::optional<std::vector<double>> NumbersByChannel(const Value* constant, const Fact& data) {
  if (!constant->is_constant() || constant->fact.rank() > data.rank()) return std::nullopt;
  Exprs wanted(data.dims.size(), 1);
  wanted[1] = data.dims[1];
  if (WithRank(constant->fact.dims, data.rank()) != wanted) return std::nullopt;
  return ReadReals(constant->fact.constant);
}

// Sound: a group's channels are adjacent, so the view gives each group an axis position of its own.
bool FuseGroupNormalization(Rewriter& rewriter, Node& node) {
  const Node* norm = IsView(&node) ? PrivateProducerOf(node.input(0), "InstanceNormalization") : nullptr;
  const Node* grouping = norm != nullptr ? AnyProducerOf(norm->input(0)) : nullptr;
  if (!IsView(grouping) || !rewriter.MayEmit("GroupNormalization")) return false;
  Value* x = grouping->input(0);
  const Exprs& grouped = norm->input(0)->fact.dims;
  // ONNX Runtime refuses an empty one.
  if (x->fact.rank() < 3 || grouped.size() < 3 || !SameShape(x, node.output()) || !IsNeverEmpty(x) ||
      !ProvenEqual(x->fact.dims[0], grouped[0]) || !grouped[1].is_constant() ||
      !x->fact.dims[1].is_constant() || !IsCommonFloat(x->fact.dtype)) {
    return false;
  }
  const int64_t channels = x->fact.dims[1].value();
  const int64_t groups = grouped[1].value();
  const auto is_by_group = [&](const Value* v) {
    return v->is_constant() && v->fact.StaticCount() == groups;
  };
  if (groups < 1 || channels % groups != 0 || channels > kModestGrowth / 4 || !is_by_group(norm->input(1)) ||
      !is_by_group(norm->input(2))) {
    return false;
  }
  const auto spread = [&](const Value* by_group) {
    std::vector<double> numbers;
    for (const double number : ReadReals(by_group->fact.constant)) {
      numbers.insert(numbers.end(), static_cast<size_t>(channels / groups), number);
    }
    return numbers;
  };
  std::vector<double> scale = spread(norm->input(1));
  std::vector<double> bias = spread(norm->input(2));

  Node* last = &node;
  for (const std::string_view op : {"Mul", "Add"}) {
    Node* user = SoleUserOf(last->output());
    if (user == nullptr || !user->Is(op)) continue;
    const auto numbers = NumbersByChannel(user->input(user->input(0) == last->output() ? 1 : 0), x->fact);
    if (!numbers) continue;
    for (size_t i = 0; i < scale.size(); ++i) {
      if (op == "Mul") scale[i] *= (*numbers)[i];
      bias[i] = op == "Mul" ? bias[i] * (*numbers)[i] : bias[i] + (*numbers)[i];
    }
    last = user;
  }
  const auto constant = [&](const std::vector<double>& numbers) {
    return rewriter.Constant(RealTensor(x->fact.dtype, std::array{channels}, numbers));
  };
  Value* fused = rewriter.Emit(
      "GroupNormalization", {x, constant(scale), constant(bias)},
      {FloatAttribute("epsilon", FloatOf(*norm, "epsilon", 1e-5F)), IntAttribute("num_groups", groups)});
  return rewriter.Replace(*last, NamedAfter(*norm, fused));
}

}  // namespace

void AddGroupNormalizationRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "fuse-groupnorm",
                            .summary = "Recomposes GroupNormalization, from opset 21",
                            .roots = {kView},
                            .apply = FuseGroupNormalization,
                            .numerics = Numerics::kRounds,
                            .late = true});  // The weights after it have to be checked first.
}

}  // namespace onnxfold
