#include "passes/opsets/lowerings/lowerings.h"

#include <algorithm>

#include "passes/opsets/bodies.h"
#include "passes/opsets/steps/steps.h"
#include "passes/patterns/matcher.h"
#include "passes/patterns/replacement.h"
#include "passes/patterns/rule_files.h"

namespace onnxfold::opsets {
namespace {

const Lowering* FindLowering(const OpType& op) {
  for (const auto table : {AttentionLowerings, ElementwiseLowerings, IndexingLowerings,
                           NormalizationLowerings, ProductLowerings, SamplingLowerings, WindowLowerings}) {
    for (const Lowering& lowering : table()) {
      if (IsAmong(op.name, lowering.ops)) return &lowering;
    }
  }
  return nullptr;
}

// The driver tries these too, but it does not run between the steps of a conversion.
bool LowerByRuleFile(Rewriter& r, Node& node) {
  if (!node.valid || node.pinned || !node.op->domain.empty()) return false;
  for (const patterns::Forms file : patterns::BuiltInFiles()) {
    for (const patterns::Form& form : file) {
      if (!form.lowers || !node.Is(form.terms[form.root].op)) continue;
      const auto replace = [&](const patterns::Match& match) {
        r.Waive(kWaiveTarget);
        return patterns::Replace(r, form, node, match);
      };
      r.SetPosition(&node);
      const bool is_done = patterns::Matcher(r, form, node, replace, nullptr).Run();
      r.Sweep();
      if (is_done) return true;
    }
  }
  return false;
}

absl::Status NoLowering() { return absl::NotFoundError("no other ops say the same"); }

absl::Status ProposeLowering(Speller& s, Node& node) {
  if (!node.op->domain.empty() || node.op->function != nullptr) return NoLowering();
  if (node.pinned) return Cannot("it is kept");
  const Lowering* lowering = FindLowering(*node.op);
  if (lowering == nullptr) return NoLowering();
  const Signature* signature = s.rewriter().evaluator().SignatureOf(*node.op);
  if (const Objection fault = signature != nullptr ? SignatureFault(*signature, node) : std::nullopt)
    return Cannot(*fault);
  const auto is_typed = [](const Value* v) { return v == nullptr || v->fact.dtype != DType::kUndefined; };
  if (!std::ranges::all_of(node.inputs(), is_typed)) return Cannot("the type of an operand is not known");
  if (!node.valid) return Cannot("it is not valid");
  for (const Value* input : node.inputs()) {
    if (input != nullptr && lowering->needs_ranks) RETURN_IF_ERROR(RankOf(input).status());
  }
  return lowering->spell(s, node);
}

}  // namespace

absl::Status Lower(Rewriter& r, Node& node) {
  if (LowerByRuleFile(r, node)) return absl::OkStatus();
  Speller speller(r, node);
  absl::Status status = speller.Commit(ProposeLowering(speller, node));
  return absl::IsNotFound(status) && node.valid && node.op->domain.empty() ? ExpandOnnxBody(r, node) : status;
}

std::string WhyNotLowered(Rewriter& r, Node& node) {
  Speller speller(r, node);
  const absl::Status status = ProposeLowering(speller, node);
  r.Sweep();
  if (absl::IsNotFound(status) && IsAnyOf(node, {"Loop", "Scan"}))
    return "its number of rounds is not known, or too large";
  return status.ok() ? "its lowering does not fit its types or shapes" : Cat(status.message());
}

void AddLoweringRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "simplify-einsum",
       .summary = "Turns an Einsum into the MatMul, Transpose, Mul or ReduceSum that it is",
       .roots = {"Einsum"},
       .apply = SimplifyEinsum,
       .numerics = Numerics::kExact});
}

}  // namespace onnxfold::opsets
