#include "plugin/api/unfired_rules.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "ir/text.h"
#include "passes/patterns/terms.h"

namespace onnxfold {
namespace {

using patterns::Form;
using patterns::Term;
using patterns::TermKind;

// With the first alternative of each Either.
int64_t NodesOfPattern(const Form& form) {
  std::set<int> reached = {form.root};
  int64_t count = 0;
  for (int i = form.root; i >= 0; --i) {
    if (!reached.contains(i)) continue;
    const Term& term = form.terms[i];
    count += term.kind == TermKind::kOp ? 1 : 0;
    const std::span<const int> operands =
        term.kind == TermKind::kEither ? term.operands.first(1) : term.operands;
    reached.insert(operands.begin(), operands.end());
  }
  return count;
}

std::string WhyNotTried(patterns::Forms rule, const Settings& settings) {
  if (std::ranges::count(settings.skip, rule[0].rule) > 0) return "it is skipped";
  const auto is_exact = [](const Form& form) { return form.numerics == Numerics::kExact || form.lowers; };
  if (settings.exact && std::ranges::none_of(rule, is_exact)) {
    return "--exact leaves it out, since its replacement is not replace.exact";
  }
  std::set<std::string> roots;
  for (const Form& form : rule) {
    ForEachAlternative(form, form.root, [&](const Term& root) { roots.emplace(root.op); });
  }
  return Cat("the model has no ", absl::StrJoin(roots, " or "),
             " node for the pattern to end at, apart from any that fold or are kept");
}

}  // namespace

std::vector<Report::UnfiredRule> UnfiredRules(patterns::Forms forms, const Settings& settings,
                                              const RunLog& log) {
  std::vector<Report::UnfiredRule> unfired;
  for (const patterns::Forms rule : SplitIntoRules(forms)) {
    if (std::ranges::count(log.rules, rule[0].rule, &StepCount::name) > 0) continue;
    Report::UnfiredRule& entry = unfired.emplace_back();
    entry.rule = rule[0].rule;
    for (const Form& form : rule) entry.pattern_nodes = std::max(entry.pattern_nodes, NodesOfPattern(form));
    const auto found = log.near_misses.find(rule[0].rule);
    if (found == log.near_misses.end() || found->second.nodes < 0) {
      entry.reason = WhyNotTried(rule, settings);
      continue;
    }
    entry.node = found->second.root;
    entry.matched_nodes = found->second.nodes;
    entry.pattern_nodes = std::max(entry.pattern_nodes, entry.matched_nodes);
    entry.reason = found->second.reason;
  }
  return unfired;
}

}  // namespace onnxfold
