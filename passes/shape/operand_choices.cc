#include "passes/shape/operand_choices.h"

#include <algorithm>

#include "ir/expr_pool.h"
#include "passes/edit/match.h"

namespace onnxfold {
namespace {

void Allow(Slot& slot, Expr value) {
  if (value.known() && std::ranges::count(slot, value) == 0) slot.push_back(value);
}

// Each slot gives the dim that the original target gave. An empty one has no entry that does.
std::vector<Slot> ExplicitTarget(const Node& reshape, bool allow_zero, bool copy_dims) {
  const Exprs& from = reshape.input(0)->fact.dims;
  const Exprs& to = reshape.output()->fact.dims;
  const Exprs& given = reshape.input(1)->fact.elements;
  const bool same_mode = allow_zero == (IntOf(reshape, "allowzero", 0) != 0);
  std::vector<Slot> slots(to.size());
  for (size_t i = 0; i < to.size(); ++i) {
    const bool is_kept = i < from.size() && ProvenEqual(from[i], to[i]);
    if (to[i].is_constant() && to[i] != 0) Allow(slots[i], to[i]);
    if (is_kept && !allow_zero && copy_dims) Allow(slots[i], 0);
    if (same_mode && ProvenLe(0, given[i])) Allow(slots[i], given[i]);
    if (allow_zero || is_kept || ProvenLe(1, to[i])) Allow(slots[i], to[i]);
  }
  return slots;
}

void AddReshapeChoices(const Node& node, const Settings& settings, std::vector<OperandChoice>& choices) {
  const Exprs& to = node.output()->fact.dims;
  if (to.size() != node.input(1)->fact.elements.size()) return;
  const bool had_allowzero = IntOf(node, "allowzero", 0) != 0;
  const int64_t maybe_empty = std::ranges::count_if(to, [](Expr dim) { return !ProvenLe(1, dim); });
  for (const bool allow_zero : {false, true}) {
    if (allow_zero && !had_allowzero) continue;
    const OperandChoice all_explicit = {ExplicitTarget(node, allow_zero, !settings.no_reshape_zero),
                                        had_allowzero && !allow_zero};
    const auto add_if_whole = [&](const OperandChoice& choice) {
      if (std::ranges::none_of(choice.slots, &Slot::empty)) choices.push_back(choice);
    };
    add_if_whole(all_explicit);
    for (size_t i = 0; i < to.size(); ++i) {
      // A -1 is undefined beside a dim of 0, unless the original has shown that there is none.
      const bool was_inferred = !had_allowzero && node.input(1)->fact.elements[i] == -1;
      const bool others_are_positive = maybe_empty == (ProvenLe(1, to[i]) ? 0 : 1);
      if (ConstantIn(all_explicit.slots[i]) || !(was_inferred || others_are_positive)) continue;
      OperandChoice inferred = all_explicit;
      inferred.slots[i] = {-1};
      add_if_whole(inferred);
    }
  }
}

void AddExpandChoices(const Node& node, std::vector<OperandChoice>& choices) {
  const Exprs& from = node.input(0)->fact.dims;
  const Exprs& to = node.output()->fact.dims;
  const Exprs& given = node.input(1)->fact.elements;
  if (to.size() != std::max(from.size(), given.size())) return;
  OperandChoice choice = {std::vector<Slot>(to.size())};
  for (size_t back = 1; back <= to.size(); ++back) {
    Slot& slot = choice.slots[to.size() - back];
    const Expr dim = to[to.size() - back];
    if (back <= from.size() && ProvenEqual(from[from.size() - back], dim)) Allow(slot, 1);
    Allow(slot, back <= given.size() ? given[given.size() - back] : 1);
    Allow(slot, dim);
  }
  choices.push_back(choice);
  // Leading 1s say nothing where the input has the rank already.
  while (from.size() == to.size() && choice.slots.size() > 1 &&
         std::ranges::count(choice.slots[0], Expr(1)) > 0) {
    choice.slots.erase(choice.slots.begin());
    choices.push_back(choice);
  }
}

// With a positive step, a start or an end counts from the back if negative, and is clamped to the axis.
void AllowSameBounds(Slot& slot, Expr bound, Expr length) {
  if (ProvenLe(length, bound)) Allow(slot, kInt64Max);
  if (ProvenLe(0, bound) && ProvenLt(bound, length)) Allow(slot, bound - length);
  if (ProvenLt(bound, 0) && ProvenLe(0, bound + length)) Allow(slot, bound + length);
  if (ProvenLt(bound, 0) && ProvenLe(bound + length, 0)) Allow(slot, 0);
  const ExprNode* clamped = NodeOfKind(bound, ExprKind::kMin);
  if (clamped == nullptr || clamped->terms.size() != 2 || !ProvenLe(0, bound)) return;
  for (size_t i = 0; i < 2; ++i) {
    if (ProvenLe(length, clamped->operand(i))) Allow(slot, clamped->operand(1 - i));
  }
}

void AddSliceChoices(const Node& node, size_t input, std::vector<OperandChoice>& choices) {
  const Fact& data = node.input(0)->fact;
  const Fact& bounds = node.input(input)->fact;
  const std::optional<Ints> axes = IntsOf(node, "", 3);
  const std::optional<Ints> steps = IntsOf(node, "", 4);
  const size_t count = bounds.elements.size();
  if (!axes || !steps || (!axes->empty() && axes->size() != count) ||
      (!steps->empty() && steps->size() != count))
    return;
  OperandChoice choice = ExactChoice(bounds);
  for (size_t i = 0; i < count; ++i) {
    int64_t axis = axes->empty() ? static_cast<int64_t>(i) : (*axes)[i];
    axis += axis < 0 ? data.rank() : 0;
    if (axis < 0 || axis >= data.rank() || (!steps->empty() && (*steps)[i] <= 0)) continue;
    AllowSameBounds(choice.slots[i], bounds.elements[i], data.dims[axis]);
  }
  choices.push_back(std::move(choice));
}

// An index in range means the same from either end.
void AddGatherChoices(const Node& node, std::vector<OperandChoice>& choices) {
  const Fact& data = node.input(0)->fact;
  int64_t axis = IntOf(node, "axis", 0);
  axis += axis < 0 ? data.rank() : 0;
  constexpr int64_t kNegativeIndicesSince = 11;
  if (axis < 0 || axis >= data.rank() || node.op->version < kNegativeIndicesSince) return;
  OperandChoice choice = ExactChoice(node.input(1)->fact);
  for (Slot& slot : choice.slots) {
    // At length - 1 = -1 the axis is empty, and the original has failed.
    const Expr from_back = slot[0] - data.dims[axis];
    if (from_back == -1 || (from_back.is_constant() && from_back.value() < 0 && ProvenLe(0, slot[0]))) {
      Allow(slot, from_back);
    }
  }
  choices.push_back(std::move(choice));
}

}  // namespace

OperandChoice ExactChoice(const Fact& operand) {
  OperandChoice choice;
  for (const Expr element : operand.elements) choice.slots.push_back({element});
  return choice;
}

std::vector<OperandChoice> ChoicesFor(const Node& node, size_t input, const Settings& settings) {
  const Fact& operand = node.input(input)->fact;
  std::vector<OperandChoice> choices;
  const bool is_known = node.valid && input > 0 && node.input(0) != nullptr &&
                        node.input(0)->fact.has_shape() && node.output() != nullptr &&
                        node.output()->fact.has_shape() && operand.dtype == DType::kInt64 &&
                        operand.rank() <= 1;
  if (is_known && node.Is("Gather")) AddGatherChoices(node, choices);
  if (is_known && operand.rank() == 1) {
    if (node.Is("Reshape")) AddReshapeChoices(node, settings, choices);
    if (node.Is("Expand")) AddExpandChoices(node, choices);
    if (node.Is("Slice") && input <= 2) AddSliceChoices(node, input, choices);
  }
  choices.push_back(ExactChoice(operand));
  return choices;
}

std::optional<int64_t> ConstantIn(const Slot& slot) {
  const auto found = std::ranges::find_if(slot, &Expr::is_constant);
  return found != slot.end() ? std::optional(found->value()) : std::nullopt;
}

std::optional<Ints> ConstantIn(std::span<const Slot> slots) {
  Ints numbers;
  for (const Slot& slot : slots) {
    const std::optional<int64_t> number = ConstantIn(slot);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace onnxfold
