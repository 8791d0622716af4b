// What the builder knows of the graph, and how it reads vectors from it.
#include "passes/shape/builder.h"

#include <algorithm>

#include "passes/edit/match.h"

namespace onnxfold {
namespace {

// These keep each query's cost independent of the graph's size.
constexpr size_t kMostHolders = 48;
constexpr size_t kMostOldHolders = 4;

constexpr int64_t kShapeRangeSince = 15;

template <typename T>
void AddUpTo(std::vector<T>& list, T item, size_t limit) {
  if (std::ranges::count(list, item) > 0) return;
  // The earliest half stays, and the rest is the most recent.
  if (list.size() >= limit) list.erase(list.begin() + static_cast<std::ptrdiff_t>(limit / 2));
  list.push_back(item);
}

bool Accepts(const Slot& slot, Expr e) { return std::ranges::count(slot, e) > 0; }

bool AcceptsAll(std::span<const Slot> slots, std::span<const Expr> elements) {
  return std::ranges::equal(slots, elements, Accepts);
}

bool IsDynamic(const Slot& slot) { return !ConstantIn(slot); }

// Calls `visit` for each entry under a value of the first slot that no constant fills.
template <typename T, typename Visit>
void ForCandidates(const absl::flat_hash_map<Expr, std::vector<T>>& table, std::span<const Slot> slots,
                   Visit visit) {
  const auto dynamic = std::ranges::find_if(slots, IsDynamic);
  if (dynamic == slots.end()) return;
  for (const Expr e : *dynamic) {
    if (const auto found = table.find(e); found != table.end()) std::ranges::for_each(found->second, visit);
  }
}

bool HasOneReaderOfElements(const Value& value) {
  constexpr size_t kMostUsesLookedAt = 8;
  return value.uses.size() <= kMostUsesLookedAt &&
         std::ranges::count_if(value.uses, [](const Use& use) { return !use.node->Is("Shape"); }) == 1;
}

}  // namespace

void ShapeBuilder::Offer(Value* value) {
  const Fact& fact = value->fact;
  if (!fact.elements.empty()) Remember(plan_.Given(value));
  if (!fact.has_shape() || std::ranges::all_of(fact.dims, &Expr::is_constant)) return;
  Source*& source = source_by_shape_[fact.dims];
  if (source != nullptr) {
    // A second reader in the middle of a chain, as between Conv and Relu, keeps runtimes from fusing it.
    const bool continues_chain = value->producer != nullptr && source->value->producer != nullptr &&
                                 std::ranges::count(value->producer->inputs(), source->value) > 0;
    if (continues_chain && !source->is_read && HasOneReaderOfElements(*source->value)) source->value = value;
    return;
  }
  source = &sources_.emplace_back(Source{value});
  for (const Expr dim : fact.dims) {
    if (dim.is_constant()) continue;
    AddUpTo(sources_with_[dim], source, kMostHolders);
    RememberOffset(dim);
  }
}

void ShapeBuilder::OfferOld(Piece* piece, const Node& node) {
  for (const Expr e : piece->elements) {
    if (!e.is_constant()) AddUpTo(old_with_[e], piece, kMostOldHolders);
  }
  LearnHints(node);
}

void ShapeBuilder::Remember(Piece* piece) {
  for (const Expr e : piece->elements) {
    if (e.is_constant()) continue;
    AddUpTo(adopted_with_[e], piece, kMostHolders);
    RememberOffset(e);
  }
}

void ShapeBuilder::Adopt(Piece* piece) {
  plan_.Adopt(piece, [&](Piece& adopted) {
    Remember(&adopted);
    if (adopted.op == "Shape") source_by_shape_[adopted.inputs[0]->value->fact.dims]->is_read = true;
  });
  tried_.clear();
}

Piece* ShapeBuilder::Cheaper(Piece* a, Piece* b) {
  if (a == nullptr || b == nullptr) return a != nullptr ? a : b;
  return a != b && plan_.Price(b) < plan_.Price(a) ? b : a;
}

Piece* ShapeBuilder::ShapeOf(Source& source, int start, int end) {
  const Exprs& dims = source.value->fact.dims;
  const bool whole = start == 0 && end == std::ssize(dims);
  if (!whole && opset_ < kShapeRangeSince) return nullptr;
  return plan_.New("Shape", {plan_.Given(source.value)}, whole ? Ints() : Ints{start, end},
                   Exprs(dims.begin() + start, dims.begin() + end), 1);
}

Piece* ShapeBuilder::Pick(Piece* vector, std::span<const Slot> slots, int rank) {
  if (vector->rank != 1) return nullptr;
  Ints indices;
  Exprs picked;
  for (const Slot& slot : slots) {
    const auto found = std::ranges::find_if(vector->elements, [&](Expr e) { return Accepts(slot, e); });
    if (found == vector->elements.end()) return nullptr;
    indices.push_back(found - vector->elements.begin());
    picked.push_back(*found);
  }
  return plan_.New("Gather", {vector, plan_.Constant(indices, rank)}, {}, std::move(picked), rank);
}

Piece* ShapeBuilder::Read(Expr e, int rank) {
  const std::array<Slot, 1> slots = {Slot{e}};
  Piece* best = nullptr;
  ForCandidates(adopted_with_, slots, [&](Piece* holder) {
    if (best == nullptr && holder->rank == rank && holder->elements.size() == 1) best = holder;
  });
  if (best != nullptr) return best;
  const auto consider = [&](Piece* holder) {
    if (best != nullptr && plan_.Price(best) <= Plan::kNodePrice) return;
    const bool is_it = holder->rank == rank && holder->elements.size() == 1;
    best = Cheaper(best, is_it ? holder : Pick(holder, slots, rank));
  };
  if (const auto found = sources_with_.find(e); rank == 1 && found != sources_with_.end()) {
    Source& source = *found->second.front();
    const auto axis =
        static_cast<int>(std::ranges::find(source.value->fact.dims, e) - source.value->fact.dims.begin());
    best = ShapeOf(source, axis, axis + 1);
  }
  ForCandidates(adopted_with_, slots, consider);
  ForCandidates(sources_with_, slots, [&](Source* source) {
    const bool may_be_better = best == nullptr || source->value->fact.rank() == 1;
    if (may_be_better) consider(ShapeOf(*source, 0, source->value->fact.rank()));
  });
  ForCandidates(old_with_, slots, consider);
  return best;
}

Piece* ShapeBuilder::Element(const Slot& slot, int rank) {
  if (const std::optional<int64_t> number = ConstantIn(slot)) return plan_.Constant({*number}, rank);
  Piece* best = nullptr;
  for (const Expr e : slot) best = Cheaper(best, Scalar(e, rank));
  return best;
}

// One value that holds just these.
Piece* ShapeBuilder::Run(std::span<const Slot> slots) {
  Piece* best = nullptr;
  ForCandidates(adopted_with_, slots, [&](Piece* holder) {
    if (best == nullptr && holder->rank == 1 && AcceptsAll(slots, holder->elements)) best = holder;
  });
  const int length = static_cast<int>(slots.size());
  ForCandidates(sources_with_, slots, [&](Source* source) {
    const std::span<const Expr> dims = source->value->fact.dims;
    for (int start = 0; best == nullptr && start + length <= std::ssize(dims); ++start) {
      if (AcceptsAll(slots, dims.subspan(start, length))) best = ShapeOf(*source, start, start + length);
    }
  });
  ForCandidates(old_with_, slots, [&](Piece* holder) {
    if (holder->rank == 1 && AcceptsAll(slots, holder->elements)) best = Cheaper(best, holder);
  });
  return best;
}

Piece* ShapeBuilder::Gathered(std::span<const Slot> slots) {
  Piece* best = nullptr;
  ForCandidates(adopted_with_, slots, [&](Piece* holder) {
    if (best == nullptr) best = Pick(holder, slots, 1);
  });
  ForCandidates(sources_with_, slots, [&](Source* source) {
    const Exprs& dims = source->value->fact.dims;
    const auto is_held = [&](const Slot& slot) {
      return std::ranges::find_first_of(slot, dims) != slot.end();
    };
    if (best == nullptr && std::ranges::all_of(slots, is_held)) {
      best = Pick(ShapeOf(*source, 0, static_cast<int>(dims.size())), slots, 1);
    }
  });
  return best;
}

Piece* ShapeBuilder::Concatenated(std::span<const Slot> slots) {
  constexpr size_t kLongestRun = 6;
  Piece::Inputs parts;
  Exprs elements;
  for (size_t at = 0; at < slots.size(); at = elements.size()) {
    Piece* part = Element(slots[at], 1);
    int separately = plan_.Price(part);
    for (size_t length = 2; length <= std::min({kLongestRun, slots.size() - at, slots.size() - 1});
         ++length) {
      const std::span<const Slot> run = slots.subspan(at, length);
      if (const std::optional<Ints> numbers = ConstantIn(run)) {
        part = plan_.Constant(*numbers, 1);
        continue;
      }
      separately += plan_.Price(Element(run.back(), 1));
      Piece* whole =
          Cheaper(Run(run), IsDynamic(run.front()) && IsDynamic(run.back()) ? Gathered(run) : nullptr);
      if (whole == nullptr || plan_.Price(whole) >= separately) continue;
      part = whole;
      separately = plan_.Price(whole);
    }
    if (part == nullptr) return nullptr;
    parts.push_back(part);
    elements.insert(elements.end(), part->elements.begin(), part->elements.end());
  }
  return parts.size() == 1 ? parts[0] : plan_.New("Concat", std::move(parts), {}, std::move(elements), 1);
}

Piece* ShapeBuilder::Vector(std::span<const Slot> slots) {
  if (const std::optional<Ints> numbers = ConstantIn(slots)) return plan_.Constant(*numbers, 1);
  if (slots.size() == 1) return Element(slots[0], 1);
  Piece* run = Run(slots);
  if (plan_.Price(run) <= Plan::kNodePrice) return run;
  // On a tie, the pieces of a Concat are more likely to be used again.
  return Cheaper(Cheaper(Concatenated(slots), Gathered(slots)), run);
}

}  // namespace onnxfold
