#include "passes/control/rules.h"

namespace onnxfold {

void AddControlRules(Pipeline& pipeline) {
  constexpr std::string_view kSequences = "resolve-sequences";
  constexpr std::string_view kSequencesSummary =
      "Turns sequence ops of known structure into plain tensor ops";
  pipeline.rules.insert(
      pipeline.rules.end(),
      {{"inline-if",
        "Replaces an If whose condition is proven by the branch that it takes",
        {"If"},
        control::InlineDecidedIf,
        Numerics::kExact},
       {"trim-if",
        "Drops an If's outputs that are unused, or the same in both branches",
        {"If"},
        control::TrimIfOutputs,
        Numerics::kExact},
       {"inline-loop",
        "Replaces a Loop of no round by its inputs, and a Loop of one by its body",
        {"Loop"},
        control::InlineShortLoop,
        Numerics::kExact},
       {"trim-loop",
        "Drops the values of a Loop or a Scan that are unused, or that no round changes",
        {"Loop", "Scan"},
        control::TrimRounds,
        Numerics::kExact},
       {"stack-loop-list",
        "Makes a Loop's own stacked output of a list that it fills, and that is then joined",
        {"Loop"},
        control::StackLoopLists,
        Numerics::kExact},
       {kSequences, kSequencesSummary, {"SequenceMap"}, control::ResolveSequenceMap, Numerics::kExact},
       {kSequences, kSequencesSummary, {"SequenceAt"}, control::ResolveSequenceAt, Numerics::kExact},
       {kSequences,
        kSequencesSummary,
        {"SequenceInsert", "SequenceErase"},
        control::ResolveSequenceEdit,
        Numerics::kExact},
       {kSequences,
        kSequencesSummary,
        {"SplitToSequence"},
        control::ResolveSplitToSequence,
        Numerics::kExact},
       {kSequences,
        kSequencesSummary,
        {"ConcatFromSequence"},
        control::ResolveConcatFromSequence,
        Numerics::kExact},
       {"resolve-optionals",
        "Reads an optional's element where it was put in",
        {"OptionalGetElement"},
        control::ResolveOptional,
        Numerics::kExact}});
  pipeline.passes.push_back(
      {.name = "unroll-loops",
       .summary = "Writes out the rounds of a short Loop or Scan, or of one that is to be avoided",
       .run = control::UnrollLoops});
  pipeline.passes.push_back(
      {.name = "inline-functions",
       .summary = "Inlines the calls that let more fold, or all with --inline-functions",
       .run = control::InlineFunctions});
  pipeline.passes.push_back({.name = "remove-unused-functions",
                             .summary = "Removes the local functions that nothing calls",
                             .run = control::RemoveUnusedFunctions});
}

}  // namespace onnxfold
