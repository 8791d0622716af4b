#include <chrono>
#include <deque>
#include <utility>

#include "ir/status_macros.h"
#include "ir/text.h"
#include "onnxfold/onnxfold.h"
#include "passes/edit/match.h"
#include "passes/interface/jobs.h"
#include "passes/interface/open_dims.h"
#include "plugin/api/boundary.h"
#include "plugin/api/census.h"
#include "plugin/api/inspection.h"
#include "plugin/api/memory.h"
#include "plugin/api/ports.h"
#include "plugin/api/record/recording.h"
#include "plugin/api/setup.h"
#include "plugin/api/unfired_rules.h"
#include "proto/model_io.h"

namespace onnxfold {
namespace {

// Adds the time that it lives to a total.
class AddedTime {
 public:
  explicit AddedTime(double& seconds) : seconds_(seconds) {}
  AddedTime(const AddedTime&) = delete;
  AddedTime& operator=(const AddedTime&) = delete;
  ~AddedTime() {
    seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  double& seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

using NamedValues = std::deque<std::pair<std::string_view, const Value*>>;

// The main graph comes first, so its names win.
void ListValues(const Model& model, NamedValues& values) {
  const auto add = [&](std::span<Value* const> list) {
    for (const Value* value : list) {
      if (value != nullptr && !value->name.empty()) values.emplace_back(value->name, value);
    }
  };
  model.graph->ForEachGraph([&](Graph& graph) {
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      const Value* value = graph.output_values()[i];
      if (value->name != graph.outputs[i].name) values.emplace_back(graph.outputs[i].name, value);
    }
    add(graph.inputs);
    add(graph.initializers);
    for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) add(node->outputs());
  });
}

InferredType Describe(const Fact& known) {
  Fact fact = known;
  fact.ResolveAll();
  InferredType type{.text = ToString(fact)};
  if (fact.is_tensor()) type.element_type = static_cast<int32_t>(fact.dtype);
  if (!fact.has_shape()) return type;
  type.shape.emplace();
  for (const Expr dim : fact.dims) {
    type.shape->push_back({dim.is_constant() ? std::optional(dim.value()) : std::nullopt, ToString(dim)});
  }
  return type;
}

void CountDeclined(const DeclinedEdit& edit, std::vector<Report::Declined>& counts) {
  auto entry = std::ranges::find_if(counts, [&](const Report::Declined& known) {
    return known.rule == edit.rule && known.check == edit.check;
  });
  if (entry == counts.end()) {
    entry = counts.insert(entry, {Cat(edit.rule), Cat(edit.check), 0, Cat(NameOf(*edit.root)), edit.detail});
  }
  ++entry->count;
}

void CopyLog(const RunLog& log, Report& report) {
  for (const StepCount& pass : log.passes) report.passes.push_back({pass.name, pass.count, pass.seconds});
  for (const StepCount& rule : log.rules) report.rules.push_back({rule.name, rule.count, rule.seconds});
  for (const DeclinedEdit& edit : log.declined) CountDeclined(edit, report.declined);
  for (const Diagnostic& from : log.diagnostics) {
    Report::Diagnostic to{from.node, from.op, from.check, from.rule, {}, ToString(from)};
    for (const auto& [label, text] : from.operands) to.operands.push_back({label, text});
    report.diagnostics.push_back(std::move(to));
  }
  report.warnings.insert(report.warnings.end(), log.warnings.begin(), log.warnings.end());
  report.assumptions = log.assumptions;
  report.hints = log.hints;
  for (const Leftover& left : log.leftovers) {
    report.leftovers.push_back({left.reason, left.hint, left.op, left.nodes});
  }
  for (const auto& [value, rule] : log.touched) report.touched.push_back({Cat(value), Cat(rule)});
}

absl::Status StrictFailure(const std::vector<Diagnostic>& diagnostics) {
  const size_t others = diagnostics.size() - 1;
  return absl::FailedPreconditionError(
      Cat(diagnostics.front(), others == 0 ? "" : Cat(" (and ", others, " more invalid)")));
}

Error NothingStaged() { return {Error::Kind::kBadInput, "no model is staged"}; }

}  // namespace

class Simplified::State {
 public:
  using Loader = absl::FunctionRef<absl::StatusOr<std::unique_ptr<Model>>()>;

