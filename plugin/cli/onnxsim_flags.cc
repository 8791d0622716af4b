#include "plugin/cli/onnxsim_flags.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "plugin/cli/streams.h"

namespace onnxfold::cli {
namespace {

struct LooseFlag {
  std::string_view name;
  bool takes_many = true;
  const char* bare_value = nullptr;  // What it means without a value.
};

constexpr LooseFlag kLooseFlags[] = {
    {"--enable-optimization"},
    {"--input-data-path"},
    {"--input-shape"},
    {"--overwrite-input-shape"},
    {"--providers"},
    {"--skip-optimization", true, kAllOptimizers},
    {"--skip-optimizer"},
    {"--test-input-shape"},
    {"--unused-output"},
    {"--no-large-tensor", false, "1KB"},
    {"--node-reduction-plot", false, "none"},
    {"--ort-profile", false, "none"},
    {"--profile", false, "none"},
};

// Each tunes onnxsim's own machinery. The second is the placeholder of its value.
constexpr std::pair<std::string_view, std::string_view> kIdleFlags[] = {
    {"--certify", ""},
    {"--cuda", ""},
    {"--enable-onnxruntime-optimization", ""},
    {"--graph-diff", ""},
    {"--merge-ort-profile", ""},
    {"--node-reduction-plot", "PATH"},
    {"--ort-profile", "PATH"},
    {"--profile", "PATH"},
    {"--providers", "NAME"},
    {"--skip-schema-import", ""},
};

bool IsFlag(const std::string& argument) { return argument.starts_with('-') && argument != kStandardStream; }

}  // namespace

void OnnxsimFlags::AddTo(std::vector<Flag>& flags) {
  const auto add = [&flags](std::string_view names, std::string_view placeholder, Take take) {
    flags.push_back({.names = names, .placeholder = placeholder, .take = std::move(take)});
  };
  add("--skip-fuse-bn", "", Into(steps_.skip_fuse_bn));
  add("--skip-constant-folding", "", Into(steps_.skip_constant_folding));
  add("--skip-shape-inference", "", Into(steps_.skip_shape_inference));
  add("--skip-optimization,--skip-optimizer", "NAME", Into(steps_.skipped_optimizers));
  add("--enable-optimization", "NAME", Into(steps_.extra_optimizers));
  add("--no-large-tensor", "SIZE", Into(options_, *FindOptionField("max_growth")));
  add("--mutable-initializer", "", Into(mutable_initializer_));
  add("--list-default-optimizers", "", Into(list_default_));
  add("--list-other-optimizers", "", Into(list_other_));

  VerifyOptions& verify = request_.verify_options;
  add("--check-rtol", "X", Into(rtol_));
  add("--check-atol", "X", Into(atol_));
  add("--input-data-path", "NAME:FILE", Into(verify.arrays));
  add("--custom-lib", "PATH", Into(verify.custom_libraries));
  add("--input-fill", "HOW", [&verify](const std::string& fill) {
    verify.fill = fill;
    return CheckInputFill(fill);
  });

  // Each of these asks for what happens anyway.
  add("--dynamic-input-shape,--include-subgraph,--enable-fuse-bn,--no-certify", "",
      [](const std::string&) -> Status { return std::monostate(); });
  for (const auto& flag : kIdleFlags) {
    add(flag.first, flag.second, [this, name = flag.first](const std::string&) -> Status {
      const std::string warning =
          std::string(name) + " is ignored: it tunes a part of onnxsim that onnxfold lacks";
      if (std::ranges::count(request_.warnings, warning) == 0) request_.warnings.push_back(warning);
      return std::monostate();
    });
  }
}

Status OnnxsimFlags::Settle() {
  VerifyOptions& verify = request_.verify_options;
  if (rtol_) verify.rtol = rtol_;
  if (atol_) verify.atol = atol_;
  if (!request_.verify && !verify.arrays.empty()) {
    request_.warnings.emplace_back("--input-data-path is not read without --verify or a number of runs");
  }
  if (mutable_initializer_) {
    Options stated;
    options_.CopyTo(stated);
    if (stated.freeze_initializers) {
      return Error{Error::Kind::kBadInput,
                   "--mutable-initializer and --freeze-initializers exclude each other"};
    }
    options_.Set(*FindOptionField("freeze_initializers"), false);
  }
  const Result<std::vector<std::string>> skipped = StepsToSkip(steps_, request_.warnings);
  if (!skipped.ok()) return skipped.error();
  for (const std::string& step : *skipped) options_.Set(*FindOptionField("skip"), step);
  return std::monostate();
}

std::string OnnxsimFlags::Listing() const {
  return (list_default_ ? DefaultOptimizerList() : "") + (list_other_ ? OtherOptimizerList() : "");
}

std::vector<std::string> SpellOutOnnxsimLists(const std::vector<std::string>& arguments) {
  // A second value could be a file, unless IN and OUT have come first, which is how onnxsim's users write it.
  const bool files_lead = arguments.size() > 2 && !IsFlag(arguments[0]) && !IsFlag(arguments[1]);
  std::vector<std::string> result;
  const LooseFlag* open = nullptr;
  bool flags_ended = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    flags_ended |= argument == "--";
    if (flags_ended || IsFlag(argument)) {
      const auto found = std::ranges::find(kLooseFlags, argument, &LooseFlag::name);
      open = flags_ended || found == std::end(kLooseFlags) ? nullptr : found;
    } else if (open != nullptr && open->takes_many && files_lead && !IsFlag(arguments[i - 1])) {
      result.emplace_back(open->name);
    }
    result.push_back(argument);
    const bool is_bare = IsFlag(argument) && (i + 1 == arguments.size() || IsFlag(arguments[i + 1]));
    if (is_bare && open != nullptr && open->bare_value != nullptr) result.emplace_back(open->bare_value);
  }
  return result;
}

}  // namespace onnxfold::cli
