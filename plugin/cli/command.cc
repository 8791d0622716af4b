#include "plugin/cli/command.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "platform/interrupt.h"
#include "platform/paths.h"
#include "platform/process.h"
#include "plugin/cli/arguments.h"
#include "plugin/cli/check.h"
#include "plugin/cli/console.h"
#include "plugin/cli/escape.h"
#include "plugin/cli/html.h"
#include "plugin/cli/interface_summary.h"
#include "plugin/cli/markdown.h"
#include "plugin/cli/rule_texts.h"
#include "plugin/cli/streams.h"
#include "plugin/cli/summary.h"
#include "plugin/cli/verifier.h"

namespace onnxfold::cli {
namespace {

enum ExitStatus { kDone = 0, kCheckFailed = 1, kRefused = 2, kNothingCompared = 3 };

bool IsMarkdown(const std::string& path) { return FormOfReport(path) == ReportForm::kMarkdown; }

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code error;
  if (std::filesystem::equivalent(a, b, error)) return true;
  const auto resolved = [&error](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  };
  return resolved(a) == resolved(b) && !error;
}

std::string NameToShow(const std::string& file) { return file == kStandardStream ? "standard input" : file; }

Result<std::string> ReportText(ReportForm form, const Report& report, const std::string& title) {
  if (form == ReportForm::kJson) return ToJson(report);
  return form == ReportForm::kHtml ? ToHtml(report, title) : ToMarkdown(report, title);
}

Status WriteReport(const std::string& path, const Result<std::string>& text) {
  if (!text.ok()) return text.error();
  return path == kStandardStream ? WriteStandardOutput(*text) : WriteFile(PathFromText(path), *text);
}

class Command {
 public:
  Command(Request request, Console& console, const Watcher& watcher)
      : request_(std::move(request)), console_(console) {
    request_.options.progress = [this, watcher](std::string_view step, int64_t done, int64_t total) {
      if (watcher) watcher(step, done, total);
      if (!request_.quiet) console_.ShowProgress(step, done, total);
      return !InterruptGuard::Interrupted();
    };
  }

  ExitStatus Run() {
    if (request_.pipes_output) console_.LeaveOutputToData();
    for (const std::string& warning : request_.warnings) console_.Warn(warning);
    if (const Status status = CheckReportPaths(request_.files); !status.ok()) return Fail(status.error());
    switch (request_.action) {
      case Request::Action::kSimplify:
        return Simplify(request_.files[0],
                        request_.files.size() > 1 ? std::optional(request_.files[1]) : std::nullopt);
      case Request::Action::kCheck:
        return Check();
      case Request::Action::kCheckRules:
        return CheckRuleFiles();
      case Request::Action::kInspect:
        return Inspect();
      case Request::Action::kListPasses:
        return ListPasses();
      case Request::Action::kPrint:
        console_.Print(request_.text);
    }
    return kDone;
  }

 private:
  ExitStatus Fail(const Error& error) {
    if (error.kind != Error::Kind::kCancelled) console_.Fail(error.message);
    return error.kind == Error::Kind::kStrict || error.kind == Error::Kind::kUnmet ? kCheckFailed : kRefused;
  }

  Status CheckReportPaths(const std::vector<std::string>& models) const {
    for (const std::string& report : request_.reports) {
      if (report == kStandardStream) continue;
      const std::filesystem::path path = PathFromText(report);
      for (const std::string& model : models) {
        if (IsSameFile(path, PathFromText(model)) || IsSameFile(path, PathFromText(model + ".data"))) {
          return Error{Error::Kind::kBadInput, "the report " + report + " would overwrite a model"};
        }
      }
    }
    return std::monostate();
  }

  ExitStatus CheckRuleFiles() {
    const Result<std::vector<RuleVerdict>> verdicts = CheckRules(request_.options);
    if (!verdicts.ok()) return Fail(verdicts.error());
    console_.Print(VerdictList(*verdicts));
    const auto any = [&](RuleVerdict::Outcome outcome) {
      return std::ranges::count(*verdicts, outcome, &RuleVerdict::outcome) > 0;
    };
    if (any(RuleVerdict::Outcome::kRefuted)) return kCheckFailed;
    return any(RuleVerdict::Outcome::kNotChecked) ? kNothingCompared : kDone;
  }

