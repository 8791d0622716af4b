// A hidden initializer has the role of an input's default, and is no input.
#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "passes/declarations/declarations.h"
#include "passes/edit/rewriter.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {
namespace {

// An initializer has its tensor's own name. A Constant node's value has the node's, however the two are
// spelled.
bool IsInitializerOfFile(const Value& value) {
  return value.stored != nullptr && value.name.data() == value.stored->name.data();
}

}  // namespace

absl::Status HideInitializers(Rewriter& rewriter) {
  const Settings& settings = rewriter.settings();
  if (!settings.keep_initializers) return absl::OkStatus();
  const auto hide = [](Value& value) {
    value.role = ValueRole::kDefaulted;
    value.fact = Fact::OfShape(value.stored->tensor.dtype(), ToExprs(value.stored->tensor.dims()));
  };
  std::erase_if(rewriter.model().graph->inputs, [&](Value* input) {
    const bool is_weight =
        input->is_constant() || (input->role == ValueRole::kDefaulted && settings.freeze_initializers);
    if (is_weight) hide(*input);
    return is_weight;
  });
  rewriter.model().graph->ForEachGraph([&](const Graph& graph) {
    for (Value* value : graph.initializers) {
      if (value->is_constant() && IsInitializerOfFile(*value)) hide(*value);
    }
  });
  return absl::OkStatus();
}

absl::Status RestoreInitializers(Rewriter& rewriter) {
  if (!rewriter.settings().keep_initializers) return absl::OkStatus();
  rewriter.model().graph->ForEachGraph([](Graph& graph) {
    const absl::flat_hash_set<const Value*> inputs(graph.inputs.begin(), graph.inputs.end());
    std::erase_if(graph.initializers, [&](Value* value) {
      if (value->role != ValueRole::kDefaulted || inputs.contains(value)) return false;
      value->role = ValueRole::kConstant;
      value->fact = Fact::OfConstant(value->stored->tensor);
      return value->uses.empty() && !value->pinned;
    });
  });
  return absl::OkStatus();
}

}  // namespace onnxfold
