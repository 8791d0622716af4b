// Rebuilds the shape operands that survive, all together, and keeps each group of them that gets smaller.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "passes/edit/match.h"
#include "passes/shape/builder.h"
#include "passes/shape/rules.h"

namespace onnxfold {
namespace {

uint32_t NewestSymbol(std::span<Value* const> values) {
  uint32_t newest = 0;
  const auto note = [&](Expr e) {
    if (e.node() != nullptr) newest = std::max(newest, e.node()->newest_symbol);
  };
  for (const Value* value : values) {
    if (value == nullptr) continue;
    std::ranges::for_each(value->fact.dims, note);
    std::ranges::for_each(value->fact.elements, note);
  }
  return newest;
}

// A node that brings a new symbol is the only place to read it from.
bool MustStay(const Node& node) {
  const auto is_pinned = [](const Value* value) { return value != nullptr && value->pinned; };
  return node.pinned || !node.valid || node.has_subgraphs() ||
         std::ranges::any_of(node.outputs(), is_pinned) ||
         NewestSymbol(node.outputs()) > NewestSymbol(node.inputs());
}

// One ConstantOfShape makes it, in a type that runtimes have a kernel for.
bool IsFill(const Fact& fact) {
  constexpr DType kTypes[] = {DType::kFloat, DType::kFloat16, DType::kDouble,
                              DType::kInt32, DType::kInt64,   DType::kBool};
  return fact.splat && fact.has_shape() && fact.elements.empty() &&
         std::ranges::count(kTypes, fact.dtype) > 0;
}

// An int64 scalar or vector of known expressions, or one Cast from it.
bool IsShapeVector(const Fact& fact) {
  const bool has_plain_type = fact.dtype == DType::kInt64 || fact.dtype == DType::kInt32 ||
                              (fact.dtype == DType::kFloat && fact.denominator == 1);
  return has_plain_type && !fact.elements.empty() && fact.rank() <= 1;
}

Piece* GroupOf(Piece* piece) {
  while (piece->group != nullptr) {
    if (piece->group->group != nullptr) piece->group = piece->group->group;
    piece = piece->group;
  }
  return piece;
}

void JoinGroups(Piece* a, Piece* b) {
  if (a->kind < Piece::Kind::kOld || b->kind < Piece::Kind::kOld) return;
  a = GroupOf(a);
  b = GroupOf(b);
  if (a != b) a->group = b;
}

class Rebuilder {
 public:
  Rebuilder(Rewriter& rewriter, Graph& graph)
      : r_(rewriter), graph_(graph), builder_(plan_, graph.OpsetVersion()) {}

  void Run() {
    if (!FindWhatStays()) return;
    for (Value* input : graph_.inputs) Offer(input);
    for (Node* node = graph_.first();; node = node->next()) {
      for (Value* input : node->inputs()) {
        if (input != nullptr && input->graph != &graph_) Offer(input);
      }
      if (stays_.contains(node)) {
        ForEachRead(*node, [&](Node& reader, size_t i) { PlanOperand(*node, reader, i); });
        for (Value* output : node->outputs()) Offer(output);
      } else {
        AddOld(*node);
      }
      if (node->is_sink()) break;
    }
    Commit();
  }

 private:
  struct Demand {
    Node* position;
    Use use;
    Piece* old;
    Piece* chosen;
    bool drops_allowzero;
  };

  // Each read of this graph's results by the node, or by a node inside it.
  void ForEachRead(Node& node, absl::FunctionRef<void(Node&, size_t)> visit) {
    const auto reads = [&](Node& reader) {
      for (size_t i = 0; i < reader.inputs().size(); ++i) {
        const Value* input = reader.input(i);
        if (input != nullptr && input->graph == &graph_ && input->producer != nullptr) visit(reader, i);
      }
    };
    reads(node);
    node.ForEachSubgraph([&](Graph& subgraph) {
      subgraph.ForEachNode(reads);
      subgraph.ForEachGraph([&](Graph& nested) { reads(*nested.sink()); });
    });
  }

  // The other nodes matter only through shape operands. False if there are none.
  bool FindWhatStays() {
    r_.SetPosition(graph_.sink());
    const bool may_fill = r_.MayEmit("ConstantOfShape");
    bool has_demands = false;
    stays_.insert(graph_.sink());
    for (Node* node = graph_.sink(); node != nullptr; node = node->previous()) {
      if (!stays_.contains(node) && !MustStay(*node)) continue;
      stays_.insert(node);
      ForEachRead(*node, [&](Node& reader, size_t i) {
        const Fact& fact = reader.input(i)->fact;
        const bool is_demand =
            (IsShapeVector(fact) || (may_fill && IsFill(fact))) && !node->pinned && !reader.pinned;
        if (!is_demand) stays_.insert(reader.input(i)->producer);
        has_demands |= is_demand;
      });
    }
    return has_demands;
  }

  void Offer(Value* value) {
    if (value == nullptr || value->is_constant()) return;
    value->fact.ResolveAll();
    builder_.Offer(value);
  }

