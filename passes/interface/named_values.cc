#include "passes/interface/named_values.h"

#include "absl/container/flat_hash_set.h"
#include "ir/status_macros.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

class ValueFinder {
 public:
  explicit ValueFinder(const Graph& graph) : output_count_(graph.outputs.size()) {
    for (size_t i = 0; i < graph.outputs.size(); ++i) Add({graph.outputs[i], graph.output_values()[i]});
    ForEachOwnValue(graph, [&](Value& value) { Add({{value.name}, &value}); });
    for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
      node_names_.Add(node->name);
      nodes_.push_back(node);
    }
  }

  absl::StatusOr<std::vector<NamedValue>> Find(std::string_view typed) const {
    std::vector<size_t> positions;
    if (names_.Has(typed) || !node_names_.Has(typed)) positions = names_.Match(typed);
    if (!positions.empty() && positions[0] < output_count_) {
      std::erase_if(positions, [&](size_t position) { return position >= output_count_; });
    }
    if (positions.empty()) {
      for (const size_t node : node_names_.Match(typed)) {
        for (const Value* result : nodes_[node]->outputs()) {
          if (result != nullptr && names_.Has(result->name))
            positions.push_back(names_.Match(result->name)[0]);
        }
      }
    }
    if (positions.empty()) {
      return absl::NotFoundError(
          Cat("the main graph has no value named '", typed, "'; ", names_.Choices(typed)));
    }
    std::vector<NamedValue> found;
    for (const size_t position : positions) found.push_back(values_[position]);
    return found;
  }

 private:
  void Add(const NamedValue& value) {
    names_.Add(value.label.name);
    values_.push_back(value);
  }

  size_t output_count_;
  NameList names_{"value"};
  std::vector<NamedValue> values_;
  NameList node_names_{"node"};
  std::vector<const Node*> nodes_;
};

}  // namespace

void ForEachOwnValue(const Graph& graph, absl::FunctionRef<void(Value&)> visit) {
  for (Value* value : graph.inputs) visit(*value);
  for (Value* value : graph.initializers) visit(*value);
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
    for (Value* value : node->outputs()) {
      if (value != nullptr) visit(*value);
    }
  }
}

InputFinder::InputFinder(const Graph& graph) {
  for (Value* input : graph.inputs) {
    if (!input->is_constant()) all_.try_emplace(input->name, input);
    if (input->role != ValueRole::kInput) continue;
    names_.Add(input->name);
    fed_.push_back(input);
  }
}

absl::StatusOr<std::vector<Value*>> InputFinder::Find(std::string_view typed) const {
  if (Has(typed)) return std::vector{all_.at(typed)};
  ASSIGN_OR_RETURN(const std::vector<size_t> positions, names_.Find(typed));
  std::vector<Value*> found;
  for (const size_t position : positions) found.push_back(fed_[position]);
  return found;
}

absl::StatusOr<std::vector<Value*>> InputFinder::Only(std::string_view expected) const {
  if (fed_.size() == 1) return fed_;
  return absl::InvalidArgumentError(Cat("expected ", expected, "; ", names_.Choices({})));
}

absl::StatusOr<std::vector<NamedValue>> FindValues(const Graph& graph, std::string_view flag,
                                                   const std::vector<std::string>& names) {
  const ValueFinder finder(graph);
  std::vector<NamedValue> all;
  absl::flat_hash_set<std::string_view> typed;
  absl::flat_hash_set<std::string_view> listed;
  for (const std::string& name : names) {
    const absl::StatusOr<std::vector<NamedValue>> found = finder.Find(name);
    if (!found.ok()) return absl::InvalidArgumentError(Cat(flag, ": ", found.status().message()));
    if (!typed.insert(name).second)
      return absl::InvalidArgumentError(Cat(flag, ": '", name, "' is listed twice"));
    for (const NamedValue& value : *found) {
      if (listed.insert(value.label.name).second) all.push_back(value);
    }
  }
  return all;
}

}  // namespace onnxfold