  static Result<Simplified> Run(Loader load, std::string_view file, const Options& options) {
    auto state = std::make_unique<State>();
    {
      const AddedTime timer(state->report.seconds);
      auto setup = RunSetup::For(options);
      if (!setup.ok()) return setup.error();
      state->setup = *std::move(setup);
      auto model = load();
      if (!model.ok()) return FileError(model.status(), file);
      state->model = *std::move(model);
      if (const absl::Status status = state->Simplify(state->setup->options, load, file); !status.ok()) {
        Error error = RunError(status, file);
        if (state->fails_strict_) error.kind = Error::Kind::kStrict;
        return error;
      }
    }
    return Simplified(std::move(state));
  }

  // In this order, since recipes in the model run the pipeline's kernels, and a staged file reads the model.
  std::unique_ptr<RunSetup> setup;
  std::unique_ptr<Model> model;
  std::unique_ptr<Schemas> schemas;
  std::unique_ptr<StagedModel> staged;
  SaveOptions saving;
  Report report;
  NamedValues original_values;
  absl::flat_hash_map<std::string_view, const Value*> values_by_name;  // Filled at the first question.

 private:
  absl::Status Simplify(const Options& options, Loader load, std::string_view file) {
    Census before(*model);
    before.size.file_bytes = BytesRead(*model);
    report.warnings = model->warnings;
    ListPorts(*model->graph, report);
    if (options.inspect) report.inspected.push_back(BeginInspection(*model, before, file));
    ListValues(*model, original_values);
    const std::optional<MemoryPlan> plan = options.memory ? std::optional(MemoryPlan(*model)) : std::nullopt;

    std::optional<Recording> recording;
    if (options.record_edits) recording.emplace(*model, setup->settings);

    schemas = MakeSchemas(*model);
    const auto reload = [&]() -> absl::StatusOr<LoadedModel> {
      LoadedModel loaded;
      ASSIGN_OR_RETURN(loaded.model, load());
      loaded.schemas = MakeSchemas(*loaded.model);
      return loaded;
    };
    ASSIGN_OR_RETURN(const JobLog jobs,
                     RunJobs(setup->pipeline, *model, setup->settings, schemas.get(), reload));
    const RunLog& log = jobs.run;
    fails_strict_ = options.strict && !log.diagnostics.empty();
    if (fails_strict_) return StrictFailure(log.diagnostics);
    CopyLog(log, report);
    CopyJobs(jobs);
    if (options.explain) report.unfired_rules = UnfiredRules(setup->rules.forms(), setup->settings, log);
    if (recording) recording->Finish(setup->pipeline, log, report);
    if (!options.explain) report.leftovers.clear();
    CompareCensuses(before, Census(*model), report);
    if (plan) RETURN_IF_ERROR(MeasureMemory(*plan, {options.align, options.padding}));

    saving.external_data =
        options.external_data || report.after.constant_bytes > options.external_data_threshold;
    saving.reuse_external_data = options.reuse_external_data;
    saving.threads = setup->settings.fold.threads;
    if (options.progress) saving.progress = std::bind_front(options.progress, "write");
    return absl::OkStatus();
  }

  void CopyJobs(const JobLog& jobs) {
    report.unmet = jobs.unmet;
    UpdatePorts(*model->graph, jobs, report);
    for (UnknownOp& op : FindUnknownOps(*model->graph, setup->pipeline.ops)) {
      report.unknown_ops.push_back({std::move(op.name), op.count, std::move(op.node), op.hidden});
    }
    if (report.inspected.empty()) return;
    FinishInspection(*model, report);
    report.inspected.back().requirements = jobs.requirements;
  }