  ExitStatus ListPasses() {
    const Result<std::vector<StepInfo>> steps = ListSteps(request_.options);
    if (!steps.ok()) return Fail(steps.error());
    console_.Print(StepList(*steps));
    return kDone;
  }

  // Without an `output`, a dry run.
  ExitStatus Simplify(const std::string& input, const std::optional<std::string>& output) {
    if (output == kStandardStream && console_.output_is_terminal()) {
      return Fail(
          {Error::Kind::kBadInput, "standard output is a terminal: redirect it, or name a file as OUT"});
    }
    Result<Simplified> model = LoadAndSimplify(input, request_.options, piped_input_);
    if (!model.ok()) return Fail(model.error());
    ShowWarnings(input, model->report());
    ExitStatus status = kDone;
    {
      const InterruptGuard guard;
      ScratchFolder scratch;
      const Result<ExitStatus> written = Write(*model, input, output, scratch);
      status = written.ok() ? *written : Fail(written.error());
      model->Discard();
      console_.ClearProgress();
    }
    // The reader may keep this waiting, so Ctrl-C is no longer held back.
    if (status == kDone && output == kStandardStream) {
      if (const Status piped = WriteStandardOutput(piped_output_); !piped.ok()) status = Fail(piped.error());
    }
    if (status != kRefused)
      ShowResult(model->report(), output == kStandardStream ? "the result" : output.value_or("the result"));
    if (status == kDone && !output && !request_.quiet)
      console_.Print("A dry run: name an output to write the result.\n");
    std::move(*model).Leak();
    return status;
  }

  // The output is replaced last, so it changes only in a run that succeeds.
  Result<ExitStatus> Write(Simplified& model, const std::string& input,
                           const std::optional<std::string>& output, ScratchFolder& scratch) {
    const bool to_file = output && output != kStandardStream;
    if (to_file || request_.verify) {
      const auto path = to_file ? PathFromText(*output) : scratch.PathFor("result.onnx");
      if (const Status staged = path.ok() ? model.Stage(*path) : path.error(); !staged.ok())
        return staged.error();
    }
    Result<ExitStatus> status = request_.verify ? Compare(model, input, scratch) : kDone;
    if (!status.ok()) return status;
    if (*status == kDone && output == kStandardStream) {
      Result<std::string> bytes = model.ToBytes();
      if (!bytes.ok()) return bytes.error();
      piped_output_ = *std::move(bytes);
    }
    if (InterruptGuard::Interrupted()) return Error{Error::Kind::kCancelled, "interrupted"};
    if (const Status written = WriteReports(input, model.report()); !written.ok()) return written.error();
    if (*status == kDone && to_file) {
      if (const Status committed = model.Commit(); !committed.ok()) return committed.error();
    }
    return status;
  }

  // Verifies the staged model.
  Result<ExitStatus> Compare(Simplified& model, const std::string& input, ScratchFolder& scratch) {
    const auto original = input == kStandardStream ? scratch.PathFor("input.onnx") : PathFromText(input);
    if (!original.ok()) return original.error();
    if (input == kStandardStream) {
      if (const Status written = WriteFile(*original, piped_input_); !written.ok()) return written.error();
    }
    const Result<std::filesystem::path> preview = model.Preview();
    if (!preview.ok()) return preview.error();
    const Result<Report::Verification> verification = Verify(
        *original, *preview, request_.options, model.report(), request_.verify_options,
        [this](int64_t done, int64_t total) { return request_.options.progress("verify", done, total); });
    if (!verification.ok()) return verification.error();
    model.report().verification = *verification;
    model.report().touched.clear();
    if (verification->outcome == Report::Verification::Outcome::kFailed) return kCheckFailed;
    return verification->outcome == Report::Verification::Outcome::kNotCompared ? kNothingCompared : kDone;
  }

  Status WriteReports(const std::string& input, const Report& report) const {
    for (const std::string& path : request_.reports) {
      Status written = WriteReport(path, ReportText(FormOfReport(path), report, NameToShow(input)));
      if (!written.ok()) return written;
    }
    return std::monostate();
  }

