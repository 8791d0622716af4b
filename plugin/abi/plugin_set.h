// The plugins of one run: loads them, and adds what they register to the pipeline.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "onnxfold/plugin.h"
#include "passes/pipeline/pipeline.h"
#include "platform/shared_library.h"

namespace onnxfold {

// It must outlive the pipeline's use. Every error has the code kAborted.
class PluginSet {
 public:
  // `flags` are the names for which `has_flag` says yes.
  PluginSet(Pipeline& pipeline, std::vector<std::string_view> flags)
      : pipeline_(pipeline), flags_(std::move(flags)) {}

  // The descriptor has passed Check, and is good for as long as this set.
  absl::StatusOr<const OnnxfoldPlugin*> Load(const std::filesystem::path& path);
  static absl::Status Check(const OnnxfoldPlugin* plugin);
  // Later plugins may replace the ops of one that is built in.
  absl::Status Install(const OnnxfoldPlugin& plugin, bool is_built_in = false);

  // For the host's functions.
  absl::Status AddOp(const OnnxfoldOp& op);
  absl::Status AddRule(const OnnxfoldRule& rule);
  absl::Status AddPass(const OnnxfoldPass& pass);
  bool HasFlag(std::string_view name) const;
  bool IsNewWarning(std::string_view warning) { return warnings_.emplace(warning).second; }

 private:
  absl::Status CheckStepName(std::string_view name, size_t rules_to_check) const;
  std::string_view Label(std::string_view kind, std::string_view name);

  Pipeline& pipeline_;
  std::vector<std::string_view> flags_;
  Arena texts_;
  std::vector<SharedLibrary> libraries_;
  std::vector<std::string_view> names_;  // The last is being set up.
  size_t rules_of_others_ = 0;
  Registry claimed_ops_;  // Those that no plugin may replace.
  bool is_built_in_ = false;
  absl::flat_hash_set<std::string> warnings_;
};

}  // namespace onnxfold
