// Visits nodes until nothing changes: infers each one's facts, folds it, merges it with an equal one,
// and offers it to the rules.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "passes/driver/constant_pool.h"
#include "passes/driver/knowledge.h"
#include "passes/driver/lineage.h"
#include "passes/driver/value_numbers.h"
#include "passes/driver/watchers.h"
#include "passes/driver/worklist.h"
#include "passes/edit/rewriter.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {

// The driver's own steps, as --skip and the report name them.
inline constexpr std::string_view kFoldConstants = "fold-constants";
inline constexpr std::string_view kMergeConstants = "merge-equal-constants";
inline constexpr std::string_view kMergeNodes = "merge-equal-nodes";
inline constexpr std::string_view kMergeValues = "merge-equal-values";

bool IsSkipped(const Settings& settings, std::string_view name);

class Driver final : public Scope {
 public:
  Driver(Model& model, const Pipeline& pipeline, const Settings& settings, Schemas* schemas, RunLog& log);

  Rewriter& rewriter() { return rewriter_; }
  // Visits the nodes that an edit or a new fact has touched, until none is left. The facts are then up to
  // date.
  absl::Status Settle();
  // The same, and then every node, until no edit is made: a pattern may reach past an edit's neighbours.
  absl::Status Converge();
  void EnableLateRules();
  // Between these two, the driver knows only what another run would find out about the model as it is now.
  absl::Status StartAfresh();
  absl::Status Resume();
  absl::Status RunPass(const Pass& pass, StepCount& count);
  // Writes the steps' counts, and the invalid nodes and declined edits that are left, to the log.
  void CloseLog();

  const Fact& FactOf(const Value& value) const override { return value.fact; }
  absl::StatusOr<std::vector<Fact>> Enter(Graph& subgraph, std::span<const Fact> inputs) override;

  // For the rewriter.
  void Requeue(Node& node, bool stale);
  void InferDraft(Node& node);
  void Adopt(Node& node);
  void NoteRefusal(std::string_view step, const Node& root, const Refusal& refusal);
  ConstantPool& constants() { return constants_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Step {
    std::string_view name;
    bool enabled = true;
    const Rule* rule = nullptr;
    int64_t count = 0;
    Clock::duration time{};
  };

  Step* StepNamed(std::string_view name);
  const std::vector<Step*>& RulesFor(const OpType& op);
  void BeginStep(Step& step, Node& node);
  // Commits what the step proposes. Whether it made an edit.
  bool EndStep(Step& step, Clock::time_point start);

  absl::Status InferAndConverge();
  absl::Status RunRound(bool every_node);
  // Whether a new fact has requeued a node.
  bool WakeWatchers();
  absl::Status Walk(Graph& graph);
  absl::Status Visit(Node& node);
  absl::Status Infer(Node& node, bool in_walk);
  absl::Status EnterRemainingSubgraphs(Node& node, size_t entered_before);
  void SetFact(Value& value, Fact fact);
  void MergeConstantInputs(Node& node);
  bool MergeWithTwin(Node& node);
  bool Fold(Node& node);
  bool MergeEqualOutputs(Node& node);
  void TryRules(Node& node, bool only_late);
  // Whether it made an edit, or failed.
  bool TryRule(Step& step, Node& node, Clock::time_point start);

  // In user_rules.cc.
  void ReserveNodesForUserRules();
  bool TryUserRules(Node& node);
  void StopEndlessRule(Step& step);

  Model& model_;
  const Settings& settings_;
  RunLog& log_;
  Evaluator evaluator_;
  Rewriter rewriter_;
  Worklist worklist_;
  ValueNumbers numbers_;
  ConstantPool constants_;

  std::vector<Step> steps_;
  Step* fold_;
  Step* merge_constants_;
  Step* merge_nodes_;
  Step* merge_values_;
  std::vector<std::optional<std::vector<Step*>>> rules_by_op_;
  bool late_ = false;

  // These serve the user's rules, and stay empty without them.
  const RuleFinder* finder_;
  std::vector<size_t> candidates_;
  absl::flat_hash_set<const Node*> reserved_;  // From the other rules, for the first round.
  std::vector<const Node*> adopted_;           // In the step at hand.
  Lineage lineage_;
  int64_t line_length_ = 0;  // Of the last edit.
  int64_t first_node_count_ = 0;

  absl::flat_hash_map<const Node*, Diagnostic> diagnostics_;
  // For each node, the last refusal of each rule that matched it.
  absl::flat_hash_map<const Node*, absl::InlinedVector<DeclinedEdit, 1>> refusals_;
  std::vector<const Graph*> entered_;
  // What StartAfresh has set aside.
  std::optional<Knowledge> knowledge_;
  absl::flat_hash_map<const Node*, Diagnostic> earlier_diagnostics_;
  int64_t edits_before_fresh_start_ = 0;
  bool only_infers_ = false;
  std::optional<Watchers> watchers_;  // Only while new facts lead to more.
  size_t woken_for_ = 0;              // How many of the pool's constrained expressions they have heard of.
  uint32_t inferred_epoch_ = 0;       // The facts about dims that every node has seen.
  // The edits and the facts that every node has been offered to the rules with.
  std::pair<int64_t, uint32_t> swept_ = {-1, 0};
  int64_t edits_before_step_ = 0;
  int64_t node_count_ = 0;
  int64_t visits_before_round_ = 0;
  int64_t visits_left_ = 0;
};

}  // namespace onnxfold
