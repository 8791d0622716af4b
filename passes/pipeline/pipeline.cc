#include "passes/pipeline/pipeline.h"

#include <algorithm>
#include <chrono>

#include "ir/text.h"
#include "passes/driver/driver.h"

namespace onnxfold {
namespace {

constexpr std::string_view kSimplifyPass = "simplify";
// Each turn has made an edit, so this only ends a cycle of passes.
constexpr int kMostTurns = 16;

absl::Status RemoveDeadNodes(Rewriter& rewriter) {
  for (Graph* root : rewriter.model().RootGraphs()) {
    root->ForEachGraph([&](const Graph& graph) {
      for (const Value* value : graph.initializers) {
        if (value->role != ValueRole::kDefaulted && value->uses.empty() && !value->pinned)
          rewriter.NoteEdit();
      }
    });
    root->ForEachNode([&](Node& node) {
      // A node without results can only be there for what it does.
      const auto is_unused = [](const Value* v) { return v == nullptr || (v->uses.empty() && !v->pinned); };
      if (node.pinned || node.outputs().empty() || !std::ranges::all_of(node.outputs(), is_unused)) return;
      rewriter.Remove(node);
    });
  }
  return absl::OkStatus();
}

absl::Status CheckSkips(const Pipeline& pipeline, const Settings& settings) {
  for (const std::string& name : settings.skip) {
    const auto pass = std::ranges::find(pipeline.passes, name, &Pass::name);
    if (pass != pipeline.passes.end() && pass->required) {
      return absl::InvalidArgumentError(Cat("the pass '", name, "' cannot be skipped"));
    }
    const auto is_named = [&](const Rule& rule) { return rule.name == name || rule.former_name == name; };
    if (name.empty() || (pass == pipeline.passes.end() && std::ranges::none_of(pipeline.rules, is_named))) {
      return absl::InvalidArgumentError(
          Cat("there is no pass or rule named '", name, "'; --list-passes shows them"));
    }
  }
  return absl::OkStatus();
}

class PassManager {
 public:
  PassManager(const Pipeline& pipeline, const Settings& settings, Driver& driver, RunLog& log)
      : pipeline_(pipeline), settings_(settings), driver_(driver), log_(log) {}

  absl::Status RunStage(Stage stage) {
    for (const Pass& pass : pipeline_.passes) {
      if (pass.stage != stage || !pass.run || IsSkipped(settings_, pass.name)) continue;
      const int64_t before = edits();
      StepCount count;
      RETURN_IF_ERROR(driver_.RunPass(pass, count));
      Record(pass.name, count);
      if (stage == Stage::kSimplify && edits() != before) RETURN_IF_ERROR(Drive(&Driver::Settle));
    }
    return absl::OkStatus();
  }

  absl::Status Simplify() {
    RETURN_IF_ERROR(Drive(&Driver::Settle));
    RETURN_IF_ERROR(RunStage(Stage::kSimplify));
    driver_.EnableLateRules();
    const int64_t early_edits = edits();
    RETURN_IF_ERROR(Drive(&Driver::Settle));
    if (edits() == 0) RETURN_IF_ERROR(Drive(&Driver::Converge));
    if (edits() != early_edits) RETURN_IF_ERROR(RunStage(Stage::kSimplify));
    // A fact has many true forms, and they prove different things. So that a second run finds nothing, it is
    // made here: the last turn is one that starts from the inputs alone, and makes no edit.
    int64_t settled = 0;
    for (int turn = 0; turn < kMostTurns && edits() != settled; ++turn) {
      settled = edits();
      RETURN_IF_ERROR(Drive(&Driver::StartAfresh));
      RETURN_IF_ERROR(RunStage(Stage::kSimplify));
      RETURN_IF_ERROR(Drive(&Driver::Resume));
      if (edits() != settled) RETURN_IF_ERROR(RunStage(Stage::kSimplify));
    }
    return absl::OkStatus();
  }

 private:
  int64_t edits() const { return driver_.rewriter().edits(); }

  absl::Status Drive(absl::Status (Driver::*work)()) {
    StepCount count;
    const Pass simplify = {.name = kSimplifyPass, .run = [&](Rewriter&) { return (driver_.*work)(); }};
    RETURN_IF_ERROR(driver_.RunPass(simplify, count));
    Record(kSimplifyPass, count);
    return absl::OkStatus();
  }

  void Record(std::string_view name, const StepCount& count) {
    auto entry = std::ranges::find(log_.passes, name, &StepCount::name);
    if (entry == log_.passes.end()) entry = log_.passes.insert(entry, {std::string(name)});
    entry->count += count.count;
    entry->seconds += count.seconds;
  }

  const Pipeline& pipeline_;
  const Settings& settings_;
  Driver& driver_;
  RunLog& log_;
};

}  // namespace

Pipeline Pipeline::Standard() {
  Pipeline pipeline;
  RegisterBuiltinOps(pipeline.ops);
  pipeline.rules = {
      {kFoldConstants, "Replaces a node whose result is known by a constant", {}, {}, Numerics::kExact},
      {kMergeConstants, "Keeps one of each set of equal constants", {}, {}, Numerics::kExact},
      {kMergeNodes,
       "Keeps one of each set of nodes with the same op, attributes and inputs",
       {},
       {},
       Numerics::kExact},
      {kMergeValues,
       "Keeps one of each set of values that hold the same expressions in the dims",
       {},
       {},
       Numerics::kExact},
  };
  AddSurgeryPasses(pipeline);
  AddInterfacePasses(pipeline);
  pipeline.passes.push_back({.name = "remove-dead-nodes",
                             .summary = "Removes the nodes and initializers that no output depends on",
                             .stage = Stage::kPrepare,
                             .run = RemoveDeadNodes,
                             .required = true});
  pipeline.passes.push_back({.name = kSimplifyPass,
                             .summary = "Infers shapes and values, and applies the rules until none fits",
                             .required = true});
  AddShapeRules(pipeline);
  AddControlRules(pipeline);
  AddCleanUpRules(pipeline);
  AddBatchPass(pipeline);
  AddFinishingPasses(pipeline);
  AddOpsetPasses(pipeline);
  AddExplainPass(pipeline);
  AddDeclarationPasses(pipeline);
  return pipeline;
}

absl::StatusOr<RunLog> Pipeline::Run(Model& model, const Settings& settings, Schemas* schemas) const {
  RETURN_IF_ERROR(CheckSkips(*this, settings));
  // Whatever a plugin adds to the last stage, the passes that make the result valid come after it.
  Pipeline ordered = {.passes = passes};
  std::stable_partition(ordered.passes.begin(), ordered.passes.end(),
                        [](const Pass& p) { return p.stage != Stage::kFinish || !p.required; });
  RunLog log;
  Driver driver(model, *this, settings, schemas, log);
  PassManager manager(ordered, settings, driver, log);
  RETURN_IF_ERROR(manager.RunStage(Stage::kPrepare));
  RETURN_IF_ERROR(manager.Simplify());
  const int64_t edits = driver.rewriter().edits();
  RETURN_IF_ERROR(manager.RunStage(Stage::kConvert));
  if (edits != driver.rewriter().edits()) RETURN_IF_ERROR(manager.Simplify());
  RETURN_IF_ERROR(manager.RunStage(Stage::kFinish));
  driver.CloseLog();
  return log;
}

}  // namespace onnxfold
