#include "passes/driver/lineage.h"

#include <set>

namespace onnxfold {

int64_t Lineage::Extend(std::string_view rule, const Node& root, std::span<const Node* const> added) {
  if (links_.empty()) links_.emplace_back();  // The one of the model's own nodes.
  const size_t parent = std::exchange(link_of_[&root], links_.size());
  for (const Node* node : added) link_of_[node] = links_.size();
  links_.push_back({rule, parent, links_[parent].length + 1});
  return links_.back().length;
}

std::vector<std::string_view> Lineage::LatestRules() const {
  constexpr int kLatest = 32;
  std::set<std::string_view> rules;
  size_t link = links_.size() - 1;
  for (int i = 0; i < kLatest && link != 0; ++i, link = links_[link].parent) rules.insert(links_[link].rule);
  return {rules.begin(), rules.end()};
}

}  // namespace onnxfold
