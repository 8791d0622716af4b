#include "passes/interface/rename.h"

#include "absl/container/flat_hash_set.h"
#include "ir/status_macros.h"
#include "ir/text.h"
#include "passes/interface/named_values.h"

namespace onnxfold {
namespace {

// A name may hold = too.
size_t EndOfOldName(const NameList& names, std::string_view text) {
  for (size_t at = text.find('='); at != std::string_view::npos; at = text.find('=', at + 1)) {
    if (names.Has(text.substr(0, at))) return at;
  }
  return text.find('=');
}

// "past.*=cache.*" keeps what the * stands for.
absl::StatusOr<std::string> NewNameFor(std::string_view name, std::string_view old, std::string_view wanted) {
  const size_t star = old.find('*');
  const size_t place = wanted.find('*');
  if (name == old || place == std::string_view::npos) return Cat(wanted);
  if (star == std::string_view::npos || star != old.rfind('*') || place != wanted.rfind('*')) {
    return absl::InvalidArgumentError("with wildcards, each side takes one *");
  }
  return Cat(wanted.substr(0, place), name.substr(star, name.size() + 1 - old.size()),
             wanted.substr(place + 1));
}

std::vector<std::string_view> PortNames(const Graph& graph) {
  std::vector<std::string_view> names;
  for (const Value* input : graph.inputs) names.push_back(input->name);
  for (const GraphOutput& output : graph.outputs) names.push_back(output.name);
  return names;
}

class Renamer {
 public:
  explicit Renamer(Model& model) : model_(model), ports_(PortNames(*model.graph)) {
    for (const std::string_view name : ports_) names_.Add(name);
  }

  absl::Status Read(std::string_view text) {
    const size_t equals = EndOfOldName(names_, text);
    if (equals == std::string_view::npos || equals + 1 == text.size())
      return absl::InvalidArgumentError("expected OLD=NEW");
    const std::string_view old = text.substr(0, equals);
    ASSIGN_OR_RETURN(const std::vector<size_t> found, names_.Find(old));
    for (const size_t position : found) {
      ASSIGN_OR_RETURN(const std::string name, NewNameFor(ports_[position], old, text.substr(equals + 1)));
      if (name.empty()) return absl::InvalidArgumentError(Cat("'", ports_[position], "' would have no name"));
      if (!new_names_.try_emplace(ports_[position], model_.arena.Save(name)).second) {
        return absl::InvalidArgumentError(Cat("'", ports_[position], "' is renamed twice"));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<OriginalNames> Apply() {
    OriginalNames holders;
    Graph& graph = *model_.graph;
    std::vector<std::string_view> lasting = ports_;
    ForEachOwnValue(graph, [&](const Value& value) {
      if (value.pinned) lasting.push_back(value.name);
    });
    for (const std::string_view old : lasting) {
      const auto [holder, is_first] = holders.try_emplace(NewName(old), old);
      if (holder->second == old) continue;
      return absl::InvalidArgumentError(
          Cat("--rename: '", holder->second, "' and '", old, "' would both be named '", holder->first, "'"));
    }
    absl::flat_hash_set<Value*> values(graph.inputs.begin(), graph.inputs.end());
    values.insert(graph.output_values().begin(), graph.output_values().end());
    for (Value* value : values) {
      if (value != nullptr) value->name = NewName(value->name);
    }
    for (GraphOutput& output : graph.outputs) output.name = NewName(output.name);
    absl::erase_if(holders, [](const auto& entry) { return entry.first == entry.second; });
    return holders;
  }

 private:
  std::string_view NewName(std::string_view old) const {
    return new_names_.contains(old) ? new_names_.at(old) : old;
  }

  Model& model_;
  std::vector<std::string_view> ports_;
  NameList names_{"input or output", "inputs and outputs"};
  absl::flat_hash_map<std::string_view, std::string_view> new_names_;
};

}  // namespace

absl::StatusOr<OriginalNames> RenamePorts(Model& model, const std::vector<std::string>& texts) {
  if (texts.empty()) return OriginalNames();
  Renamer renamer(model);
  for (const std::string& text : texts) RETURN_IF_ERROR(AboutFlag("--rename", text, renamer.Read(text)));
  return renamer.Apply();
}

std::vector<std::string> ReversedRenames(const Graph& graph, const std::vector<std::string>& texts) {
  NameList names("port");
  for (const std::string_view name : PortNames(graph)) names.Add(name);
  std::vector<std::string> reversed;
  for (const std::string_view text : texts) {
    size_t equals = text.find('=');
    while (equals != std::string_view::npos && names.Match(text.substr(equals + 1)).empty()) {
      equals = text.find('=', equals + 1);
    }
    if (equals == std::string_view::npos) return {};
    reversed.push_back(Cat(text.substr(equals + 1), "=", text.substr(0, equals)));
  }
  return reversed;
}

}  // namespace onnxfold