  void AddOld(Node& node) {
    Piece::Inputs inputs;
    for (const Value* input : node.inputs()) {
      if (const auto found = old_.find(input); found != old_.end()) inputs.push_back(found->second);
    }
    const bool is_standard = node.op->domain.empty() && !node.Has(kFromPlugin);
    // A value that is two outputs needs an Identity however it is computed.
    const bool is_second_name = node.Is("Identity") && IsGraphOutput(*node.input(0));
    const int price = is_second_name ? 0 : is_standard ? Plan::kNodePrice : Plan::kForeignNodePrice;
    if (node.outputs().size() != 1) inputs = {plan_.Old(nullptr, std::move(inputs), price)};
    for (Value* output : node.outputs()) {
      if (output == nullptr) continue;
      output->fact.ResolveAll();
      Piece* piece = old_[output] = plan_.Old(output, inputs, node.outputs().size() == 1 ? price : 0);
      builder_.OfferOld(piece, node);
    }
  }

  void Choose(Demand& demand, const std::vector<OperandChoice>& choices) {
    const Fact& fact = demand.old->value->fact;
    for (const OperandChoice& choice : choices) {
      if (demand.old->adopted || plan_.Price(demand.chosen) == 0) break;
      Piece* piece = fact.rank() == 0 ? builder_.Element(choice.slots[0], 0) : builder_.Vector(choice.slots);
      if (fact.dtype != DType::kInt64) {
        piece = plan_.New("Cast", {piece}, {static_cast<int64_t>(fact.dtype)}, {}, fact.rank());
      }
      if (builder_.Cheaper(demand.chosen, piece) == demand.chosen) continue;
      demand.chosen = piece;
      demand.drops_allowzero = choice.drops_allowzero;
    }
  }

  void PlanOperand(Node& position, Node& reader, size_t index) {
    const Fact& fact = reader.input(index)->fact;
    const auto old = old_.find(reader.input(index));
    if (old == old_.end()) return;
    Demand demand = {&position, {&reader, static_cast<uint32_t>(index)}, old->second, nullptr, false};
    if (fact.elements.empty()) {
      std::vector<Slot> dims;
      for (const Expr dim : fact.dims) dims.push_back({dim});
      demand.chosen = plan_.Fill(builder_.Vector(dims), fact.splat);
    } else {
      // What a subgraph's node may take instead depends on symbols that are not known out here.
      Choose(demand, &reader == &position ? ChoicesFor(reader, index, r_.settings())
                                          : std::vector{ExactChoice(fact)});
    }
    demand.chosen = builder_.Cheaper(demand.chosen, demand.old);
    if (demand.chosen == demand.old) demand.drops_allowzero = false;
    builder_.Adopt(demand.chosen);
    demands_.push_back(demand);
  }

  void Commit() {
    for (const Demand& demand : demands_) JoinGroups(demand.old, demand.chosen);
    for (Piece& piece : plan_.pieces()) {
      if (!piece.adopted && piece.kind != Piece::Kind::kOld) continue;
      for (Piece* input : piece.inputs) JoinGroups(&piece, input);
    }
    absl::flat_hash_map<const Piece*, int64_t> saving;
    for (Piece& piece : plan_.pieces()) {
      if (piece.kind == Piece::Kind::kOld && !piece.adopted) saving[GroupOf(&piece)] += piece.price;
      if (piece.kind == Piece::Kind::kNew && piece.adopted) saving[GroupOf(&piece)] -= piece.price;
    }
    // Half of a group would save nothing, so each is one edit.
    absl::flat_hash_map<const Piece*, size_t> places;
    std::vector<std::vector<const Demand*>> groups;
    for (const Demand& demand : demands_) {
      if (demand.chosen == demand.old || saving[GroupOf(demand.old)] <= 0) continue;
      const auto [place, is_new] = places.try_emplace(GroupOf(demand.old), groups.size());
      (is_new ? groups.emplace_back() : groups[place->second]).push_back(&demand);
    }
    for (const std::vector<const Demand*>& group : groups) CommitGroup(group);
    r_.Sweep();
  }

  void CommitGroup(std::span<const Demand* const> group) {
    for (const Demand* demand : group) {
      r_.SetPosition(demand->position);
      Value* operand = Plan::Emit(r_, *demand->chosen);
      if (demand->drops_allowzero) r_.RemoveAttribute(*demand->use.node, "allowzero");
      r_.SetInput(*demand->use.node, demand->use.index, operand);
    }
    if (r_.Commit(Numerics::kExact)) return;
    // An output's name goes to its new value, and the old one may stay for other readers.
    for (const Demand* demand : group) demand->old->value->is_new |= demand->use.node == graph_.sink();
  }

  Rewriter& r_;
  Graph& graph_;
  Plan plan_;
  ShapeBuilder builder_;
  absl::flat_hash_set<const Node*> stays_;
  absl::flat_hash_map<const Value*, Piece*> old_;
  std::vector<Demand> demands_;
};

absl::Status RebuildShapes(Rewriter& rewriter) {
  for (Graph* root : rewriter.model().RootGraphs()) {
    root->ForEachGraph([&](Graph& graph) { Rebuilder(rewriter, graph).Run(); });
  }
  return absl::OkStatus();
}

}  // namespace

void AddRebuildPass(Pipeline& pipeline) {
  pipeline.passes.push_back({.name = "rebuild-shapes",
                             .summary = "Computes the shape operands that are left with the fewest nodes",
                             .run = RebuildShapes});
}

}  // namespace onnxfold
