// Runs a graph on facts without changing it.
#pragma once

#include <span>
#include <vector>

#include "kernels/evaluation/evaluator.h"

namespace onnxfold {

struct Interpretation {
  std::vector<Fact> outputs;
  bool random = false;  // Some node was random or unknown.
};

// One run of a subgraph, whose captured values come from `outer`. Each node costs the run's work.
// It is declined if that runs out, or if a node is invalid. New symbols belong to a deeper scope.
absl::StatusOr<Interpretation> Interpret(Evaluator& evaluator, const Graph& subgraph,
                                         std::span<const Fact> inputs, Scope* outer);

// One call of a function, with the call's attributes bound.
absl::StatusOr<Interpretation> InterpretFunction(Evaluator& evaluator, const Function& function,
                                                 const Call& call);

// Forgets every dim and element that holds a symbol of a scope deeper than `scope`.
void ForgetInnerSymbols(Fact& fact, int scope);

}  // namespace onnxfold
