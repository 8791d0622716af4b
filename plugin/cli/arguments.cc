#include "plugin/cli/arguments.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "plugin/cli/onnxsim.h"
#include "plugin/cli/units.h"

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

// Declares flags under one heading of the help.
class FlagGroup {
 public:
  FlagGroup(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  void Switch(const char* names, bool& target, const char* help) {
    app_.add_flag(names, target, help)->group(heading_);
  }

  // `take` sees each occurrence, in order.
  void Value(const char* names, const char* placeholder, const std::function<void(const std::string&)>& take,
             const char* help) {
    const auto take_all = [take](const CLI::results_t& values) {
      std::for_each(values.begin(), values.end(), take);
      return true;
    };
    app_.add_option(names, take_all, help)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->option_text(placeholder)
        ->group(heading_);
  }

  void List(const char* names, const char* placeholder, std::vector<std::string>& target, const char* help) {
    Value(
        names, placeholder, [&target](const std::string& value) { target.push_back(value); }, help);
  }

  void CommaList(const char* names, const char* placeholder, std::vector<std::string>& target,
                 const char* help) {
    const auto split = [&target](const std::string& value) {
      for (std::string& item : CLI::detail::split(value, ',')) target.push_back(std::move(item));
    };
    Value(names, placeholder, split, help);
  }

  template <typename Number, typename Target>
  void AtLeast(const char* names, Number least, Target& target, const char* help) {
    const auto parse = [names, least, &target](const std::string& value) {
      target = ParseNumber(names, value, least);
    };
    Value(names, std::is_integral_v<Number> ? "N" : "X", parse, help);
  }

  void Size(const char* names, int64_t& target, const char* help) {
    const auto parse = [names, &target](const std::string& value) {
      const Result<int64_t> size = ParseSize(value);
      if (!size.ok()) throw CLI::ValidationError(names, size.error().message);
      target = *size;
    };
    Value(names, "SIZE", parse, help);
  }

  template <typename Number>
  static Number ParseNumber(const char* flag, const std::string& text, Number least) {
    Number number{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    if (error != std::errc() || stop != end || !std::isfinite(number) || number < least) {
      throw CLI::ValidationError(
          flag, "'" + text + "' is not a number from " + std::to_string(static_cast<int>(least)) + " up");
    }
    return number;
  }

 private:
  CLI::App& app_;
  std::string heading_;
};

void DeclareRewriteFlags(CLI::App& app, Options& options) {
  FlagGroup known(app, "What you know of the inputs");
  known.List("--input-shape,--overwrite-input-shape", "NAME:DIMS", options.input_shapes,
             "Fix an input's shape, as in images:1,3,224,224");
  known.List("--dim", "NAME=SIZE", options.dims,
             "Pin a named dim, or bound it: batch=1, seq=1..4096, seq=1..");
  known.List("--assume", "CONDITION", options.assumptions, "State a fact about dims: \"height % 32 == 0\"");
  known.Switch("--distinct-dims", options.distinct_dims, "Do not trust that dims of one name are equal");

  FlagGroup rewrites(app, "Rewrites");
  rewrites.Switch("--exact", options.exact, "Allow no rewrite that may change a float's last bits");
  rewrites.Size("--max-growth", options.max_growth,
                "Bytes that one fold may add: 1MiB by default, or unlimited");
  rewrites.CommaList("--skip", "NAME,...", options.skip, "Leave out passes or rules; see --list-passes");
  rewrites.Switch("--fold-dequantize", options.fold_dequantize, "Fold DequantizeLinear on weights");
  rewrites.Switch("--inline-functions", options.inline_functions, "Inline every local function");
  rewrites.Switch("--no-reshape-zero", options.no_reshape_zero, "Write no 0 in a Reshape's target");
  rewrites.Switch("--lower-dialects", options.lower_dialects,
                  "Turn TensorFlow and Ascend ops into standard ones");
  rewrites.Value(
      "--plugin", "PATH", [&options](const std::string& path) { options.plugins.emplace_back(path); },
      "Load ops, rules and passes from a library");

  FlagGroup surgery(app, "Graph surgery");
  surgery.CommaList("--outputs", "NAME,...", options.outputs, "Keep only these outputs, or inner values");
  surgery.List("--unused-output", "NAME", options.unused_outputs, "Drop this output");
  surgery.List("--keep", "NAME", options.keep, "Protect a value or a node from every pass");
  surgery.CommaList("--keep-op", "TYPE,...", options.keep_ops, "Protect all nodes of an op type");
  surgery.Switch("--freeze-initializers", options.freeze_initializers,
                 "Treat initializers that are also inputs as constants");
  surgery.AtLeast("--opset,--target-opset", int64_t{1}, options.opset, "Convert to this opset first");

  FlagGroup files(app, "Writing");
  files.Switch("--external-data,--save-as-external-data", options.external_data,
               "Put the weights in OUT.data");
  files.Switch("--reuse-external-data", options.reuse_external_data,
               "Leave unchanged weights in the input's data files");
  files.AtLeast("--threads", 1, options.threads, "One for each core by default");
}

void DeclareCheckFlags(CLI::App& app, Request& request) {
  VerifyOptions& verify = request.verify_options;
  FlagGroup checks(app, "Checks");
  checks.Switch("--strict", request.options.strict, "Fail if a node is invalid");
  checks.Switch("--verify", request.verify, "Compare with the original in ONNX Runtime, at several sizes");
  checks.List("--verify-inputs", "FILE.npz", verify.inputs, "Verify on these inputs; each file is one run");
  checks.List("--verify-shape,--test-input-shape", "NAME:DIMS", verify.shapes,
              "Verify at this shape of an input");
  checks.AtLeast("--rtol,--check-rtol", 0.0, verify.rtol, "Relative tolerance: 1e-3, or 1e-2 with float16");
  checks.AtLeast("--atol,--check-atol", 0.0, verify.atol, "Absolute tolerance: 1e-5");

  FlagGroup reports(app, "Reports");
  reports.List("--report", "FILE", request.reports,
               "Write a report: Markdown if FILE ends in .md, else JSON");
  reports.Switch("--explain", request.options.explain,
                 "Say why shape nodes stayed, and what would remove them");
  reports.Switch("--memory", request.options.memory, "Show the memory for weights and activations");
  reports.AtLeast("--align", int64_t{1}, request.options.align, "For --memory: round each tensor up to this");
  reports.AtLeast("--padding", int64_t{0}, request.options.padding, "For --memory: add this to each tensor");
  reports.Switch("-q,--quiet", request.quiet, "Print no table and no progress");
}

void DeclareOnnxsimFlags(CLI::App& app, OnnxsimOptions& onnxsim, Options& options) {
  FlagGroup hidden(app, "");
  hidden.Switch("--skip-fuse-bn", onnxsim.skip_fuse_bn, "");
  hidden.Switch("--skip-constant-folding", onnxsim.skip_constant_folding, "");
  hidden.Switch("--skip-shape-inference", onnxsim.skip_shape_inference, "");
  hidden.List("--skip-optimization,--skip-optimizer", "", onnxsim.skipped_optimizers, "");
  hidden.Size("--no-large-tensor", options.max_growth, "");
  // Each of these asks for what happens anyway.
  for (const char* flag :
       {"--dynamic-input-shape", "--include-subgraph", "--enable-fuse-bn", "--mutable-initializer"}) {
    app.add_flag(flag)->group("");
  }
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

void SettleAction(Request& request, bool check, bool list_passes) {
  VerifyOptions& verify = request.verify_options;
  std::vector<std::string>& files = request.files;
  if (!check && files.size() == 3 && files[2].find_first_not_of("0123456789") == std::string::npos) {
    verify.runs = FlagGroup::ParseNumber("check_n", files[2], 0);
    files.pop_back();
  }
  request.verify |= verify.runs > 0 || !verify.inputs.empty() || !verify.shapes.empty();
  request.options.trace = request.verify;
  const auto require = [](bool condition, const char* message) {
    if (!condition) throw CLI::ValidationError(message);
  };
  require(request.verify || (!verify.rtol && !verify.atol), "--rtol and --atol need --verify");
  require(verify.inputs.empty() || verify.shapes.empty(),
          "--verify-inputs and --verify-shape exclude each other");
  require(request.options.memory || (request.options.align == 1 && request.options.padding == 0),
          "--align and --padding need --memory");
  if (list_passes) {
    request.action = Request::Action::kListPasses;
  } else if (check) {
    request.action = Request::Action::kCheck;
    require(!files.empty(), "--check needs at least one model");
    require(!request.verify, "--check writes no result, so there is none to verify");
  } else {
    require(files.size() == 2, "expected two files, as in: onnxfold [flags] IN OUT");
  }
}

std::string HelpText(const CLI::App& app) {
  CLI::Formatter formatter;
  formatter.column_width(32);
  const std::string flags = formatter.make_groups(&app, CLI::AppFormatMode::Normal);
  return kHelpHeader + CLI::detail::find_and_replace(flags, "\n\n\n", "\n\n") + kHelpFooter;
}

}  // namespace

Result<Request> ParseArguments(const std::vector<std::string>& arguments) {
  Request request;
  OnnxsimOptions onnxsim;
  bool check = false;
  bool list_passes = false;
  bool help = false;
  bool version = false;
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  app.add_option("files", request.files)->group("");
  DeclareRewriteFlags(app, request.options);
  DeclareCheckFlags(app, request);
  DeclareOnnxsimFlags(app, onnxsim, request.options);
  FlagGroup actions(app, "Instead of simplifying");
  actions.Switch("--check", check, "Write nothing, and fail if a model can still be simplified");
  actions.Switch("--list-passes", list_passes, "List the names that --skip takes");
  actions.Switch("-v,--version", version, "Print the version");
  actions.Switch("-h,--help", help, "Print this help");

  try {
    std::vector<std::string> reversed = SpellOutOnnxsimLists(arguments);
    std::reverse(reversed.begin(), reversed.end());
    app.parse(std::move(reversed));
    for (const std::string& extra : app.remaining()) {
      if (extra != "--") throw CLI::ValidationError("onnxfold has no flag " + extra);
    }
    if (help || version) {
      request.action = Request::Action::kPrint;
      request.text = help ? HelpText(app) : "onnxfold " + std::string(Version()) + "\n";
      return request;
    }
    if (request.options.freeze_initializers && app.count("--mutable-initializer") > 0) {
      throw CLI::ValidationError("--mutable-initializer and --freeze-initializers exclude each other");
    }
    SettleAction(request, check, list_passes);
  } catch (const CLI::Error& error) {
    return Error{Error::Kind::kBadInput, std::string(error.what()) + " (see --help)"};
  }
  const Result<std::vector<std::string>> skipped = StepsToSkip(onnxsim);
  if (!skipped.ok()) return skipped.error();
  request.options.skip.insert(request.options.skip.end(), skipped->begin(), skipped->end());
  return request;
}

}  // namespace onnxfold::cli
