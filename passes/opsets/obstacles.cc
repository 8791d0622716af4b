#include "passes/opsets/obstacles.h"

#include <vector>

#include "absl/strings/str_join.h"
#include "ir/text.h"
#include "passes/edit/match.h"

namespace onnxfold::opsets {

std::string ListObstacles(const Model& model, const Obstacles& obstacles) {
  using Kind = std::pair<std::string_view, std::string_view>;  // The op and the reason.
  std::vector<Kind> kinds;
  absl::flat_hash_map<Kind, std::vector<std::string>> names;
  for (const Graph* root : model.RootGraphs()) {
    root->ForEachNode([&](const Node& node) {
      const auto found = obstacles.find(&node);
      if (found == obstacles.end()) return;
      const Kind kind = {node.op->name, found->second};
      if (!names.contains(kind)) kinds.push_back(kind);
      const std::string place =
          root->function != nullptr ? Cat(" in the function '", root->function->name, "'") : "";
      names[kind].push_back(Cat("'", NameOf(node), "'", place));
    });
  }
  std::string text;
  for (const Kind& kind : kinds) {
    text += Cat(text.empty() ? "" : "; ", kind.first, names[kind].size() == 1 ? " node " : " nodes ",
                absl::StrJoin(names[kind], ", "), ": ", kind.second);
  }
  return text;
}

}  // namespace onnxfold::opsets
