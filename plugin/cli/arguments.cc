#include "plugin/cli/arguments.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "absl/strings/match.h"
#include "plugin/cli/flags.h"
#include "plugin/cli/help.h"
#include "plugin/cli/onnxsim_flags.h"
#include "plugin/cli/streams.h"
#include "plugin/options/option_set.h"
#include "plugin/options/target.h"

namespace onnxfold::cli {
namespace {

Error Misuse(const std::string& message) { return {Error::Kind::kBadInput, message + " (see --help)"}; }

// All that the flags say, before they are weighed against one another.
struct Stated {
  Request request;
  OptionSet options;
  OnnxsimFlags onnxsim{request, options};
  std::vector<std::string> rules_to_check;
  bool list_passes = false;
  bool list_targets = false;
  bool help = false;
  bool version = false;
};

// The options of a run, and then the command's own flags.
std::vector<Flag> FlagsInto(Stated& stated) {
  std::vector<Flag> flags;
  for (const OptionField& field : OptionFields()) {
    flags.push_back({field.flags, field.placeholder, field.help, field.heading, Into(stated.options, field)});
  }
  std::string_view heading;
  const auto add = [&](const char* names, const char* placeholder, Take take, const char* help = "") {
    flags.push_back({names, placeholder, help, heading, std::move(take)});
  };
  Request& request = stated.request;
  VerifyOptions& verify = request.verify_options;

  heading = "Checks";
  add("--verify", "", Into(request.verify), "Compare with the original in ONNX Runtime, at several sizes");
  add("--verify-inputs", "FILE.npz", Into(verify.inputs), "Verify on these inputs; each file is one run");
  add("--verify-shape,--test-input-shape", "NAME:DIMS", Into(verify.shapes),
      "Verify at this shape of an input");
  add("--rtol", "X", Into(verify.rtol), "Relative tolerance: 1e-3, or 1e-2 with float16");
  add("--atol", "X", Into(verify.atol), "Absolute tolerance: 1e-5");

  heading = "Reports";
  add("--report", "FILE", Into(request.reports), "Write a report: FILE.html, FILE.md, or else JSON");
  add("-q,--quiet", "", Into(request.quiet), "Print no table and no progress");

  heading = "Instead of simplifying";
  add("--check-rules", "FILE", Into(stated.rules_to_check),
      "Look for a counter-example to each rule of a file");
  add("--list-passes", "", Into(stated.list_passes), "List the names that --skip takes");
  add("--list-targets", "", Into(stated.list_targets), "Show the built-in targets, with their reasons");
  add("-v,--version", "", Into(stated.version), "Print the version");
  add("-h,--help", "", Into(stated.help), "Print this help");

  stated.onnxsim.AddTo(flags);
  return flags;
}

Status SettleVerification(Stated& stated) {
  Request& request = stated.request;
  VerifyOptions& verify = request.verify_options;
  std::vector<std::string>& files = request.files;
  stated.options.CopyTo(request.options);
  if (!request.options.check && files.size() == 3 &&
      files[2].find_first_not_of("0123456789") == std::string::npos) {
    const Result<int64_t> runs = ParseInteger(files[2], 0, INT_MAX);
    if (!runs.ok()) return Misuse("check_n: " + runs.error().message);
    verify.runs = static_cast<int>(*runs);
    files.pop_back();
  }
  request.verify |= verify.runs > 0 || !verify.inputs.empty() || !verify.shapes.empty();
  if (!request.verify && (verify.rtol || verify.atol)) return Misuse("--rtol and --atol need --verify");
  if (!verify.inputs.empty() && !verify.shapes.empty()) {
    return Misuse("--verify-inputs and --verify-shape exclude each other");
  }
  // A check takes the flags that made the model, and has no original to compare it with.
  request.verify &= !request.options.check;
  request.options.trace = request.verify;
  return std::monostate();
}

Status SettleOptions(Stated& stated) {
  Options& options = stated.request.options;
  stated.options.CopyTo(options);
  // A target may hold these for the runs that need them, but a flag that does nothing is a mistake.
  const bool has_layout = options.align != 1 || options.padding != 0;
  if (Status settled = stated.onnxsim.Settle(); !settled.ok()) return settled;
  if (Status settled = stated.options.Settle(); !settled.ok()) return settled;
  stated.options.CopyTo(options);
  if (has_layout && !options.memory) return Misuse("--align and --padding need --memory");
  return std::monostate();
}

Status SettleAction(Stated& stated) {
  Request& request = stated.request;
  if (stated.list_passes) {
    request.action = Request::Action::kListPasses;
  } else if (!stated.rules_to_check.empty()) {
    request.action = Request::Action::kCheckRules;
    // As in `--check-rules *.rules`.
    for (const auto* files : {&stated.rules_to_check, &request.files}) {
      request.options.rules.insert(request.options.rules.end(), files->begin(), files->end());
    }
    if (!request.reports.empty()) return Misuse("--check-rules writes no report");
  } else if (request.options.inspect) {
    request.action = Request::Action::kInspect;
    if (request.options.check || request.verify)
      return Misuse("--inspect goes with neither --check nor --verify");
    if (request.files.empty() || request.files.size() > 2)
      return Misuse("--inspect takes one model, or two to compare");
  } else if (request.options.check) {
    request.action = Request::Action::kCheck;
    if (request.files.empty()) return Misuse("--check needs at least one model");
  } else if (request.files.empty() || request.files.size() > 2) {
    return Misuse("expected a model and its output, as in: onnxfold [flags] IN OUT");
  }
  return std::monostate();
}

Status SettleReports(Stated& stated) {
  Request& request = stated.request;
  const bool simplifies = request.action == Request::Action::kSimplify;
  for (const std::string& path : request.reports) {
    const ReportForm form = FormOfReport(path);
    if (form == ReportForm::kHtml && !simplifies) {
      return Misuse(
          "an HTML report shows what a run does to one model, as in: onnxfold --report FILE.html IN");
    }
    request.options.record_edits |= simplifies && form != ReportForm::kMarkdown;
  }
  return std::monostate();
}

Status SettleStreams(Stated& stated) {
  Request& request = stated.request;
  const bool pipes_model = request.action == Request::Action::kSimplify && request.files.size() == 2 &&
                           request.files[1] == kStandardStream;
  const int64_t writers = std::ranges::count(request.reports, kStandardStream) + (pipes_model ? 1 : 0);
  if (writers > 1) return Misuse("only one of OUT and the reports can go to standard output");
  if (std::ranges::count(request.files, kStandardStream) - (pipes_model ? 1 : 0) > 1) {
    return Misuse("standard input holds only one model");
  }
  if (pipes_model && (request.options.external_data || request.options.reuse_external_data)) {
    return Misuse("external data needs a file as OUT");
  }
  request.pipes_output = writers > 0;
  return std::monostate();
}

}  // namespace

ReportForm FormOfReport(const std::string& path) {
  if (absl::EndsWithIgnoreCase(path, ".md")) return ReportForm::kMarkdown;
  const bool is_html = absl::EndsWithIgnoreCase(path, ".html") || absl::EndsWithIgnoreCase(path, ".htm");
  return is_html ? ReportForm::kHtml : ReportForm::kJson;
}

Result<Request> ParseArguments(const std::vector<std::string>& arguments) {
  Stated stated;
  Request& request = stated.request;
  const std::vector<Flag> flags = FlagsInto(stated);
  Result<std::vector<std::string>> files = ReadFlags(flags, SpellOutOnnxsimLists(arguments));
  if (!files.ok()) return Misuse(files.error().message);
  request.files = *std::move(files);
  request.text = stated.help           ? HelpText(flags)
                 : stated.version      ? "onnxfold " + std::string(Version()) + "\n"
                 : stated.list_targets ? ListTargets()
                                       : stated.onnxsim.Listing();
  if (!request.text.empty()) {
    request.action = Request::Action::kPrint;
    return std::move(request);
  }
  for (const auto settle : {SettleVerification, SettleOptions, SettleAction, SettleReports, SettleStreams}) {
    if (const Status settled = settle(stated); !settled.ok()) return settled.error();
  }
  return std::move(request);
}

}  // namespace onnxfold::cli
