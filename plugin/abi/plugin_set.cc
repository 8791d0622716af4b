#include "plugin/abi/plugin_set.h"

#include <algorithm>

#include "plugin/abi/plugin_call.h"

namespace onnxfold {
namespace {

constexpr const char* kEntryPoint = "onnxfold_plugin";

// A longer struct comes from a newer header, whose additions this host does without.
template <typename Definition>
absl::Status CheckStructSize(const Definition* definition) {
  if (definition != nullptr && definition->struct_size >= sizeof(Definition)) return Done();
  return PluginError("a definition is null, or its struct_size is less than ", sizeof(Definition));
}

std::string_view CanonicalDomain(const char* domain) {
  return FromAbi(domain) == "ai.onnx" ? "" : FromAbi(domain);
}

uint32_t TraitsOfFlags(uint32_t flags) {
  uint32_t traits = kSymbolic;
  if ((flags & ONNXFOLD_ROUNDS) != 0) traits |= kRounds;
  if ((flags & ONNXFOLD_RANDOM) != 0) traits = (traits & ~kSymbolic) | kRandom;
  if ((flags & ONNXFOLD_VIEW) != 0) traits |= kView;
  if ((flags & ONNXFOLD_ANY_INPUT) != 0) traits |= kAnyInput;
  return traits;
}

Outcome HostAddOp(PluginCall& call, const OnnxfoldOp* op) {
  RETURN_IF_ERROR(CheckStructSize(op));
  return call.plugins.AddOp(*op);
}

Outcome HostAddRule(PluginCall& call, const OnnxfoldRule* rule) {
  RETURN_IF_ERROR(CheckStructSize(rule));
  return call.plugins.AddRule(*rule);
}

Outcome HostAddPass(PluginCall& call, const OnnxfoldPass* pass) {
  RETURN_IF_ERROR(CheckStructSize(pass));
  return call.plugins.AddPass(*pass);
}

absl::StatusOr<int32_t> HostHasFlag(PluginCall& call, const char* name) {
  return call.plugins.HasFlag(FromAbi(name)) ? 1 : 0;
}

}  // namespace

void FillSetupFunctions(OnnxfoldHost& host) {
  constexpr auto kInSetup = PluginCall::Role::kSetup;
  host.add_op = HostFunction<HostAddOp, kInSetup>::Run;
  host.add_rule = HostFunction<HostAddRule, kInSetup>::Run;
  host.add_pass = HostFunction<HostAddPass, kInSetup>::Run;
  host.has_flag = HostFunction<HostHasFlag, PluginCall::Role::kAny>::Run;
}

absl::StatusOr<const OnnxfoldPlugin*> PluginSet::Load(const std::filesystem::path& path) {
  const auto failure = [&](std::string_view cause) {
    return PluginError("cannot load the plugin ", path.string(), ": ", cause);
  };
  const absl::StatusOr<SharedLibrary> library = SharedLibrary::Load(path);
  if (!library.ok()) return failure(Cat(library.status().message()));
  libraries_.push_back(*library);
  const auto entry = reinterpret_cast<decltype(&onnxfold_plugin)>(library->Find(kEntryPoint));
  if (entry == nullptr) return failure(Cat("it has no entry point ", kEntryPoint));
  const OnnxfoldPlugin* plugin = entry(&HostTable());
  if (const absl::Status status = Check(plugin); !status.ok()) return failure(Cat(status.message()));
  return plugin;
}

absl::Status PluginSet::Check(const OnnxfoldPlugin* plugin) {
  if (plugin == nullptr) return PluginError("the plugin gave no descriptor");
  if (plugin->abi_version != ONNXFOLD_ABI_VERSION) {
    return PluginError("the plugin is built for ABI version ", plugin->abi_version,
                       ", and this onnxfold has version ", ONNXFOLD_ABI_VERSION);
  }
  RETURN_IF_ERROR(CheckStructSize(plugin));
  if (FromAbi(plugin->name).empty() || plugin->setup == nullptr) {
    return PluginError("the plugin lacks its name or its setup");
  }
  return Done();
}

absl::Status PluginSet::Install(const OnnxfoldPlugin& plugin, bool is_built_in) {
  is_built_in_ = is_built_in;
  const std::string_view name = texts_.Save(plugin.name);
  if (std::ranges::count(names_, name) > 0) return PluginError("two plugins are named '", name, "'");
  names_.push_back(name);
  rules_of_others_ = pipeline_.rules.size();
  return PluginCall(*this, PluginCall::Role::kSetup)
      .Invoke(plugin.setup, nullptr, plugin.data, Cat("plugin '", name, "'"));
}

std::string_view PluginSet::Label(std::string_view kind, std::string_view name) {
  return texts_.Save(Cat("plugin '", names_.back(), "', ", kind, " '", name, "'"));
}

absl::Status PluginSet::AddOp(const OnnxfoldOp& op) {
  const std::string_view name = texts_.Save(FromAbi(op.name));
  const OpSpec spec = {
      .required_inputs = std::max(op.required_inputs, (op.flags & ONNXFOLD_VIEW) != 0 ? 1 : 0),
      .traits = TraitsOfFlags(op.flags) | kFromPlugin,
      .domain = texts_.Save(CanonicalDomain(op.domain)),
      .since = op.since,
      .until = op.until == 0 ? kInt64Max : op.until};
  if (name.empty() || op.define == nullptr || spec.since > spec.until) {
    return PluginError("the op '", name, "' lacks its name, its definition or its versions");
  }
  const auto kernel = [this, define = op.define, data = op.data, who = Label("op", name)](OpContext& c) {
    PluginCall call(*this, PluginCall::Role::kOp);
    call.op = &c;
    return call.Invoke(define, call.ExposeOp(), data, who);
  };
  const bool is_free =
      is_built_in_ ||
      claimed_ops_.Add(name, {}, {.domain = spec.domain, .since = spec.since, .until = spec.until});
  if (!is_free || !pipeline_.ops.Add(name, kernel, spec)) {
    return PluginError("the op '", name, "' of the domain '", spec.domain, "' is already registered");
  }
  return Done();
}

absl::Status PluginSet::CheckStepName(std::string_view name, size_t rules_to_check) const {
  if (name.empty()) return PluginError("a rule or a pass has no name");
  if (std::ranges::count(std::span(pipeline_.rules).first(rules_to_check), name, &Rule::name) > 0 ||
      std::ranges::count(pipeline_.passes, name, &Pass::name) > 0) {
    return PluginError("a rule or a pass named '", name, "' is already registered");
  }
  return Done();
}

absl::Status PluginSet::AddRule(const OnnxfoldRule& rule) {
  const std::string_view name = texts_.Save(FromAbi(rule.name));
  const Root root(texts_.Save(CanonicalDomain(rule.root_domain)), texts_.Save(FromAbi(rule.root_op)));
  RETURN_IF_ERROR(CheckStepName(name, rules_of_others_));
  if (root.name.empty() || rule.apply == nullptr) {
    return PluginError("the rule '", name, "' lacks its root op or its callback");
  }
  for (const Rule& other : std::span(pipeline_.rules).subspan(rules_of_others_)) {
    if (other.name == name && other.roots[0].domain == root.domain && other.roots[0].name == root.name) {
      return PluginError("the rule '", name, "' is already registered for ", root.name);
    }
  }
  const Numerics numerics = (rule.flags & ONNXFOLD_ROUNDS) != 0 ? Numerics::kRounds : Numerics::kExact;
  const auto apply = [this, numerics, callback = rule.apply, data = rule.data, who = Label("rule", name)](
                         Rewriter& rewriter, Node& node) {
    PluginCall call(*this, PluginCall::Role::kEdit);
    call.rewriter = &rewriter;
    call.numerics = numerics;
    const OnnxfoldNode* view = call.Expose(&node);
    if (view == nullptr) return false;
    const Outcome outcome = call.Invoke(callback, view, data, who);
    if (!outcome.ok()) {
      const std::string_view label =
          node.name.empty() && node.output() != nullptr ? node.output()->name : node.name;
      rewriter.Fail({outcome.code(), Cat(node.op->name, " node '", label, "': ", outcome.message())});
    }
    // Each replacement has been committed by itself.
    return false;
  };
  pipeline_.rules.push_back({.name = name,
                             .summary = texts_.Save(FromAbi(rule.summary)),
                             .roots = {root},
                             .apply = apply,
                             .numerics = numerics,
                             .late = (rule.flags & ONNXFOLD_LATE) != 0,
                             .takes_unchecked = true});
  return Done();
}

absl::Status PluginSet::AddPass(const OnnxfoldPass& pass) {
  static_assert(static_cast<int>(Stage::kPrepare) == ONNXFOLD_STAGE_PREPARE &&
                static_cast<int>(Stage::kSimplify) == ONNXFOLD_STAGE_SIMPLIFY &&
                static_cast<int>(Stage::kFinish) == ONNXFOLD_STAGE_FINISH);
  const std::string_view name = texts_.Save(FromAbi(pass.name));
  RETURN_IF_ERROR(CheckStepName(name, pipeline_.rules.size()));
  if (pass.run == nullptr || pass.stage < ONNXFOLD_STAGE_PREPARE || pass.stage > ONNXFOLD_STAGE_FINISH) {
    return PluginError("the pass '", name, "' lacks its stage or its callback");
  }
  const auto run = [this, callback = pass.run, data = pass.data,
                    who = Label("pass", name)](Rewriter& rewriter) {
    PluginCall call(*this, PluginCall::Role::kEdit);
    call.rewriter = &rewriter;
    return call.Invoke(callback, nullptr, data, who);
  };
  pipeline_.passes.push_back({name, texts_.Save(FromAbi(pass.summary)), static_cast<Stage>(pass.stage), run});
  return Done();
}

bool PluginSet::HasFlag(std::string_view name) const { return std::ranges::count(flags_, name) > 0; }

}  // namespace onnxfold
