// The rewrites of control flow, sequences and local functions.
#pragma once

#include "passes/edit/rewriter.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold::control {

bool InlineDecidedIf(Rewriter& r, Node& node);
bool TrimIfOutputs(Rewriter& r, Node& node);
bool InlineShortLoop(Rewriter& r, Node& node);
bool TrimRounds(Rewriter& r, Node& node);
bool StackLoopLists(Rewriter& r, Node& node);
absl::Status UnrollLoops(Rewriter& r);

bool ResolveSequenceAt(Rewriter& r, Node& node);
bool ResolveSequenceEdit(Rewriter& r, Node& node);
bool ResolveSplitToSequence(Rewriter& r, Node& node);
bool ResolveConcatFromSequence(Rewriter& r, Node& node);
bool ResolveSequenceMap(Rewriter& r, Node& node);
bool ResolveOptional(Rewriter& r, Node& node);

absl::Status InlineFunctions(Rewriter& r);
absl::Status RemoveUnusedFunctions(Rewriter& r);

// The one element of an integer or bool value, or Unknown.
inline Expr ScalarOf(const Value* value) {
  if (value == nullptr || value->fact.StaticCount() != 1) return Expr::Unknown();
  const std::optional<Exprs> elements = value->fact.IntElements();
  return elements ? elements->front() : Expr::Unknown();
}

}  // namespace onnxfold::control
