#include "passes/patterns/rule_files.h"

#include <algorithm>

#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/patterns/form_index.h"
#include "passes/patterns/outline.h"
#include "passes/patterns/replacement.h"
#include "passes/patterns/terms.h"
#include "passes/pipeline/settings.h"

namespace onnxfold::patterns {
namespace {

void NoteMiss(RunLog& log, std::string_view rule, const Node& root, NearMiss miss) {
  NearMiss& best = log.near_misses[rule];
  if (std::pair(miss.nodes, miss.stage) <= std::pair(best.nodes, best.stage)) return;
  best = std::move(miss);
  best.root = Cat(root.op->name, " node '", NameOf(root), "'");
}

bool ApplyForms(Rewriter& rewriter, Node& node, Forms forms, bool is_users) {
  const Settings& settings = rewriter.settings();
  const bool explains = is_users && settings.explain;
  if (forms[0].lowers && !IsAvoided(settings, *node.op)) {
    if (explains)
      NoteMiss(rewriter.log(), forms[0].rule, node, {0, 0, "its op is neither avoided nor missing"});
    return false;
  }
  for (const Form& form : forms) {
    if (settings.fold.exact && form.numerics != Numerics::kExact && !form.lowers) continue;
    const Term& root = form.terms[form.root];
    if (root.kind == TermKind::kOp && root.op != node.op->name) continue;
    if (!explains && !FitsInOutline(form, node)) continue;
    NearMiss miss;
    const auto replace = [&](const Match& match) { return Replace(rewriter, form, node, match); };
    if (Matcher(rewriter, form, node, replace, explains ? &miss : nullptr).Run()) return true;
    if (explains) NoteMiss(rewriter.log(), form.rule, node, std::move(miss));
  }
  return false;
}

Rule RuleOf(Forms forms, bool is_users) {
  Rule rule = {.name = forms[0].rule,
               .summary = SummaryOf(forms),
               .numerics = std::ranges::min_element(forms, {}, &Form::numerics)->numerics,
               .takes_unchecked = true,
               .data_only = !is_users && !forms[0].lowers,
               .requested = forms[0].lowers};
  if (is_users) {
    rule.apply = [forms](Rewriter& rewriter, Node& node) { return ApplyForms(rewriter, node, forms, true); };
  } else {
    rule.apply = [forms](Rewriter& rewriter, Node& node) { return ApplyForms(rewriter, node, forms, false); };
  }
  return rule;
}

}  // namespace

void AddBuiltInRules(Pipeline& pipeline) {
  for (const Forms file : BuiltInFiles()) {
    for (const Forms forms : SplitIntoRules(file)) {
      Rule& rule = pipeline.rules.emplace_back(RuleOf(forms, false));
      for (const Form& form : forms) {
        ForEachAlternative(form, form.root,
                           [&](const Term& root) { rule.roots.emplace_back(root.domain, root.op); });
      }
    }
  }
}

void AddUserRules(Pipeline& pipeline, Forms forms) {
  if (forms.empty()) return;
  const std::vector<Forms> rules = SplitIntoRules(forms);
  pipeline.finder = std::make_shared<FormIndex>(rules, pipeline.rules.size());
  for (const Forms rule : rules) pipeline.rules.push_back(RuleOf(rule, true));
}

}  // namespace onnxfold::patterns
