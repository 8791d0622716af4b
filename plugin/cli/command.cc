#include "plugin/cli/command.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "plugin/cli/arguments.h"
#include "plugin/cli/console.h"
#include "plugin/cli/escape.h"
#include "plugin/cli/interrupt.h"
#include "plugin/cli/markdown.h"
#include "plugin/cli/summary.h"
#include "plugin/cli/verifier.h"

namespace onnxfold::cli {
namespace {

enum ExitStatus { kDone = 0, kCheckFailed = 1, kRefused = 2, kNothingCompared = 3 };

bool IsMarkdown(const std::string& path) { return absl::EndsWithIgnoreCase(path, ".md"); }

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code error;
  if (std::filesystem::equivalent(a, b, error)) return true;
  const auto resolved = [&error](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  };
  return resolved(a) == resolved(b) && !error;
}

Status WriteText(const std::string& path, const std::string& text) {
  std::FILE* file = std::fopen(path.c_str(), "w");
  const bool written = file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file != nullptr && std::fclose(file) == 0 && written) return std::monostate();
  return Error{Error::Kind::kIo,
               absl::StrFormat("cannot write the report %s: %s", path, std::strerror(errno))};
}

class Command {
 public:
  Command(Request request, Console& console) : request_(std::move(request)), console_(console) {
    request_.options.progress = [this](std::string_view step, int64_t done, int64_t total) {
      if (!request_.quiet) console_.ShowProgress(step, done, total);
      return !InterruptGuard::Interrupted();
    };
  }

  ExitStatus Run() {
    if (const Status status = CheckReportPaths(); !status.ok()) return Fail(status.error());
    switch (request_.action) {
      case Request::Action::kSimplify:
        return Simplify(request_.files[0], request_.files[1]);
      case Request::Action::kCheck:
        return Check();
      case Request::Action::kListPasses:
        return ListPasses();
      case Request::Action::kPrint:
        console_.Print(request_.text);
    }
    return kDone;
  }

 private:
  using NamedReport = std::pair<std::string, Report>;

  ExitStatus Fail(const Error& error) {
    if (error.kind != Error::Kind::kCancelled) console_.Fail(error.message);
    return error.kind == Error::Kind::kStrict ? kCheckFailed : kRefused;
  }

  Status CheckReportPaths() const {
    for (const std::string& report : request_.reports) {
      if (request_.action == Request::Action::kCheck && request_.files.size() > 1 && !IsMarkdown(report)) {
        return Error{Error::Kind::kBadInput, "a JSON report is of one model: check one, or name a .md file"};
      }
      for (const std::string& model : request_.files) {
        if (IsSameFile(report, model) || IsSameFile(report, model + ".data")) {
          return Error{Error::Kind::kBadInput, "the report " + report + " would overwrite a model"};
        }
      }
    }
    return std::monostate();
  }

  ExitStatus ListPasses() {
    const Result<std::vector<StepInfo>> steps = ListSteps(request_.options);
    if (!steps.ok()) return Fail(steps.error());
    console_.Print(StepList(*steps));
    return kDone;
  }

  ExitStatus Simplify(const std::string& input, const std::string& output) {
    Result<Simplified> model = Simplified::FromFile(input, request_.options);
    if (!model.ok()) return Fail(model.error());
    ShowWarnings(input, model->report());
    ExitStatus status = kDone;
    {
      const InterruptGuard guard;
      const Result<ExitStatus> written = Write(*model, input, output);
      status = written.ok() ? *written : Fail(written.error());
      model->Discard();
      console_.ClearProgress();
    }
    if (status != kRefused) ShowResult(model->report(), output);
    std::move(*model).Leak();
    return status;
  }

