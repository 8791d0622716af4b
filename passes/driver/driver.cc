#include "passes/driver/driver.h"

#include <algorithm>

#include "ir/text.h"
#include "ir/verify.h"
#include "passes/record/journal.h"

namespace onnxfold {
namespace {

// Far above what converging takes. They end a cycle of rules, as a faulty plugin may have.
constexpr int kMostRounds = 64;
constexpr int64_t kVisitsPerNode = 256;
constexpr int64_t kVisitsBesides = 1 << 16;

constexpr int64_t kVisitsPerProgress = 1024;

}  // namespace

bool IsSkipped(const Settings& settings, std::string_view name) {
  return std::ranges::count(settings.skip, name) > 0;
}

Driver::Driver(Model& model, const Pipeline& pipeline, const Settings& settings, Schemas* schemas,
               RunLog& log)
    : model_(model),
      settings_(settings),
      log_(log),
      evaluator_(model, pipeline.ops, schemas, settings.fold),
      rewriter_(*this, evaluator_, settings, pipeline.checks, log),
      finder_(pipeline.finder.get()),
      visits_left_(kVisitsBesides) {
  for (const Rule& rule : pipeline.rules) {
    const bool is_allowed = !settings.fold.exact || rule.numerics == Numerics::kExact || rule.requested;
    const bool is_skipped = IsSkipped(settings, rule.name) || IsSkipped(settings, rule.former_name);
    steps_.push_back({rule.name, is_allowed && !is_skipped, &rule});
  }
  // A pipeline that does not list one of these has it off.
  for (const std::string_view name : {kFoldConstants, kMergeConstants, kMergeNodes, kMergeValues}) {
    if (StepNamed(name) == nullptr) steps_.push_back({.name = name, .enabled = false});
  }
  fold_ = StepNamed(kFoldConstants);
  merge_constants_ = StepNamed(kMergeConstants);
  merge_nodes_ = StepNamed(kMergeNodes);
  merge_values_ = StepNamed(kMergeValues);
}

Driver::Step* Driver::StepNamed(std::string_view name) {
  const auto step = std::ranges::find(steps_, name, &Step::name);
  return step != steps_.end() ? &*step : nullptr;
}

const std::vector<Driver::Step*>& Driver::RulesFor(const OpType& op) {
  if (op.index >= std::ssize(rules_by_op_)) rules_by_op_.resize(model_.op_count());
  std::optional<std::vector<Step*>>& rules = rules_by_op_[op.index];
  if (rules) return *rules;
  rules.emplace();
  const auto is_root = [&](const Root& root) {
    return (root.traits & op.traits) != 0 || (root.name == op.name && root.domain == op.domain);
  };
  for (Step& step : steps_) {
    if (!step.enabled || step.rule == nullptr || op.function != nullptr) continue;
    if (std::ranges::any_of(step.rule->roots, is_root)) rules->push_back(&step);
  }
  return *rules;
}

void Driver::EnableLateRules() {
  late_ = true;
  const auto is_late = [](const Step* step) { return step->rule->late; };
  for (Graph* root : model_.RootGraphs()) {
    root->ForEachNode([&](Node& node) {
      if (node.dirty || std::ranges::none_of(RulesFor(*node.op), is_late)) return;
      Requeue(node, false);
      node.only_late = true;
    });
  }
}

void Driver::BeginStep(Step& step, Node& node) {
  rewriter_.step_ = step.name;
  rewriter_.SetPosition(&node);
  edits_before_step_ = rewriter_.edits();
}

bool Driver::EndStep(Step& step, Clock::time_point start) {
  if (step.rule->requested) rewriter_.Waive(kWaiveAll);
  rewriter_.Commit(step.rule->numerics);
  rewriter_.Sweep();
  if (rewriter_.edits() == edits_before_step_) return false;
  ++step.count;
  step.time += Clock::now() - start;
  return true;
}

absl::Status Driver::RunPass(const Pass& pass, StepCount& count) {
  const Clock::time_point start = Clock::now();
  const int64_t edits = rewriter_.edits();
  rewriter_.step_ = pass.name;
  rewriter_.SetPosition(model_.graph->sink());
  rewriter_.context_.steps.Forget();
  absl::Status status = pass.run(rewriter_);
  rewriter_.Sweep();
  if (settings_.journal != nullptr) settings_.journal->EndPass(pass.name, model_);
  count.count += rewriter_.edits() - edits;
  count.seconds += std::chrono::duration<double>(Clock::now() - start).count();
  status.Update(rewriter_.error_);
  if (!status.ok() || !settings_.verify_ir) return status;
  status = VerifyIr(model_);
  return status.ok() ? status
                     : absl::InternalError(Cat("after the pass '", pass.name, "', ", status.message()));
}

void Driver::Requeue(Node& node, bool stale) {
  node.stale |= stale;
  node.only_late = false;
  if (!node.dirty || node.is_sink()) worklist_.Add(node);
}

void Driver::InferDraft(Node& node) {
  if (absl::Status status = Infer(node, false); !status.ok()) rewriter_.Fail(std::move(status));
}

void Driver::NoteRefusal(std::string_view step, const Node& root, const Refusal& refusal) {
  auto& refusals = refusals_[&root];
  auto entry = std::ranges::find(refusals, step, &DeclinedEdit::rule);
  if (entry == refusals.end()) entry = refusals.emplace(entry);
  *entry = {step, refusal.check, refusal.detail, &root};
}

void Driver::Adopt(Node& node) {
  // What it requires becomes a fact only once it is known to be live.
  node.stale = true;
  worklist_.Add(node);
  if (finder_ != nullptr) adopted_.push_back(&node);
}

absl::Status Driver::RunRound(bool every_node) {
  inferred_epoch_ = model_.exprs.epoch();
  woken_for_ = model_.exprs.constrained().size();
  if (every_node) swept_ = {rewriter_.edits(), inferred_epoch_};
  rewriter_.context_.steps.Forget();
  int64_t count = 0;
  for (Graph* root : model_.RootGraphs()) {
    root->ForEachNode([&](Node& node) {
      node.stale |= node.inferred_at != inferred_epoch_;
      if (every_node || node.stale || node.dirty) worklist_.Add(node);
      ++count;
    });
  }
  if (node_count_ == 0 && finder_ != nullptr) {
    first_node_count_ = count;
    ReserveNodesForUserRules();
  }
  if (count > node_count_) visits_left_ += (count - node_count_) * kVisitsPerNode;
  node_count_ = std::max(node_count_, count);
  visits_before_round_ = log_.visits;
  // Functions first, as each call runs the body again. Inlining may remove some, so the list is a copy.
  const std::vector<Graph*> roots = model_.RootGraphs();
  for (auto root = roots.rbegin(); root != roots.rend(); ++root) {
    for (Value* input : (*root)->inputs) evaluator_.Complete(input->fact, nullptr);
    RETURN_IF_ERROR(Walk(**root));
  }
  return std::exchange(reserved_, {}).empty() ? absl::OkStatus() : RunRound(true);
}

absl::Status Driver::Settle() {
  if (!knowledge_) knowledge_.emplace(model_);
  int round = 0;
  do {
    // Most models have all their facts after one round. If the second finds more, they may form a chain.
    if (round == 2) watchers_.emplace();
    if (round == kMostRounds) visits_left_ = 0;
    RETURN_IF_ERROR(RunRound(round++ == 2));
  } while (inferred_epoch_ != model_.exprs.epoch() && visits_left_ > 0);
  watchers_.reset();
  constexpr std::string_view kWarning =
      "simplification stopped at its limit of work; the result is correct, but more may be possible";
  if (visits_left_ <= 0 && std::ranges::count(log_.warnings, kWarning) == 0)
    log_.warnings.emplace_back(kWarning);
  return absl::OkStatus();
}

absl::Status Driver::Converge() {
  for (int sweep = 0; swept_ != std::pair(rewriter_.edits(), model_.exprs.epoch()) && visits_left_ > 0;
       ++sweep) {
    if (sweep == kMostRounds) visits_left_ = 0;
    RETURN_IF_ERROR(RunRound(true));
    if (inferred_epoch_ != model_.exprs.epoch() || visits_left_ <= 0) RETURN_IF_ERROR(Settle());
  }
  return absl::OkStatus();
}

// Rules may read any value's fact, so all have one before the first is tried.
absl::Status Driver::InferAndConverge() {
  only_infers_ = true;
  const absl::Status status = Settle();
  only_infers_ = false;
  return status.ok() ? Converge() : status;
}

absl::Status Driver::StartAfresh() {
  knowledge_->SetAside();
  earlier_diagnostics_ = std::exchange(diagnostics_, {});
  edits_before_fresh_start_ = rewriter_.edits();
  constants_ = {};
  for (Graph* root : model_.RootGraphs()) {
    root->ForEachGraph([](const Graph& graph) {
      for (Value* constant : graph.initializers) constant->pooled = false;
    });
  }
  return InferAndConverge();
}

absl::Status Driver::Resume() {
  const bool edited = rewriter_.edits() != edits_before_fresh_start_;
  knowledge_->TakeUp(edited);
  diagnostics_ = std::move(earlier_diagnostics_);
  return edited ? InferAndConverge() : absl::OkStatus();
}

bool Driver::WakeWatchers() {
  if (!watchers_ || visits_left_ <= 0) return false;
  bool woken = false;
  const std::span<const ExprNode* const> constrained = model_.exprs.constrained();
  for (const ExprNode* changed : constrained.subspan(std::exchange(woken_for_, constrained.size()))) {
    for (Node* node : watchers_->Take(*changed)) {
      if (node->is_erased()) continue;
      Requeue(*node, true);
      woken = true;
    }
  }
  return woken;
}

absl::Status Driver::Walk(Graph& graph) {
  for (Value* input : graph.inputs) numbers_.Equal(*input);
  worklist_.Begin(graph);
  absl::Status status;
  while (status.ok()) {
    // New facts wait for the end of the walk: the batch dim occurs everywhere.
    Node* node = worklist_.Next();
    if (node == nullptr && WakeWatchers()) continue;
    if (node == nullptr) break;
    status = Visit(*node);
    status.Update(rewriter_.error_);
    if (++log_.visits % kVisitsPerProgress == 0 && settings_.progress &&
        !settings_.progress("simplify", std::min(log_.visits - visits_before_round_, node_count_),
                            node_count_)) {
      status.Update(absl::CancelledError("cancelled"));
    }
  }
  worklist_.End();
  return status;
}

absl::StatusOr<std::vector<Fact>> Driver::Enter(Graph& subgraph, std::span<const Fact> inputs) {
  ExprPool& pool = model_.exprs;
  const int outer_scope = pool.scope();
  pool.set_scope(outer_scope + 1);
  for (size_t i = 0; i < subgraph.inputs.size(); ++i) {
    Value& input = *subgraph.inputs[i];
    Fact fact = i < inputs.size() ? inputs[i] : Fact();
    evaluator_.Complete(fact, &input.fact);
    worklist_.Begin(subgraph);
    SetFact(input, std::move(fact));
    worklist_.End();
  }
  const absl::Status status = Walk(subgraph);
  pool.set_scope(outer_scope);
  entered_.push_back(&subgraph);
  if (!status.ok()) {
    // The kernel may not pass an error on.
    rewriter_.Fail(status);
    return status;
  }
  std::vector<Fact> results;
  for (const Value* output : subgraph.output_values())
    results.push_back(output != nullptr ? output->fact : Fact());
  return results;
}

void Driver::CloseLog() {
  for (const Step& step : steps_) {
    if (step.count == 0) continue;
    auto entry = std::ranges::find(log_.rules, step.name, &StepCount::name);
    if (entry == log_.rules.end()) entry = log_.rules.insert(entry, {std::string(step.name)});
    entry->count += step.count;
    entry->seconds += std::chrono::duration<double>(step.time).count();
  }
  if (evaluator_.ran_out_of_work()) {
    log_.warnings.emplace_back(
        "folding stopped at its limit of work; the result is correct, but more may be possible");
  }
  rewriter_.context_.growth.Close();
  if (diagnostics_.empty() && refusals_.empty()) return;
  for (const Graph* root : model_.RootGraphs()) {
    root->ForEachNode([&](const Node& node) {
      const auto found = diagnostics_.find(&node);
      if (found != diagnostics_.end()) log_.diagnostics.push_back(found->second);
      const auto refused = refusals_.find(&node);
      if (refused == refusals_.end()) return;
      log_.declined.insert(log_.declined.end(), refused->second.begin(), refused->second.end());
    });
  }
}

}  // namespace onnxfold
