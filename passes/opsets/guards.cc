#include "passes/opsets/guards.h"

#include <algorithm>
#include <vector>

#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/pipeline/settings.h"

namespace onnxfold::opsets {
namespace {

// One that the value reaches with its last bits intact, within a few nodes.
const Node* DynamicQuantizerAfter(const Value& value) {
  constexpr size_t kMostVisited = 32;
  std::vector<const Value*> reached = {&value};
  for (size_t i = 0; i < reached.size() && i < kMostVisited; ++i) {
    const std::span<const Use> uses = reached[i]->uses;
    for (const Use& use : uses.first(std::min(uses.size(), kMostVisited))) {
      if (use.node->is_sink()) continue;
      if (use.node->Is("DynamicQuantizeLinear")) return use.node;
      if (use.node->output() != nullptr && use.node->Has(kPointwise | kMovesData | kView | kSelects))
        reached.push_back(use.node->output());
    }
  }
  return nullptr;
}

}  // namespace

Objection CheckDynamicQuantization(CommitContext& context, const Edit& edit) {
  if (context.settings.opset == 0 || edit.numerics != Numerics::kRounds || edit.is_fold) return std::nullopt;
  for (const Edit::Replacement& replacement : edit.replaced) {
    if (const Node* quantizer = DynamicQuantizerAfter(*replacement.old))
      return Cat("the DynamicQuantizeLinear node '", NameOf(*quantizer),
                 "' would magnify a change in the last bit");
  }
  return std::nullopt;
}

}  // namespace onnxfold::opsets
