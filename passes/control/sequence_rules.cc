// Sequences of known structure become SequenceConstruct, and their readers then take its inputs.
#include <algorithm>

#include "ir/text.h"
#include "passes/control/bodies.h"
#include "passes/control/graph_copy.h"
#include "passes/control/rules.h"
#include "passes/edit/match.h"

namespace onnxfold::control {
namespace {

// Only a sequence whose members are followed has any, which bounds their number.
std::optional<std::vector<Value*>> MembersOf(const Value* sequence) {
  if (sequence == nullptr || sequence->fact.items == nullptr) return std::nullopt;
  if (ProducerOf(sequence, "SequenceEmpty") != nullptr) return std::vector<Value*>();
  const Node* construct = ProducerOf(sequence, "SequenceConstruct");
  if (construct == nullptr || std::ranges::count(construct->inputs(), nullptr) > 0) return std::nullopt;
  return std::vector<Value*>(construct->inputs().begin(), construct->inputs().end());
}

// Where the position points among `length` members. `spare` is 1 if it may point past the last.
std::optional<int64_t> PlaceAmong(const Value* position, int64_t length, int64_t spare) {
  const Expr given = position != nullptr ? ScalarOf(position) : length + spare - 1;
  if (!given.is_constant() || given.value() < -length || given.value() >= length + spare) return std::nullopt;
  return given.value() < 0 ? given.value() + length : given.value();
}

bool ReadsKnownMembers(const Use& use) {
  const Node& user = *use.node;
  if (user.pinned) return false;
  if (user.Is("SequenceAt") || user.Is("SequenceErase") || user.Is("SequenceInsert")) {
    const Value* position = user.input(user.Is("SequenceInsert") ? 2 : 1);
    return position == nullptr || ScalarOf(position).is_constant();
  }
  return user.Is("ConcatFromSequence") || user.Is("SequenceLength");
}

bool DropsAxis(const Node& split) { return split.input(1) == nullptr && IntOf(split, "keepdims", 1) == 0; }

// Piece k of equal pieces starts at k times their length, however many there are.
bool SliceOutPiece(Rewriter& r, Node& at) {
  const Node* split = ProducerOf(at.input(0), "SplitToSequence");
  if (split == nullptr || at.input(0)->fact.items != nullptr || !at.input(0)->fact.ranked) return false;
  if (split->input(1) != nullptr && split->input(1)->fact.rank() != 0) return false;
  const Expr length = split->input(1) != nullptr ? ScalarOf(split->input(1)) : 1;
  const Expr position = ScalarOf(at.input(1));
  const Expr start = position * length;
  const Expr end = start + length;
  if (!length.is_constant() || !end.is_constant() || !ProvenLe(0, position) || !ProvenLe(1, length))
    return false;
  const int64_t axis = IntOf(*split, "axis", 0);
  Value* piece =
      DropsAxis(*split)
          ? r.Emit("Gather",
                   {split->input(0), r.Constant(Tensor::FromInts(DType::kInt64, {}, Ints{start.value()}))},
                   {IntAttribute("axis", axis)})
          : r.EmitSlice(split->input(0), {start.value()}, {end.value()}, {axis});
  return r.Replace(at.output(), piece);
}

// Null, with nothing emitted, if this opset's Split cannot say the lengths.
Node* EmitSplit(Rewriter& r, const Node& node, int64_t axis, const Exprs& lengths) {
  const int count = static_cast<int>(lengths.size());
  Value* input = node.input(0);
  const Attribute along = IntAttribute("axis", axis);
  if (const std::optional<Ints> numbers = ToInts(lengths)) return r.EmitSplit(input, axis, *numbers);
  Value* given = node.input(1);
  if (given != nullptr && r.opset() >= 13 && given->fact.rank() == 1 && given->fact.dtype == DType::kInt64) {
    return r.EmitNode("Split", {input, given}, {along}, count);
  }
  if (std::ranges::count(lengths, lengths[0]) != count || !ProvenLe(1, lengths[0])) return nullptr;
  if (r.opset() < 18) return r.EmitNode("Split", {input}, {along}, count);
  return r.EmitNode("Split", {input}, {along, IntAttribute("num_outputs", count)}, count);
}

}  // namespace

bool ResolveSequenceAt(Rewriter& r, Node& node) {
  const std::optional<std::vector<Value*>> members = MembersOf(node.input(0));
  if (!members) return SliceOutPiece(r, node);
  const std::optional<int64_t> place = PlaceAmong(node.input(1), std::ssize(*members), 0);
  return place && r.Replace(node, (*members)[*place]);
}

bool ResolveSequenceEdit(Rewriter& r, Node& node) {
  std::optional<std::vector<Value*>> members = MembersOf(node.input(0));
  if (!members) return false;
  const int spare = node.Is("SequenceInsert") ? 1 : 0;
  const std::optional<int64_t> place = PlaceAmong(node.input(1 + spare), std::ssize(*members), spare);
  if (!place) return false;
  if (spare == 1) {
    members->insert(members->begin() + *place, node.input(1));
  } else {
    members->erase(members->begin() + *place);
  }
  if (members->empty()) return false;
  return r.Replace(node.output(), r.Emit("SequenceConstruct", *members));
}

// Only where no sequence is left afterwards.
bool ResolveSplitToSequence(Rewriter& r, Node& node) {
  if (!std::ranges::all_of(node.output()->uses, ReadsKnownMembers)) return false;
  const auto items = node.output()->fact.items;
  if (items == nullptr || items->empty()) return false;
  const int rank = node.input(0)->fact.rank();
  const int64_t axis = (IntOf(node, "axis", 0) + rank) % rank;
  Exprs lengths;
  for (const Fact& item : *items) lengths.push_back(DropsAxis(node) ? 1 : Resolve(item.dims[axis]));
  const Node* split = EmitSplit(r, node, axis, lengths);
  if (split == nullptr) return false;
  std::vector<Value*> pieces(split->outputs().begin(), split->outputs().end());
  for (Value*& piece : pieces) piece = DropsAxis(node) ? r.EmitWithAxes("Squeeze", piece, {axis}) : piece;
  return r.Replace(node.output(), r.Emit("SequenceConstruct", pieces));
}

bool ResolveConcatFromSequence(Rewriter& r, Node& node) {
  std::optional<std::vector<Value*>> members = MembersOf(node.input(0));
  if (!members || members->empty() || node.attribute("axis") == nullptr) return false;
  const int64_t axis = IntOf(node, "axis", 0);
  if (IntOf(node, "new_axis", 0) != 0) {
    for (Value*& member : *members) member = r.EmitWithAxes("Unsqueeze", member, {axis});
  }
  return r.Replace(node.output(), r.Emit("Concat", *members, {IntAttribute("axis", axis)}));
}

// The body runs once for each member, so it is copied as often. Only where no sequence is left afterwards.
bool ResolveSequenceMap(Rewriter& r, Node& node) {
  constexpr int64_t kMostCopiedNodes = 1024;
  Graph& body = SubgraphOf(node, "body");
  const auto first = node.input(0)->fact.items;
  if (first == nullptr || first->empty() || std::ssize(*first) * CountNodes(body) > kMostCopiedNodes)
    return false;
  const auto is_known = [&](const Value* input) {
    return input != nullptr && (input->fact.is_tensor() ||
                                (input->fact.kind == ValueKind::kSequence && input->fact.items != nullptr &&
                                 input->fact.items->size() == first->size()));
  };
  const auto resolves = [](const Value* output) {
    return output == nullptr || std::ranges::all_of(output->uses, [](const Use& use) {
             return ReadsKnownMembers(use) || use.node->Is("SequenceMap");
           });
  };
  if (!std::ranges::all_of(node.inputs(), is_known) || !MayDissolve(node) || !MayRepeat(body)) return false;
  if (!IsAvoided(r.settings(), *node.op) && !std::ranges::all_of(node.outputs(), resolves)) return false;
  LiftConstants(body);
  std::vector<std::vector<Value*>> members(node.outputs().size());
  for (int64_t k = 0; k < std::ssize(*first); ++k) {
    std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
    Value* position = r.Constant(Tensor::FromInts(DType::kInt64, {}, Ints{k}));
    for (Value*& input : inputs) {
      if (!input->fact.is_tensor()) input = Settled(r, r.Emit("SequenceAt", {input, position}));
    }
    const std::vector<Value*> results = GraphCopier(r, node, Cat(NameOf(node), "/", k)).Run(body, inputs);
    for (size_t i = 0; i < members.size(); ++i) members[i].push_back(results[i]);
  }
  for (size_t i = 0; i < members.size(); ++i) {
    if (IsWanted(node.output(i))) r.Rewire(node.output(i), r.Emit("SequenceConstruct", members[i]));
  }
  r.Remove(node);
  return true;
}

bool ResolveOptional(Rewriter& r, Node& node) {
  const Node* wrap = ProducerOf(node.input(0), "Optional");
  Value* element = wrap != nullptr ? wrap->input(0) : node.input(0);
  if (element == nullptr) return false;
  if (!element->fact.is_tensor() && element->fact.kind != ValueKind::kSequence) return false;
  return r.Replace(node.output(), element);
}

}  // namespace onnxfold::control