  // The output is replaced last, so it changes only in a run that succeeds.
  Result<ExitStatus> Write(Simplified& model, const std::string& input, const std::string& output) {
    if (const Status staged = model.Stage(output); !staged.ok()) return staged.error();
    ExitStatus status = kDone;
    if (request_.verify) {
      const Result<std::filesystem::path> preview = model.Preview();
      if (!preview.ok()) return preview.error();
      const Result<Report::Verification> verification = Verify(
          input, *preview, request_.options, model.report(), request_.verify_options,
          [this](int64_t done, int64_t total) { return request_.options.progress("verify", done, total); });
      if (!verification.ok()) return verification.error();
      model.report().verification = *verification;
      model.report().touched.clear();
      if (verification->outcome == Report::Verification::Outcome::kFailed) status = kCheckFailed;
      if (verification->outcome == Report::Verification::Outcome::kNotCompared) status = kNothingCompared;
    }
    if (InterruptGuard::Interrupted()) return Error{Error::Kind::kCancelled, "interrupted"};
    if (!request_.reports.empty()) {
      if (const Status written = WriteReports({{input, model.report()}}); !written.ok())
        return written.error();
    }
    if (status == kDone) {
      if (const Status committed = model.Commit(); !committed.ok()) return committed.error();
    }
    return status;
  }

  ExitStatus Check() {
    ExitStatus worst = kDone;
    std::vector<NamedReport> reports;
    for (const std::string& file : request_.files) {
      const Result<Simplified> model = Simplified::FromFile(file, request_.options);
      if (!model.ok()) {
        worst = std::max(worst, Fail(model.error()));
        continue;
      }
      const Report& report = reports.emplace_back(file, model->report()).second;
      ShowWarnings(file, report);
      if (report.changed) {
        worst = std::max(worst, kCheckFailed);
        console_.Print(EscapeForTerminal(file) + ": can be simplified: " + ChangeSummary(report) + "\n");
      } else if (!request_.quiet) {
        console_.Print(EscapeForTerminal(file) + ": nothing to simplify\n");
      }
      ShowAnalyses(report);
    }
    if (reports.empty()) return worst;
    const Status written = WriteReports(reports);
    return written.ok() ? worst : Fail(written.error());
  }

  Status WriteReports(const std::vector<NamedReport>& reports) const {
    for (const std::string& path : request_.reports) {
      std::string text;
      for (const auto& [name, report] : reports) {
        const Result<std::string> part = IsMarkdown(path) ? ToMarkdown(report, name) : ToJson(report);
        if (!part.ok()) return part.error();
        text += (text.empty() ? "" : "\n") + *part;
      }
      if (Status written = WriteText(path, text); !written.ok()) return written;
    }
    return std::monostate();
  }

  void ShowWarnings(const std::string& file, const Report& report) {
    constexpr size_t kMostShown = 20;
    size_t count = 0;
    const auto warn = [&](const std::string& message) {
      if (++count <= kMostShown) console_.Warn(file + ": " + message);
    };
    for (const std::string& warning : report.warnings) warn(warning);
    for (const Report::Diagnostic& diagnostic : report.diagnostics) warn(diagnostic.message);
    if (count > kMostShown)
      console_.Warn(absl::StrFormat("and %d more, which --report lists", count - kMostShown));
  }

  void ShowResult(const Report& report, const std::string& output) {
    if (!request_.quiet) console_.Print(OpTable(report, console_.colour()));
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
    if (request_.options.explain) console_.Print("\n" + LeftoverSummary(report));
    if (report.memory_before && report.memory_after) {
      console_.Print("\n" + MemorySummary(*report.memory_before, *report.memory_after));
    }
  }

  Request request_;
  Console& console_;
};

}  // namespace

int RunCommand(const std::vector<std::string>& arguments, const std::string& python) {
  // A limit on file size is then an error to report, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  Console console;
  Result<Request> request = ParseArguments(arguments);
  if (!request.ok()) {
    console.Fail(request.error().message);
    return kRefused;
  }
  const char* chosen_python = std::getenv("ONNXFOLD_PYTHON");
  request->verify_options.python = chosen_python == nullptr ? python : chosen_python;
  const int status = Command(*std::move(request), console).Run();
  console.ClearProgress();
  return status;
}

}  // namespace onnxfold::cli
