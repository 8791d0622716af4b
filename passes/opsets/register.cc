// The passes behind --opset, --avoid-op and --lower.
#include <algorithm>
#include <array>

#include "passes/opsets/bodies.h"
#include "passes/opsets/converter.h"
#include "passes/opsets/forms.h"
#include "passes/opsets/guards.h"
#include "passes/opsets/lowerings/lowerings.h"
#include "passes/pipeline/pipeline.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {
namespace opsets {
namespace {

constexpr int64_t kOldestOpset = 7;

absl::Status CannotConvert(const Rewriter& r, int64_t from, std::string_view why) {
  return absl::InvalidArgumentError(
      Cat("cannot convert from opset ", from, " to ", TargetOpset(r.settings()), ": ", why));
}

// The name of an op starts with a capital, and that of a domain is followed by "::".
absl::Status CheckForms(const Settings& settings) {
  for (const std::string& name : settings.lower) {
    const bool is_op =
        !name.empty() && (('A' <= name[0] && name[0] <= 'Z') || name.find("::") != std::string::npos);
    if (is_op || std::ranges::count(OpForms(), name, &OpForm::name) > 0) continue;
    std::string forms;
    for (const OpForm& form : OpForms()) forms += Cat(", ", form.name);
    return absl::InvalidArgumentError(
        Cat("--lower '", name, "' is neither an op nor one of the forms", forms));
  }
  return absl::OkStatus();
}

absl::Status CheckOpsets(Rewriter& r) {
  RETURN_IF_ERROR(CheckForms(r.settings()));
  const int64_t from = r.model().graph->OpsetVersion();
  const int64_t to = TargetOpset(r.settings());
  if (to == 0 || to == from) {
    if (from > 0 && from < kOldestOpset) {
      r.log().warnings.push_back(Cat("opset ", from, " is older than ", kOldestOpset,
                                     ", the oldest whose ops are known: most nodes are left alone; --opset ",
                                     kOldestOpset, " converts it"));
    }
    return absl::OkStatus();
  }
  if (to < kOldestOpset || to > kNewestOpset || from > kNewestOpset) {
    return CannotConvert(r, from, Cat("conversion is between opsets ", kOldestOpset, " and ", kNewestOpset));
  }
  if (r.model().has_training_info) return CannotConvert(r, from, "training information cannot be converted");
  return absl::OkStatus();
}

absl::Status LowerAvoidedOps(Rewriter& r) {
  const Settings& settings = r.settings();
  if (settings.opset == 0 && settings.avoid_ops.empty() && settings.lower.empty()) return absl::OkStatus();
  Model& model = r.model();
  const int64_t opset = model.graph->OpsetVersion();
  const int64_t edits = r.edits();
  absl::flat_hash_map<const OpType*, bool> avoided;
  const auto is_avoided = [&](const Node& node) {
    const auto [entry, is_new] = avoided.try_emplace(node.op);
    if (is_new) entry->second = node.op->domain.empty() && IsAvoided(settings, *node.op);
    return entry->second;
  };
  const auto lower_all = [&](const Graph& root) {
    std::vector<Node*> nodes;
    root.ForEachNode([&](Node& node) {
      if (is_avoided(node)) nodes.push_back(&node);
    });
    for (Node* node : nodes) {
      if (!node->is_erased()) Lower(r, *node).IgnoreError();
    }
  };
  InlineCallsLeadingTo(r, is_avoided);
  lower_all(*model.graph);
  if (edits == r.edits()) return absl::OkStatus();
  // A body has an opset of its own.
  const absl::Status status = Converter(r).MoveModel(opset);
  return status.ok() ? status
                     : absl::InvalidArgumentError(
                           Cat("a lowering does not fit opset ", opset, ": ", status.message()));
}

// Visits each node that has a form which --lower names.
void ForEachUnwantedForm(const Rewriter& r, absl::FunctionRef<void(Node&, const OpForm&)> visit) {
  for (const OpForm& form : OpForms()) {
    if (std::ranges::count(r.settings().lower, form.name) == 0) continue;
    std::vector<Node*> nodes;
    for (const Graph* root : r.model().RootGraphs())
      root->ForEachNode([&](Node& node) { nodes.push_back(&node); });
    for (Node* node : nodes) {
      if (!node->is_erased() && node->checked && form.is_form_of(*node)) visit(*node, form);
    }
  }
}

absl::Status LowerForms(Rewriter& r) {
  ForEachUnwantedForm(r, [&](Node& node, const OpForm& form) {
    Speller speller(r, node);
    speller.Commit(form.spell(speller, node)).IgnoreError();
  });
  return absl::OkStatus();
}

// The one that ONNX released the opset with, or the first that has all that the model holds.
int64_t IrVersionFor(const Model& model, int64_t opset) {
  constexpr int64_t kFreeInitializersSince = 4, kSparseSince = 6, kFunctionsSince = 8, kDefaultsSince = 9,
                    kOverloadsSince = 10;
  const auto released_with = [](int64_t version) {
    constexpr std::array<int64_t, 11> kFirstOpsetsFromIr4 = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};
    return 3 + int64_t{std::ranges::count_if(kFirstOpsetsFromIr4,
                                             [&](int64_t first) { return first <= version; })};
  };
  int64_t needed = kFreeInitializersSince;
  for (const Function* function : model.functions) {
    needed = std::max({needed, kFunctionsSince, function->attribute_defaults.empty() ? 0 : kDefaultsSince,
                       function->overload.empty() ? 0 : kOverloadsSince});
  }
  const auto note = [&](const Value* value) {
    if (value == nullptr) return;
    if (value->role == ValueRole::kSparse) needed = std::max(needed, kSparseSince);
    // An op of another domain may take a type that is newer than the opset.
    const bool is_new_type = value->fact.dtype > DType::kBfloat16 || value->fact.kind == ValueKind::kOptional;
    if (is_new_type) needed = model.ir_version;
  };
  model.graph->ForEachGraph([&](const Graph& graph) {
    std::ranges::for_each(graph.inputs, note);
    for (const Node* node = graph.first(); node != nullptr; node = node->next())
      std::ranges::for_each(node->inputs(), note);
  });
  return std::max(released_with(opset), std::min(needed, model.ir_version));
}

absl::Status ConvertOpset(Rewriter& r) {
  Model& model = r.model();
  const int64_t from = model.graph->OpsetVersion();
  const int64_t to = TargetOpset(r.settings());
  if (to == 0 || to == from) return absl::OkStatus();
  if (const absl::Status status = Converter(r).MoveModel(to); !status.ok())
    return CannotConvert(r, from, Cat(status.message()));
  model.ir_version = IrVersionFor(model, to);
  r.NoteEdit();
  return absl::OkStatus();
}

absl::Status NameRemainingOps(Rewriter& r) {
  const Settings& settings = r.settings();
  if (settings.avoid_ops.empty() && settings.lower.empty()) return absl::OkStatus();
  Obstacles forbidden;
  Obstacles unwanted;
  for (const Graph* root : r.model().RootGraphs()) {
    root->ForEachNode([&](Node& node) {
      const bool is_forbidden = NamesOp(settings.avoid_ops, *node.op);
      if (is_forbidden || NamesOp(settings.lower, *node.op))
        (is_forbidden ? forbidden : unwanted)[&node] = WhyNotLowered(r, node);
    });
  }
  ForEachUnwantedForm(r, [&](Node& node, const OpForm& form) {
    Speller speller(r, node);
    const absl::Status status = form.spell(speller, node);
    r.Sweep();
    unwanted[&node] =
        Cat("it has the form ", form.name, ", and ", status.ok() ? "no other fits it" : status.message());
  });
  if (!unwanted.empty()) r.log().warnings.push_back(Cat("not lowered: ", ListObstacles(r.model(), unwanted)));
  if (forbidden.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      Cat("ops that are to be avoided remain: ", ListObstacles(r.model(), forbidden)));
}

}  // namespace
}  // namespace opsets

void AddOpsetPasses(Pipeline& pipeline) {
  const auto add = [&](std::string_view name, std::string_view summary, Stage stage,
                       absl::Status (*run)(Rewriter&)) {
    pipeline.passes.push_back(
        {.name = name, .summary = summary, .stage = stage, .run = run, .required = true});
  };
  add("check-opset", "Refuses a conversion that is out of range, and warns of an opset that is too old",
      Stage::kPrepare, opsets::CheckOpsets);
  add("lower-ops", "Spells out the ops that are avoided, or that the opset asked for lacks", Stage::kSimplify,
      opsets::LowerAvoidedOps);
  add("lower-forms", "Respells the forms that --lower names", Stage::kSimplify, opsets::LowerForms);
  add("convert-opset", "Applies --opset", Stage::kConvert, opsets::ConvertOpset);
  add("check-avoided-ops", "Names the avoided ops that remain", Stage::kFinish, opsets::NameRemainingOps);
  pipeline.checks.push_back({"steps", opsets::CheckDynamicQuantization, kWaiveNumerics});
  opsets::AddLoweringRules(pipeline);
}

}  // namespace onnxfold
