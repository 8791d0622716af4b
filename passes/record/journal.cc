#include "passes/record/journal.h"

#include <algorithm>

namespace onnxfold {
namespace {

void ForEachLiveNode(const Model& model, absl::FunctionRef<void(const Node&)> visit) {
  for (const Graph* root : model.RootGraphs()) {
    root->ForEachNode([&](const Node& node) {
      if (!node.draft) visit(node);
    });
  }
}

}  // namespace

Journal::Journal(const Model& model) {
  ForEachLiveNode(model, [&](const Node& node) { nodes_[Enrol(node)].is_original = true; });
}

int Journal::Enrol(const Node& node) {
  nodes_.push_back({.node = &node, .op = node.op, .name = node.name, .attributes = node.attributes.data()});
  return ids_[&node] = static_cast<int>(nodes_.size()) - 1;
}

int Journal::IdOf(const Node* node) const {
  const auto found = ids_.find(node);
  return found == ids_.end() ? kNone : found->second;
}

const Fact& Journal::FactOf(const Value& value) const {
  const auto found = last_facts_.find(&value);
  return found == last_facts_.end() ? value.fact : found->second;
}

int Journal::OpenEntry(std::string_view step) {
  if (open_ == kNone || entries_[open_].rule != step) {
    open_ = static_cast<int>(entries_.size());
    entries_.push_back({.rule = step});
  }
  return open_;
}

void Journal::Note(std::string_view step, const Node& node) {
  const int entry = OpenEntry(step);
  int id = IdOf(&node);
  if (id == kNone) {
    id = Enrol(node);
    entries_[entry].added.push_back(id);
  } else if (nodes_[id].last_entry != entry) {
    entries_[entry].changed.push_back(id);
  }
  nodes_[id].last_entry = entry;
  nodes_[id].attributes = node.attributes.data();
}

void Journal::Blame(const Node* node, int entry) {
  const int id = IdOf(node);
  if (id == kNone) return;
  KnownNode& known = nodes_[id];
  known.cause = std::max(known.cause, entry);
  // Its successor is about to take the name.
  if (!known.is_original && !node->name.empty()) known.name = node->name;
}

void Journal::Apply(std::string_view step, const Edit& edit) {
  const int index = OpenEntry(step);
  Entry& entry = entries_[index];
  entry.rounds |= edit.numerics != Numerics::kExact;
  if (!edit.replaced.empty() && edit.added.empty()) {
    entry.gives_constant = edit.replaced[0].value->is_constant();
    entry.heir = IdOf(edit.replaced[0].value->producer);
  }
  for (const Node* node : edit.added) Note(step, *node);
  for (const Node* node : edit.removed) Blame(node, index);
}

void Journal::Touch(std::string_view step, const Node& node) {
  if (node.is_sink()) return;
  Note(step, node);
  node.ForEachSubgraph([&](const Graph& subgraph) {
    subgraph.ForEachNode([&](const Node& inner) {
      if (!inner.draft && IdOf(&inner) == kNone) Note(step, inner);
    });
  });
}

void Journal::Remove(const Node& node, int entry) {
  const int id = IdOf(&node);
  if (id == kNone || std::exchange(nodes_[id].is_gone, true)) return;
  entries_[entry].removed.push_back(id);
  for (const Value* input : node.inputs()) {
    if (input != nullptr) Blame(input->producer, entry);
  }
  for (const Value* output : node.outputs()) {
    if (output == nullptr) continue;
    const Fact& fact = output->fact;
    const bool is_small = fact.constant && fact.constant.count() <= kMostShownElements;
    if (is_small || !fact.elements.empty()) last_facts_[output] = fact;
  }
}

// A node goes only at the sweep after an edit, or after all the edits of a pass.
void Journal::Erase(std::string_view step, const Node& node) {
  const int id = IdOf(&node);
  if (id == kNone) return;
  const int cause = nodes_[id].cause;
  const bool has_cause = open_ == kNone && cause != kNone && entries_[cause].rule == step;
  const int entry = has_cause ? cause : OpenEntry(step);
  Remove(node, entry);
  node.ForEachSubgraph(
      [&](const Graph& subgraph) { subgraph.ForEachNode([&](const Node& inner) { Remove(inner, entry); }); });
}

void Journal::EndPass(std::string_view pass, const Model& model) {
  std::vector<bool> is_live(nodes_.size());
  ForEachLiveNode(model, [&](const Node& node) {
    const int id = IdOf(&node);
    if (id == kNone || nodes_[id].attributes != node.attributes.data()) {
      Note(pass, node);
      EndEntry();
    }
    if (id != kNone) is_live[id] = true;
  });
  for (size_t id = 0; id < is_live.size(); ++id) {
    if (!is_live[id] && !nodes_[id].is_gone) Remove(*nodes_[id].node, OpenEntry(pass));
  }
  EndEntry();
}

std::vector<Journal::Entry> Journal::Entries() const {
  std::vector<Entry> entries;
  for (const Entry& entry : entries_) {
    if (entry.removed.empty() && entry.added.empty() && entry.changed.empty()) continue;
    std::ranges::sort(entries.emplace_back(entry).removed);
  }
  return entries;
}

}  // namespace onnxfold
