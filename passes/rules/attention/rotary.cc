// RotaryEmbedding, from any formula that turns pairs (a, b) into (a cos - b sin, b cos + a sin).
#include <algorithm>
#include <array>
#include <numeric>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"
#include "passes/rules/attention/lanes.h"
#include "passes/rules/attention/rules.h"

namespace onnxfold::attention {
namespace {

// A product of the data and a table. Each is traced back as far as it goes.
struct RotaryTerm {
  std::vector<Lane> data;
  Lane table;
  bool is_negated = false;  // Apart from what the table's own lane holds.
};
using TermPair = std::array<RotaryTerm, 2>;

// The positions of the pairs' first or second members in a row of `2 * count`.
Ints MembersOfPairs(int64_t count, bool interleaved, int64_t member) {
  Ints at;
  for (int64_t i = 0; i < count; ++i) at.push_back(interleaved ? 2 * i + member : member * count + i);
  return at;
}

// Each way to read the lane as a sum of two terms.
std::vector<TermPair> ReadingsOf(const Lane& lane) {
  const Lane sum = TraceLane(lane).back();
  const Node* add = AnyProducerOf(sum.value);
  if (add == nullptr || !IsAnyOf(*add, {"Add", "Sub"})) return {};
  std::array<std::vector<RotaryTerm>, 2> terms;
  for (size_t i = 0; i < 2; ++i) {
    const std::optional<Lane> addend = LaneInOperand(sum, add->input(i));
    if (!addend) return {};
    const Lane product = TraceLane(*addend).back();
    const Node* mul = PrivateProducerOf(product.value, "Mul");
    if (mul == nullptr) return {};
    const bool is_negated = (sum.is_negated != product.is_negated) != (i == 1 && add->Is("Sub"));
    for (const auto& [data, table] : EitherOrder(*mul)) {
      const std::optional<Lane> x = LaneInOperand(product, data);
      const std::optional<Lane> angle = LaneInOperand(product, table);
      if (x && angle && ProvenEqual(x->lead_dims(), lane.lead_dims()))
        terms[i].push_back({TraceLane(*x), *angle, is_negated});
    }
  }
  std::vector<TermPair> readings;
  for (const RotaryTerm& first : terms[0]) {
    for (const RotaryTerm& second : terms[1])
      readings.insert(readings.end(), {{first, second}, {second, first}});
  }
  return readings;
}

// The rotated rows, and whether each of the terms a cos, b sin, b cos and a sin comes with a minus.
struct Rotation {
  Lane x;
  std::array<bool, 4> is_negated;
};

std::optional<Rotation> RotationOf(const std::array<const RotaryTerm*, 4>& terms, bool interleaved) {
  for (const Lane& candidate : terms[0]->data) {
    std::array<const Lane*, 4> lanes{};
    for (size_t i = 0; i < lanes.size(); ++i) {
      const auto found = std::ranges::find(terms[i]->data, candidate.value, &Lane::value);
      lanes[i] = found != terms[i]->data.end() ? &*found : nullptr;
    }
    if (std::ranges::count(lanes, nullptr) > 0 || lanes[0]->at != lanes[3]->at ||
        lanes[1]->at != lanes[2]->at)
      continue;
    const int64_t count = std::ssize(candidate.at);
    Rotation rotation = {{candidate.value, candidate.lead, Ints(candidate.at.size() * 2)}, {}};
    for (const int64_t member : {0, 1}) {
      const Ints places = MembersOfPairs(count, interleaved, member);
      for (int64_t i = 0; i < count; ++i) rotation.x.at[places[i]] = lanes[member]->at[i];
    }
    if (std::ranges::adjacent_find(rotation.x.at, [](int64_t a, int64_t b) { return b != a + 1; }) !=
        rotation.x.at.end())
      continue;
    for (size_t i = 0; i < lanes.size(); ++i)
      rotation.is_negated[i] = terms[i]->is_negated != lanes[i]->is_negated;
    return rotation;
  }
  return std::nullopt;
}

// `tables` broadcast against the rows of `x`, of which there are two or three axes.
Value* EmitRotary(const DimSpeller& speller, Value* x, std::array<Value*, 2> tables, bool interleaved) {
  const Exprs dims = x->fact.dims;
  const auto is_shared_along = [&](size_t axis) {
    return std::ranges::all_of(tables,
                               [&](const Value* table) { return WithRank(table->fact.dims, 4)[axis] == 1; });
  };
  std::vector<Attribute> attributes;
  if (interleaved) attributes.push_back(IntAttribute("interleaved", 1));
  // The axis of the heads, or none.
  size_t heads = dims.size();
  if (dims.size() == 3) {
    attributes.push_back(IntAttribute("num_heads", 1));
  } else if (is_shared_along(1)) {
    heads = 1;
  } else if (is_shared_along(2) && dims[2].is_constant() && dims[2].value() > 0) {
    heads = 2;
    attributes.push_back(IntAttribute("num_heads", dims[2].value()));
    x = speller.View(x, std::array{dims[0], dims[1], dims[2] * dims[3]});
  } else {
    return nullptr;
  }
  for (Value*& table : tables) {
    Exprs own = WithRank(table->fact.dims, static_cast<int>(dims.size()));
    if (heads < own.size()) own.erase(own.begin() + static_cast<ptrdiff_t>(heads));
    // Runtimes do not broadcast the tables.
    const std::array whole = {dims[0], dims[heads == 1 ? 2 : 1], own.back()};
    table = speller.Expand(speller.View(table, own), whole);
    if (table == nullptr) return nullptr;
  }
  return x != nullptr ? speller.rewriter().Emit("RotaryEmbedding", {x, tables[0], tables[1]}, attributes)
                      : nullptr;
}

bool FuseRows(Rewriter& rewriter, Node& node, int lead, bool interleaved) {
  Value* result = node.output();
  const std::optional<int64_t> width =
      result->fact.rank() > lead ? Lane{result, lead, {}}.width() : std::nullopt;
  if (!width || *width % 2 != 0) return false;
  const std::vector<TermPair> firsts = ReadingsOf({result, lead, MembersOfPairs(*width / 2, interleaved, 0)});
  if (firsts.empty()) return false;
  for (const TermPair& second : ReadingsOf({result, lead, MembersOfPairs(*width / 2, interleaved, 1)})) {
    for (const TermPair& first : firsts) {
      const std::optional<Rotation> rotation =
          RotationOf({&first[0], &first[1], &second[0], &second[1]}, interleaved);
      if (!rotation) continue;
      const auto& minus = rotation->is_negated;
      if (minus[0] || minus[2] || minus[1] == minus[3]) continue;
      const DimSpeller speller(rewriter, node, {rotation->x.value});
      Value* cos = EmitEqualLanes(speller, first[0].table, second[0].table);
      Value* sin = cos != nullptr ? EmitEqualLanes(speller, first[1].table, second[1].table) : nullptr;
      Value* x = sin != nullptr ? EmitLane(speller, rotation->x) : nullptr;
      if (x == nullptr) continue;
      if (minus[3]) sin = rewriter.Emit("Neg", {sin});
      Value* rotated = EmitRotary(speller, x, {cos, sin}, interleaved);
      if (rotated != nullptr)
        return rewriter.Replace(node, speller.View(NamedAfter(node, rotated), result->fact.dims));
    }
  }
  return false;
}

// Sound: this is the formula that defines the op, and both members of a pair are proven to have one angle.
bool FuseRotary(Rewriter& rewriter, Node& node) {
  const Fact& result = node.output()->fact;
  if (node.inputs().size() != 2 || !IsCommonFloat(result.dtype) || !result.has_shape() || result.rank() > 5)
    return false;
  const auto is_product = [](const Value* value) { return ProducerOf(value, "Mul") != nullptr; };
  if (!node.Is("Concat") && !std::ranges::all_of(node.inputs(), is_product)) return false;
  if (!rewriter.MayEmit("RotaryEmbedding")) return false;
  for (const int lead : {3, 2}) {
    if (result.rank() - lead > 2) continue;
    if (FuseRows(rewriter, node, lead, false) || FuseRows(rewriter, node, lead, true)) return true;
  }
  return false;
}

// Sound: with `rotary_embedding_dim`, the op rotates the start of each head and passes the rest on.
bool AdoptUnrotatedRest(Rewriter& rewriter, Node& node) {
  if (node.inputs().size() != 2 || !HasRank(node.output(), 4) || AxisIn(IntOf(node, "axis", 0), 4) != 3)
    return false;
  Value* part = node.input(0);
  const Node* unpack = HasOneUse(part) && IsView(AnyProducerOf(part)) ? part->producer : nullptr;
  const Node* rotary = PrivateProducerOf(unpack != nullptr ? unpack->input(0) : part, "RotaryEmbedding");
  if (rotary == nullptr || !HasRank(part, 4) || IntOf(*rotary, "rotary_embedding_dim", 0) != 0) return false;
  const Exprs& dims = node.output()->fact.dims;
  Value* source = rotary->input(0);
  const bool is_packed = HasRank(source, 3);
  if (is_packed) {
    if (!IsView(AnyProducerOf(source)) || dims[2] != IntOf(*rotary, "num_heads", 0) ||
        !ProvenEqual(std::span(source->fact.dims).first(2), std::span(dims).first(2))) {
      return false;
    }
    source = source->producer->input(0);
  }
  const std::optional<int64_t> width = Lane{node.output(), 3, {}}.width();
  if (!width || !SameShape(source, part) || (!is_packed && unpack != nullptr) ||
      !part->fact.dims[3].is_constant())
    return false;
  const int64_t rotated = part->fact.dims[3].value();
  const auto stretch = [](int64_t start, int64_t end) {
    Ints at(static_cast<size_t>(end - start));
    std::iota(at.begin(), at.end(), start);
    return at;
  };
  if (rotated < 1 || rotated >= *width || *width % 2 != 0 || !HasRank(node.input(1), 4) ||
      !Lane{node.input(1), 3, {}}.width()) {
    return false;
  }
  const std::vector<Lane> rests = TraceLane({node.input(1), 3, stretch(0, *width - rotated)});
  for (const Lane& start : TraceLane({source, 3, stretch(0, rotated)})) {
    const auto rest = std::ranges::find(rests, start.value, &Lane::value);
    const int64_t first = start.at.front();
    if (rest == rests.end() || start.is_negated || rest->is_negated ||
        start.at != stretch(first, first + rotated) || rest->at != stretch(first + rotated, first + *width)) {
      continue;
    }
    const DimSpeller speller(rewriter, node, {start.value});
    std::vector<Value*> inputs(rotary->inputs().begin(), rotary->inputs().end());
    inputs[0] = EmitLane(speller, {start.value, 3, stretch(first, first + *width)});
    if (is_packed) inputs[0] = speller.View(inputs[0], std::array{dims[0], dims[1], dims[2] * dims[3]});
    if (inputs[0] == nullptr) return false;
    return rewriter.Replace(
        node, speller.View(
                  rewriter.EmitLike(*rotary, inputs, {IntAttribute("rotary_embedding_dim", rotated)}), dims));
  }
  return false;
}

}  // namespace

void AddRotaryRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "fuse-rotary",
                            .summary = "Recomposes RotaryEmbedding, from opset 23",
                            .roots = {"Add", "Sub", "Concat"},
                            .apply = FuseRotary,
                            .numerics = Numerics::kRounds});
  pipeline.rules.push_back(
      {.name = "adopt-unrotated-rest",
       .summary = "Lets RotaryEmbedding pass on the part of each head that it does not rotate",
       .roots = {"Concat"},
       .apply = AdoptUnrotatedRest,
       .numerics = Numerics::kRounds});
}

}  // namespace onnxfold::attention
