#include "plugin/cli/arguments.h"

#include <algorithm>
#include <charconv>
#include <climits>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "plugin/cli/flags.h"
#include "plugin/cli/onnxsim.h"
#include "plugin/options/option_set.h"

namespace onnxfold::cli {
namespace {

constexpr char kHelpHeader[] =
    R"(Folds the constants and the shape arithmetic of an ONNX model. Dynamic dims stay dynamic.

Usage: onnxfold [flags] IN OUT
       onnxfold [flags] --check MODEL...
)";

constexpr char kHelpFooter[] = R"(
Examples:
  onnxfold model.onnx out.onnx
  onnxfold --verify --report report.md model.onnx model.onnx
  onnxfold --input-shape images:1,3,640,640 yolo.onnx out.onnx
  onnxfold --dim batch=1 --dim seq=1..4096 --explain llama.onnx out.onnx
  onnxfold --assume "height % 32 == 0" unet.onnx out.onnx
  onnxfold --check models/*.onnx

Exit status (OUT changes only with 0):
  0  done
  1  --verify, --check or --strict found a fault
  2  bad input or usage, or a file could not be written
  3  --verify could compare nothing
)";

Error Misuse(const std::string& message) { return {Error::Kind::kBadInput, message + " (see --help)"}; }

using Take = decltype(Flag::take);

Take Into(bool& target) {
  return [&target](const std::string& value) -> Status {
    target = value == "true";
    return std::monostate();
  };
}

Take Into(std::vector<std::string>& target) {
  return [&target](const std::string& value) -> Status {
    target.push_back(value);
    return std::monostate();
  };
}

Take Into(std::optional<double>& tolerance) {
  return [&tolerance](const std::string& text) -> Status {
    double& number = tolerance.emplace();
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    if (error == std::errc() && stop == end && std::isfinite(number) && number >= 0) return std::monostate();
    return Error{Error::Kind::kBadInput, "'" + text + "' is not a number from 0 up"};
  };
}

Take Into(OptionSet& options, const OptionField& field) {
  return [&options, &field](const std::string& text) { return options.SetFromFlag(field, text); };
}

// All that the flags say, before they are weighed against one another.
struct Stated {
  Request request;
  OptionSet options;
  OnnxsimOptions onnxsim;
  bool mutable_initializer = false;
  bool ignored = false;
  bool check = false;
  bool list_passes = false;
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
  add("--rtol,--check-rtol", "X", Into(verify.rtol), "Relative tolerance: 1e-3, or 1e-2 with float16");
  add("--atol,--check-atol", "X", Into(verify.atol), "Absolute tolerance: 1e-5");

  heading = "Reports";
  add("--report", "FILE", Into(request.reports), "Write a report: Markdown if FILE ends in .md, else JSON");
  add("-q,--quiet", "", Into(request.quiet), "Print no table and no progress");

  heading = "Instead of simplifying";
  add("--check", "", Into(stated.check), "Write nothing, and fail if a model can still be simplified");
  add("--list-passes", "", Into(stated.list_passes), "List the names that --skip takes");
  add("-v,--version", "", Into(stated.version), "Print the version");
  add("-h,--help", "", Into(stated.help), "Print this help");

  heading = "";
  add("--skip-fuse-bn", "", Into(stated.onnxsim.skip_fuse_bn));
  add("--skip-constant-folding", "", Into(stated.onnxsim.skip_constant_folding));
  add("--skip-shape-inference", "", Into(stated.onnxsim.skip_shape_inference));
  add("--skip-optimization,--skip-optimizer", "NAME", Into(stated.onnxsim.skipped_optimizers));
  add("--no-large-tensor", "SIZE", Into(stated.options, *FindOptionField("max_growth")));
  // Each of these asks for what happens anyway.
  add("--mutable-initializer", "", Into(stated.mutable_initializer));
  add("--dynamic-input-shape,--include-subgraph,--enable-fuse-bn", "", Into(stated.ignored));
  return flags;
}

// onnxsim lets some flags take any number of values. That is unambiguous once IN and OUT have come
// first, and there each value gets a flag of its own.
std::vector<std::string> SpellOutOnnxsimLists(const std::vector<std::string>& arguments) {
  const std::set<std::string_view> lists = {
      "--input-shape",       "--overwrite-input-shape", "--test-input-shape", "--unused-output",
      "--skip-optimization", "--skip-optimizer",        "--no-large-tensor"};
  const auto is_value = [&](size_t i) { return i < arguments.size() && !arguments[i].starts_with('-'); };
  const bool files_first = is_value(0) && is_value(1);
  std::vector<std::string> result;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    if (files_first && lists.contains(argument) && is_value(i + 1)) {
      while (is_value(i + 1)) result.insert(result.end(), {argument, arguments[++i]});
    } else if (argument == "--skip-optimization") {
      result.insert(result.end(), {argument, kAllOptimizers});
    } else if (argument == "--no-large-tensor") {
      result.insert(result.end(), {argument, "1KB"});
    } else {
      result.push_back(argument);
    }
  }
  return result;
}

Status SettleVerification(Stated& stated) {
  Request& request = stated.request;
  VerifyOptions& verify = request.verify_options;
  std::vector<std::string>& files = request.files;
  if (!stated.check && files.size() == 3 && files[2].find_first_not_of("0123456789") == std::string::npos) {
    const Result<int64_t> runs = ParseInteger(files[2], 0, INT_MAX);
    if (!runs.ok()) return Misuse("check_n: " + runs.error().message);
    verify.runs = static_cast<int>(*runs);
    files.pop_back();
  }
  request.verify |= verify.runs > 0 || !verify.inputs.empty() || !verify.shapes.empty();
  request.options.trace = request.verify;
  if (!request.verify && (verify.rtol || verify.atol)) return Misuse("--rtol and --atol need --verify");
  if (!verify.inputs.empty() && !verify.shapes.empty()) {
    return Misuse("--verify-inputs and --verify-shape exclude each other");
  }
  return std::monostate();
}

Status SettleOptions(Stated& stated) {
  Options& options = stated.request.options;
  stated.options.CopyTo(options);
  // A target may hold these for the runs that need them, but a flag that does nothing is a mistake.
  const bool has_layout = options.align != 1 || options.padding != 0;
  if (stated.mutable_initializer) {
    if (options.freeze_initializers) {
      return Misuse("--mutable-initializer and --freeze-initializers exclude each other");
    }
    stated.options.Set(*FindOptionField("freeze_initializers"), false);
  }
  const Result<std::vector<std::string>> skipped = StepsToSkip(stated.onnxsim);
  if (!skipped.ok()) return skipped.error();
  for (const std::string& step : *skipped) stated.options.Set(*FindOptionField("skip"), step);
  if (Status settled = stated.options.Settle(); !settled.ok()) return settled;
  stated.options.CopyTo(options);
  if (has_layout && !options.memory) return Misuse("--align and --padding need --memory");
  return std::monostate();
}

Status SettleAction(Stated& stated) {
  Request& request = stated.request;
  if (stated.list_passes) {
    request.action = Request::Action::kListPasses;
  } else if (stated.check) {
    request.action = Request::Action::kCheck;
    if (request.files.empty()) return Misuse("--check needs at least one model");
    if (request.verify) return Misuse("--check writes no result, so there is none to verify");
  } else if (request.files.size() != 2) {
    return Misuse("expected two files, as in: onnxfold [flags] IN OUT");
  }
  return std::monostate();
}

}  // namespace

Result<Request> ParseArguments(const std::vector<std::string>& arguments) {
  Stated stated;
  Request& request = stated.request;
  const std::vector<Flag> flags = FlagsInto(stated);
  Result<std::vector<std::string>> files = ReadFlags(flags, SpellOutOnnxsimLists(arguments));
  if (!files.ok()) return Misuse(files.error().message);
  request.files = *std::move(files);
  if (stated.help || stated.version) {
    request.action = Request::Action::kPrint;
    request.text = stated.help ? kHelpHeader + DescribeFlags(flags) + kHelpFooter
                               : "onnxfold " + std::string(Version()) + "\n";
    return std::move(request);
  }
  for (const auto settle : {SettleVerification, SettleOptions, SettleAction}) {
    if (const Status settled = settle(stated); !settled.ok()) return settled.error();
  }
  return std::move(request);
}

}  // namespace onnxfold::cli
