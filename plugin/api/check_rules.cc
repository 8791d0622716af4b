#include "ir/text.h"
#include "onnxfold/onnxfold.h"
#include "passes/patterns/check/checker.h"
#include "passes/patterns/terms.h"
#include "plugin/api/boundary.h"
#include "plugin/api/setup.h"
#include "proto/model_io.h"

namespace onnxfold {
inline namespace api {

Result<std::vector<RuleVerdict>> CheckRules(const Options& options) {
  return WithoutExceptions([&]() -> Result<std::vector<RuleVerdict>> {
    const auto setup = RunSetup::For(options);
    if (!setup.ok()) return setup.error();
    const RuleSet& rules = (*setup)->rules;
    if (rules.forms().empty()) return Error{Error::Kind::kBadInput, "there is no rule to check"};
    std::vector<RuleVerdict> verdicts;
    for (const patterns::Form& form : rules.forms()) {
      if (options.progress &&
          !options.progress("check-rules", std::ssize(verdicts), std::ssize(rules.forms()))) {
        return Error{Error::Kind::kCancelled, "cancelled"};
      }
      patterns::Finding finding = patterns::CheckForm(form, {(*setup)->pipeline.ops, MakeSchemas});
      using enum RuleVerdict::Outcome;
      const RuleVerdict::Outcome outcome = finding.verdict == patterns::Finding::kHolds     ? kHolds
                                           : finding.verdict == patterns::Finding::kRefuted ? kRefuted
                                                                                            : kNotChecked;
      verdicts.push_back({patterns::LabelOf(form), Cat(rules.SourceOf(form.rule)), outcome, finding.instances,
                          std::move(finding.detail)});
    }
    return verdicts;
  });
}

}  // namespace api
}  // namespace onnxfold