  absl::Status MeasureMemory(const MemoryPlan& original, const Layout& layout) {
    Evaluator evaluator(*model, setup->pipeline.ops, schemas.get(), setup->settings.fold);
    original.CompleteFacts(evaluator);
    ASSIGN_OR_RETURN(report.memory_before, original.Measure(layout));
    ASSIGN_OR_RETURN(report.memory_after, MemoryPlan(*model).Measure(layout));
    return absl::OkStatus();
  }

  bool fails_strict_ = false;
};

Simplified::Simplified(std::unique_ptr<State> state) : state_(std::move(state)) {}
Simplified::Simplified(Simplified&&) noexcept = default;
Simplified& Simplified::operator=(Simplified&&) noexcept = default;
Simplified::~Simplified() = default;

Result<Simplified> Simplified::FromFile(const std::filesystem::path& input, const Options& options) {
  return WithoutExceptions(
      [&] { return State::Run([&] { return LoadModel(input); }, input.string(), options); });
}

Result<Simplified> Simplified::FromBytes(std::string_view model, const Options& options,
                                         const std::filesystem::path& data_folder) {
  return WithoutExceptions(
      [&] { return State::Run([&] { return LoadModelFromBytes(model, data_folder); }, {}, options); });
}

Report& Simplified::report() { return state_->report; }
const Report& Simplified::report() const { return state_->report; }

Result<InferredType> Simplified::TypeOf(std::string_view value) const {
  return WithoutExceptions([&]() -> Result<InferredType> {
    auto& by_name = state_->values_by_name;
    if (by_name.empty()) {
      NamedValues current;
      ListValues(*state_->model, current);
      by_name.insert(current.begin(), current.end());
      by_name.insert(state_->original_values.begin(), state_->original_values.end());
    }
    const auto found = by_name.find(value);
    if (found == by_name.end()) return Error{Error::Kind::kBadInput, Cat("no value is named '", value, "'")};
    return Describe(found->second->fact);
  });
}

Result<std::string> Simplified::ToBytes() {
  return WithoutExceptions([&]() -> Result<std::string> {
    const AddedTime timer(state_->report.seconds);
    absl::StatusOr<std::string> bytes = SaveModelToBytes(*state_->model, state_->saving);
    if (!bytes.ok()) return FileError(bytes.status());
    state_->report.after.file_bytes = std::ssize(*bytes);
    return *std::move(bytes);
  });
}

Status Simplified::Save(const std::filesystem::path& output) {
  Status staged = Stage(output);
  return staged.ok() ? Commit() : std::move(staged);
}

Status Simplified::Stage(const std::filesystem::path& output) {
  return WithoutExceptions([&]() -> Status {
    const AddedTime timer(state_->report.seconds);
    Discard();
    auto staged = StageModel(*state_->model, output, state_->saving);
    if (!staged.ok()) return FileError(staged.status());
    state_->staged = *std::move(staged);
    state_->report.after.file_bytes = state_->staged->bytes();
    return std::monostate{};
  });
}

Result<std::filesystem::path> Simplified::Preview() {
  return WithoutExceptions([&]() -> Result<std::filesystem::path> {
    if (!state_->staged) return NothingStaged();
    absl::StatusOr<std::filesystem::path> path = state_->staged->Preview();
    if (!path.ok()) return FileError(path.status());
    return *std::move(path);
  });
}

Status Simplified::Commit() {
  return WithoutExceptions([&]() -> Status {
    if (!state_->staged) return NothingStaged();
    const AddedTime timer(state_->report.seconds);
    const absl::Status status = std::exchange(state_->staged, nullptr)->Commit();
    if (!status.ok()) return FileError(status);
    return std::monostate{};
  });
}

void Simplified::Discard() { state_->staged = nullptr; }

void Simplified::Leak() && {
  Discard();
#ifndef __SANITIZE_ADDRESS__  // Its leak check is worth more than the time.
  std::ignore = state_.release();
#endif
}

}  // namespace onnxfold
