#include "plugin/api/setup.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "ir/status_macros.h"
#include "ir/text.h"
#include "passes/patterns/rule_files.h"
#include "plugin/api/boundary.h"
#include "plugin/dialects/dialects.h"
#include "plugin/options/option_set.h"

namespace onnxfold {
namespace {

Settings SettingsFor(const Options& options) {
  Settings settings;
  OptionSet(options).CopyTo(settings);
  if (settings.threads == 0)
    settings.threads = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  settings.fold.max_growth = settings.max_growth;
  settings.fold.exact = settings.exact;
  settings.fold.fold_dequantize = settings.fold_dequantize;
  settings.fold.fold_quantize = settings.fold_quantize;
  settings.fold.threads = settings.threads;
  settings.progress = options.progress;
  settings.trace = options.trace;
  settings.verify_ir = std::getenv("ONNXFOLD_VERIFY_IR") != nullptr;
  return settings;
}

// The named passes take one another's places, so the required ones stay where they have to be.
absl::Status ChoosePasses(const std::vector<std::string>& names, std::vector<Pass>& passes) {
  std::vector<Pass> chosen;
  for (const std::string& name : names) {
    const auto pass = std::ranges::find(passes, name, &Pass::name);
    if (pass == passes.end()) {
      std::string valid;
      for (const Pass& other : passes) valid += Cat(valid.empty() ? "" : ", ", other.name);
      return absl::InvalidArgumentError(Cat("no pass is named '", name, "'; the passes are ", valid));
    }
    if (std::ranges::count(names, name) > 1) {
      return absl::InvalidArgumentError(Cat("the pass '", name, "' is named twice"));
    }
    if (!pass->required) chosen.push_back(*pass);
  }
  std::erase_if(
      passes, [&](const Pass& pass) { return !pass.required && std::ranges::count(names, pass.name) == 0; });
  for (Pass& place : passes) {
    if (place.required) continue;
    const auto next = std::ranges::find(chosen, place.stage, &Pass::stage);
    place = *next;
    chosen.erase(next);
  }
  return absl::OkStatus();
}

absl::Status ReadRules(const Options& options, RuleSet& rules) {
  for (const std::filesystem::path& path : options.rules) RETURN_IF_ERROR(rules.AddFile(path));
  for (size_t i = 0; i < options.rule_texts.size(); ++i) {
    RETURN_IF_ERROR(rules.AddText(options.rule_texts[i], Cat("rule text ", i + 1)));
  }
  return rules.AddFunctions(options.rule_functions, "rule functions");
}

std::vector<std::string_view> FlagsForPlugins(const Options& options) {
  std::vector<std::string_view> flags;
  if (options.exact) flags.emplace_back("exact");
  if (options.lower_dialects) flags.emplace_back("lower-dialects");
  return flags;
}

}  // namespace

RunSetup::RunSetup(Options settled)
    : options(std::move(settled)),
      settings(SettingsFor(options)),
      plugins(pipeline, FlagsForPlugins(options)) {}

absl::Status RunSetup::Install() {
  std::vector<const OnnxfoldPlugin*> all = options.linked_plugins;
  for (const OnnxfoldPlugin* plugin : all) RETURN_IF_ERROR(PluginSet::Check(plugin));
  for (const std::filesystem::path& path : options.plugins) {
    ASSIGN_OR_RETURN(const OnnxfoldPlugin* plugin, plugins.Load(path));
    all.push_back(plugin);
  }
  // A plugin of the same name takes the place of the one that is built in.
  const OnnxfoldPlugin* built_in = dialects::Descriptor();
  const auto name_of = [](const OnnxfoldPlugin* plugin) { return std::string_view(plugin->name); };
  if (std::ranges::count(all, name_of(built_in), name_of) == 0) all.insert(all.begin(), built_in);

  for (const OnnxfoldPlugin* plugin : all) {
    plugin_names.emplace_back(plugin->name);
    std::erase(settings.skip, plugin->name);
    if (std::ranges::count(options.skip, name_of(plugin)) == 0)
      RETURN_IF_ERROR(plugins.Install(*plugin, plugin == built_in));
  }
  patterns::AddUserRules(pipeline, rules.forms());
  return options.passes ? ChoosePasses(*options.passes, pipeline.passes) : absl::OkStatus();
}

Result<std::unique_ptr<RunSetup>> RunSetup::For(Options options) {
  OptionSet stated(options);
  if (const Status settled = stated.Settle(); !settled.ok()) return settled.error();
  stated.CopyTo(options);
  auto setup = std::make_unique<RunSetup>(std::move(options));
  if (const absl::Status read = ReadRules(setup->options, setup->rules); !read.ok()) return FileError(read);
  if (const absl::Status installed = setup->Install(); !installed.ok()) return RunError(installed);
  return setup;
}

}  // namespace onnxfold
