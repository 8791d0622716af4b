// How the driver applies the user's rules. They may be many, may name ops without a kernel, and may never
// end.
#include "ir/text.h"
#include "passes/driver/driver.h"

namespace onnxfold {

// The inner nodes of a pattern are visited before its root, and the built-in rules would get there first.
void Driver::ReserveNodesForUserRules() {
  std::vector<const Node*> inner;
  for (const Graph* root : model_.RootGraphs()) {
    root->ForEachNode([&](const Node& node) { finder_->FindInnerNodes(node, inner); });
  }
  reserved_.insert(inner.begin(), inner.end());
}

bool Driver::TryUserRules(Node& node) {
  // To say why a rule does not fit, it has to be tried.
  finder_->Find(node, settings_.explain, candidates_);
  for (const size_t index : candidates_) {
    Step& step = steps_[index];
    if (!step.enabled || !TryRule(step, node, Clock::now())) continue;
    // A rule may rightly carry an op through the whole graph.
    constexpr int64_t kSpareEdits = 64;
    if (line_length_ > first_node_count_ + kSpareEdits) StopEndlessRule(step);
    return true;
  }
  return false;
}

void Driver::StopEndlessRule(Step& step) {
  step.enabled = false;
  const std::vector<std::string_view> rules = std::exchange(lineage_, {}).LatestRules();
  std::string names;
  for (const std::string_view rule : rules) {
    names += Cat(names.empty() ? "'" : rule == rules.back() ? " and '" : ", '", rule, "'");
  }
  log_.warnings.push_back(
      rules.size() == 1
          ? Cat("the rule ", names, " matches its own result without end, so it was stopped")
          : Cat("the rules ", names, " undo each other without end, so '", step.name, "' was stopped"));
}

}  // namespace onnxfold
