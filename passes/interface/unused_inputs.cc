#include "passes/interface/unused_inputs.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "passes/edit/rewriter.h"
#include "passes/pipeline/settings.h"
#include "passes/shape/builder.h"

namespace onnxfold {
namespace {

bool IsOnlyMeasured(const Value& input) {
  return std::ranges::all_of(input.uses, [](const Use& use) {
    const Node& node = *use.node;
    return (node.Is("Shape") || node.Is("Size")) && node.output() != nullptr &&
           !node.output()->fact.elements.empty();
  });
}

// Takes the dims that are read from `input` from the inputs that stay. False if they do not have them.
bool MeasureOthers(Rewriter& r, ShapeBuilder& builder, const Value& input) {
  std::vector<std::pair<Value*, Value*>> replacements;
  for (const Use& use : input.uses) {
    Value* old = use.node->output();
    std::vector<Slot> slots;
    for (const Expr dim : old->fact.elements) slots.push_back({Resolve(dim)});
    Piece* piece = old->fact.rank() == 0 ? builder.Element(slots[0], 0) : builder.Vector(slots);
    if (piece == nullptr) return false;
    builder.Adopt(piece);
    replacements.emplace_back(old, Plan::Emit(r, *piece));
  }
  for (const auto& [old, value] : replacements) r.Replace(old, value);
  return !r.Commit(Numerics::kExact);
}

}  // namespace

absl::Status DropUnusedInputs(Rewriter& r) {
  const Settings& settings = r.settings();
  if (!settings.drop_unused_inputs && settings.inputs.empty()) return absl::OkStatus();
  Graph& graph = *r.model().graph;
  const absl::flat_hash_set<std::string_view> named(settings.inputs.begin(), settings.inputs.end());
  const auto may_go = [&](const Value* input) {
    return !input->is_constant() && !input->pinned && !named.contains(input->name);
  };

  r.SetPosition(graph.first());
  Plan plan;
  ShapeBuilder builder(plan, r.opset());
  std::vector<Value*> measured;
  for (Value* input : graph.inputs) {
    if (input->is_constant()) continue;
    input->fact.ResolveAll();
    if (may_go(input) && input->fact.constant && !input->uses.empty()) {
      r.Replace(input, r.Constant(input->fact.constant));
      r.Commit(Numerics::kExact);
    } else if (may_go(input) && IsOnlyMeasured(*input)) {
      measured.push_back(input);
    } else {
      builder.Offer(input);
    }
  }
  for (Value* input : measured) {
    if (!MeasureOthers(r, builder, *input)) builder.Offer(input);
  }
  r.Sweep();

  const auto goes = [&](const Value* input) { return may_go(input) && input->uses.empty(); };
  absl::flat_hash_set<const Value*> gone;
  std::erase_if(graph.inputs, [&](const Value* input) { return goes(input) && gone.insert(input).second; });
  std::erase_if(graph.initializers, [&](const Value* value) { return gone.contains(value); });
  if (!gone.empty()) r.NoteEdit();
  return absl::OkStatus();
}

}  // namespace onnxfold
