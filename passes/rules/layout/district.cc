#include "passes/rules/layout/district.h"

#include <algorithm>
#include <array>

#include "passes/commit/steps.h"
#include "passes/edit/match.h"
#include "passes/edit/shapes.h"
#include "passes/rules/layout/arrangement.h"
#include "passes/rules/layout/cut.h"
#include "passes/rules/layout/permutable.h"
#include "passes/rules/operands.h"

namespace onnxfold {
namespace {

// These bound the work for one Transpose. A longer chain changes over piece by piece.
constexpr size_t kMostMembers = 64;
// A table that every layer reads would join them all.
constexpr size_t kMostReaders = kFewUses;
constexpr int kFirstMember = Cut::kMoves + 1;

// Whether the permutation moves only axes of length 1, so that a view can do its work.
bool IsViewPermutation(std::span<const Expr> dims, const Ints& perm) {
  Ints long_axes;
  for (const int64_t axis : perm) {
    if (dims[axis] != Expr(1)) long_axes.push_back(axis);
  }
  return std::ranges::is_sorted(long_axes);
}

Value* EmitTransposeIfNeeded(Rewriter& rewriter, Value* value, const Ints& perm) {
  return std::ranges::is_sorted(perm) ? value
                                      : rewriter.Emit("Transpose", {value}, {IntsAttribute("perm", perm)});
}

// The permutation that has the effect of `first` and then `second`.
Ints Composed(const Ints& first, const Ints& second) { return Permuted(first, second); }

// The commit keeps such a node where it is, and would decline the move of all the others with it.
bool TouchesQuantizePair(const Node& node) {
  const auto is_dequantized = [](const Value* value) {
    return value != nullptr && value->producer != nullptr && value->producer->Has(kDequantizes);
  };
  const Node* user = SoleUserOf(node.output());
  return !node.Has(kMovesData) &&
         (std::ranges::any_of(node.inputs(), is_dequantized) || (user != nullptr && user->Has(kQuantizes)));
}

}  // namespace

District::District(Rewriter& rewriter, Value* seed, Ints perm, Numerics weakest)
    : rewriter_(rewriter), graph_(&rewriter.graph()), perm_(std::move(perm)), weakest_(weakest) {
  AddLink(seed, perm_);
  // Admit adds links.
  for (size_t i = 0; i < links_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    const Value* value = links_[i].value;
    if (links_[i].perm.size() != perm_.size()) continue;
    Admit(value->producer);
    if (value->uses.size() > kMostReaders) continue;
    for (const Use& use : value->uses) {
      if (use.index < PermutedInputsOf(*use.node).size()) Admit(use.node);
    }
  }
}

void District::Admit(Node* node) {
  if (node == nullptr || node->graph() != graph_ || members_.size() == kMostMembers || items_.contains(node))
    return;
  const std::optional<Numerics> numerics = NumericsWhenPermuted(*node, perm_);
  if (!numerics || *numerics > weakest_ || TouchesQuantizePair(*node)) return;
  items_[node] = kFirstMember + static_cast<int>(members_.size());
  members_.push_back({node, *numerics});
  for (Value* operand : PermutedInputsOf(*node)) {
    if (!operand->is_constant()) AddLink(operand, perm_);
  }
  for (Value* result : node->outputs()) AddLink(result, PermutationAfter(*node, perm_));
}

// A value whose two forms are the same links nothing.
void District::AddLink(Value* value, const Ints& perm) {
  const Exprs& dims = value->fact.dims;
  if (HasOneElement(value) || (IsViewPermutation(dims, perm) && Permuted(dims, perm) == dims)) return;
  if (link_of_.try_emplace(value, links_.size()).second) links_.push_back({value, perm});
}

int District::ItemOf(const Node* node) const {
  const auto found = items_.find(node);
  return found != items_.end() ? found->second : Cut::kStays;
}

// One between two links would have to follow both.
bool District::IsAdapter(const Node* node, const Value* far_side, const Link& link) const {
  if (!node->checked || node->pinned || node->graph() != graph_ || node->output()->pinned ||
      link_of_.contains(far_side)) {
    return false;
  }
  if (node->Is("Transpose")) return PermutationOf(*node).has_value();
  if (!IsView(node) || !IsViewPermutation(link.value->fact.dims, link.perm)) return false;
  return far_side == node->output() ? rewriter_.CanView(link.moved_dims, far_side->fact.dims)
                                    : rewriter_.CanView(far_side->fact.dims, link.moved_dims);
}

void District::Describe(Link& link) {
  const Value* value = link.value;
  link.moved_dims = Permuted(value->fact.dims, link.perm);
  // An adapter whose other side is the moved form is bound to that side. Any other is free.
  const auto note_adapter = [&](const Node& node, const Value* far_side, const Ints& needless) {
    if (node.Is("Transpose") ? PermutationOf(node) == needless
                             : ProvenEqual(far_side->fact.dims, link.moved_dims))
      link.items.push_back(Cut::kMoves);
  };
  const Node* producer = AnyProducerOf(value);
  if (producer != nullptr && IsAdapter(producer, producer->input(0), link)) {
    link.adapter = producer;
    note_adapter(*producer, producer->input(0), Inverse(link.perm));
  } else {
    link.items.push_back(ItemOf(value->producer));
  }
  if (value->pinned || value->uses.size() > kMostReaders) {
    link.items.push_back(Cut::kStays);
    for (const Member& member : members_) {
      if (std::ranges::count(PermutedInputsOf(*member.node), value) > 0)
        link.items.push_back(ItemOf(member.node));
    }
    return;
  }
  for (const Use& use : value->uses) {
    Node* user = use.node;
    if (user->Is("Shape") && user->checked && !user->pinned && user->graph() == graph_ &&
        !user->output()->pinned) {
      link.readers.push_back(user);
    } else if (use.index == 0 && IsAdapter(user, user->output(), link) && !user->output()->uses.empty()) {
      link.readers.push_back(user);
      note_adapter(*user, user->output(), link.perm);
    } else {
      link.items.push_back(use.index < PermutedInputsOf(*user).size() ? ItemOf(user) : Cut::kStays);
    }
  }
}

bool District::Plan() {
  if (members_.empty()) return false;
  Cut cut(kFirstMember + static_cast<int>(members_.size()));
  int cost = 0;
  for (Link& link : links_) {
    Describe(link);
    const auto has = [&](bool moves) { return IsOnSide(link, moves); };
    cost += has(true) && has(false) ? 1 : 0;
    cut.AddGroup(link.items);
  }
  if (cut.Solve(cost) >= cost) return false;
  for (Member& member : members_) member.moves = cut.Moves(ItemOf(member.node));
  return true;
}

// Whether anything needs the link in that form.
bool District::IsOnSide(const Link& link, bool moves) const {
  return std::ranges::any_of(link.items, [&](int item) {
    return (item < kFirstMember ? item == Cut::kMoves : members_[item - kFirstMember].moves) == moves;
  });
}

Numerics District::numerics() const {
  Numerics weakest = Numerics::kExact;
  for (const Member& member : members_) {
    if (member.moves) weakest = std::max(weakest, member.numerics);
  }
  return weakest;
}

bool District::MovesStep() const {
  return std::ranges::any_of(members_,
                             [](const Member& member) { return member.moves && IsStep(*member.node); });
}

Value* District::MovedForm(Link& link) {
  if (link.moved != nullptr) return link.moved;
  if (link.adapter == nullptr) return link.moved = EmitTransposeIfNeeded(rewriter_, link.value, link.perm);
  Value* source = link.adapter->input(0);
  link.moved =
      link.adapter->Is("Transpose")
          ? EmitTransposeIfNeeded(rewriter_, source, Composed(*PermutationOf(*link.adapter), link.perm))
          : rewriter_.EmitView(source, link.moved_dims);
  return link.moved;
}

Value* District::MovedOperand(Value* operand) {
  if (HasOneElement(operand)) return operand;
  if (const auto found = link_of_.find(operand); found != link_of_.end())
    return MovedForm(links_[found->second]);
  if (!operand->is_constant()) return operand;
  const Ints dims = *ToInts(WithRank(operand->fact.dims, static_cast<int>(perm_.size())));
  Tensor moved = rewriter_.evaluator().Compute("Transpose", std::array{operand->fact.constant.Reshaped(dims)},
                                               std::array{IntsAttribute("perm", perm_)});
  return moved ? rewriter_.Constant(std::move(moved)) : nullptr;
}

bool District::MoveMember(const Node& node) {
  std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
  for (size_t i = 0; i < PermutedInputsOf(node).size(); ++i) {
    if ((inputs[i] = MovedOperand(inputs[i])) == nullptr) return false;
  }
  const Node* moved = EmitPermuted(rewriter_, node, inputs, perm_);
  if (moved == nullptr) return false;
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    const auto found = link_of_.find(node.output(i));
    if (found == link_of_.end()) {
      rewriter_.Replace(node.output(i), moved->output(i));
      continue;
    }
    Link& link = links_[found->second];
    link.moved = moved->output(i);
    if (IsOnSide(link, false))
      rewriter_.Replace(link.value, EmitTransposeIfNeeded(rewriter_, link.moved, Inverse(link.perm)));
  }
  return true;
}

