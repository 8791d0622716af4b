#include "plugin/cli/rule_texts.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "plugin/cli/escape.h"

namespace onnxfold::cli {

std::string VerdictList(const std::vector<RuleVerdict>& verdicts) {
  std::string text;
  for (const RuleVerdict& verdict : verdicts) {
    const std::vector<std::string> lines = absl::StrSplit(verdict.detail, '\n');
    const std::string count =
        absl::StrFormat("%d instance%s", verdict.instances, verdict.instances == 1 ? "" : "s");
    std::string finding = "holds on all " + count + " tried";
    if (verdict.outcome == RuleVerdict::Outcome::kRefuted)
      finding = "is REFUTED after " + count + ": " + lines[0];
    if (verdict.outcome == RuleVerdict::Outcome::kNotChecked)
      finding = "cannot be checked (" + count + "): " + lines[0];
    text += EscapeForTerminal(verdict.source + ": rule '" + verdict.rule + "' " + finding) + "\n";
    for (size_t i = 1; i < lines.size(); ++i) text += "    " + EscapeForTerminal(lines[i]) + "\n";
  }
  return text +
         "This is testing, not proof: a rule that holds here may fail on an instance that was not tried.\n";
}

std::string UnfiredRuleList(const Report& report) {
  std::string text;
  for (const Report::UnfiredRule& rule : report.unfired_rules) {
    const std::string reach =
        rule.node.empty()
            ? ""
            : absl::StrFormat("its best match, at the %s, got through %d of the pattern's %d nodes: ",
                              rule.node, rule.matched_nodes, rule.pattern_nodes);
    text += "  " + EscapeForTerminal(rule.rule + ": " + reach + rule.reason) + "\n";
  }
  return text.empty() ? "" : "\nRules that never fired:\n" + text;
}

}  // namespace onnxfold::cli