  ExitStatus Inspect() {
    std::vector<Report> reports;
    for (const std::string& file : request_.files) {
      Result<Simplified> model = LoadAndSimplify(file, request_.options, piped_input_);
      if (!model.ok()) return Fail(model.error());
      ShowWarnings(file, model->report());
      reports.push_back(model->report());
      reports.back().inspected[0].file = NameToShow(file);
      std::move(*model).Leak();
    }
    const Result<Report> report = reports.size() == 1 ? reports[0] : CompareInspected(reports[0], reports[1]);
    if (!report.ok()) return Fail(report.error());
    if (!request_.quiet || request_.reports.empty())
      console_.Print(InspectionText(*report, console_.colour()));
    if (reports.size() == 1) ShowAnalyses(*report);
    const Status written = WriteReports(request_.files[0], *report);
    return written.ok() ? kDone : Fail(written.error());
  }

  ExitStatus Check() {
    const Result<std::vector<std::string>> files = FindModels(request_.files);
    if (const Status ready = files.ok() ? CheckReportPaths(*files) : files.error(); !ready.ok())
      return Fail(ready.error());
    ExitStatus worst = kDone;
    const std::vector<CheckedModel> models =
        CheckModels(*files, request_.options,
                    [&](const CheckedModel& model) { worst = std::max(worst, ShowChecked(model)); });
    for (const std::string& path : request_.reports) {
      const Status written =
          WriteReport(path, IsMarkdown(path) ? CheckToMarkdown(models) : CheckToJson(models));
      if (!written.ok()) return Fail(written.error());
    }
    return worst;
  }

  ExitStatus ShowChecked(const CheckedModel& model) {
    if (!model.report) return Fail(model.error);
    const Report& report = *model.report;
    const auto say = [&](const std::string& verdict) {
      console_.Print(EscapeForTerminal(NameToShow(model.file) + ": " + verdict) + "\n");
    };
    ShowWarnings(model.file, report);
    std::ranges::for_each(report.unmet, say);
    if (report.changed) say("can be simplified: " + ChangeSummary(report));
    if (model.passed() && !request_.quiet) say("nothing to simplify");
    ShowAnalyses(report);
    return model.passed() ? kDone : kCheckFailed;
  }

  void ShowWarnings(const std::string& file, const Report& report) {
    constexpr size_t kMostShown = 20;
    size_t count = 0;
    const auto warn = [&](const std::string& message) {
      if (++count <= kMostShown) console_.Warn(NameToShow(file) + ": " + message);
    };
    for (const std::string& warning : report.warnings) warn(warning);
    for (const Report::Diagnostic& diagnostic : report.diagnostics) warn(diagnostic.message);
    if (count > kMostShown)
      console_.Warn(absl::StrFormat("and %d more, which --report lists", count - kMostShown));
  }

  void ShowResult(const Report& report, const std::string& output) {
    if (!request_.quiet) console_.Print(RunSummary(report, console_.colour()));
    ShowAnalyses(report);
    if (!report.verification) return;
    const Report::Verification& verification = *report.verification;
    if (!request_.quiet && !verification.outputs.empty())
      console_.Print("\n" + VerificationTable(verification));
    if (verification.outcome == Report::Verification::Outcome::kPassed) {
      if (!verification.detail.empty()) console_.Warn(verification.detail);
      if (!request_.quiet) console_.Print("Verification passed.\n");
      return;
    }
    const bool failed = verification.outcome == Report::Verification::Outcome::kFailed;
    console_.Fail(absl::StrFormat("%s, so %s was not written: %s",
                                  failed ? "verification failed" : "nothing was compared", output,
                                  verification.detail));
  }

  void ShowAnalyses(const Report& report) {
    if (request_.options.explain) console_.Print("\n" + LeftoverSummary(report) + UnfiredRuleList(report));
    if (report.memory_before && report.memory_after) {
      console_.Print("\n" + MemorySummary(*report.memory_before, *report.memory_after));
    }
  }

  Request request_;
  Console& console_;
  std::string piped_input_;
  std::string piped_output_;
};

}  // namespace

int RunCommand(const std::vector<std::string>& arguments, const std::string& python, const Watcher& watcher) {
  PrepareStreams();
  Console console;
  Result<Request> request = ParseArguments(arguments);
  if (!request.ok()) {
    console.Fail(request.error().message);
    return kRefused;
  }
  request->verify_options.python = EnvironmentVariable("ONNXFOLD_PYTHON").value_or(python);
  const int status = Command(*std::move(request), console, watcher).Run();
  console.ClearProgress();
  return status;
}

}  // namespace onnxfold::cli