bool District::MoveReader(Node& reader) {
  Link& link = links_[link_of_.at(reader.input(0))];
  Value* moved = MovedForm(link);
  if (moved == nullptr) return false;
  if (IsView(&reader))
    return rewriter_.Replace(reader, rewriter_.EmitView(moved, reader.output()->fact.dims));
  const Ints back = Inverse(link.perm);
  if (reader.Is("Transpose"))
    return rewriter_.Replace(reader,
                             EmitTransposeIfNeeded(rewriter_, moved, Composed(back, *PermutationOf(reader))));
  // The rebuilding of shapes merges this Gather with what follows it.
  const int64_t rank = std::ssize(back);
  const AxisRange part =
      Clamped({.start = IntOf(reader, "start", 0), .end = IntOf(reader, "end", rank)}, rank);
  Value* positions = rewriter_.IntVector(Ints(back.begin() + part.start, back.begin() + part.end));
  return rewriter_.Replace(reader, rewriter_.Emit("Gather", {rewriter_.Emit("Shape", {moved}), positions}));
}

bool District::Propose() {
  std::vector<Node*> nodes;
  for (const Member& member : members_) {
    if (member.moves) nodes.push_back(member.node);
  }
  for (const Link& link : links_) {
    const bool is_touched = std::ranges::any_of(
        link.items, [&](int item) { return item >= kFirstMember && members_[item - kFirstMember].moves; });
    if (!is_touched) continue;
    const bool keeps_old_form = IsOnSide(link, false);
    for (Node* reader : link.readers) {
      if (!keeps_old_form || !reader->Is("Shape")) nodes.push_back(reader);
    }
  }
  std::ranges::sort(nodes, [](const Node* a, const Node* b) { return a->IsBefore(*b); });
  rewriter_.Weaken(numerics());
  return std::ranges::all_of(nodes, [&](Node* node) {
    rewriter_.SetPosition(node);
    return items_.contains(node) ? MoveMember(*node) : MoveReader(*node);
  });
}

}  // namespace onnxfold
