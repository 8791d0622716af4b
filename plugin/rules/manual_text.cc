#include "plugin/rules/manual_text.h"

#include <algorithm>

#include "ir/text.h"
#include "passes/patterns/terms.h"

namespace onnxfold {

std::string ManualRows(patterns::Forms forms, bool lowerings) {
  using patterns::Form;
  std::string rows;
  for (const patterns::Forms rule : SplitIntoRules(forms)) {
    if (rule[0].lowers != lowerings) continue;
    const std::string_view summary = SummaryOf(rule);
    std::string reasons(rule[0].why.substr(std::min(summary.size() + 1, rule[0].why.size())));
    for (const Form& form : rule.subspan(1)) reasons += Cat(form.why.empty() ? "" : " ", form.why);
    const int64_t exact = std::ranges::count(rule, Numerics::kExact, &Form::numerics);
    const std::string_view with_exact = exact == 0                 ? " off |"
                                        : exact < std::ssize(rule) ? " partly |"
                                                                   : " on |";
    rows +=
        Cat("| `", rule[0].rule, "` | ", summary, ". |", reasons, " |", lowerings ? "" : with_exact, "\n");
  }
  return rows;
}

}  // namespace onnxfold
