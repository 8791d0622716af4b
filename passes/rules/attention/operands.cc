// What an Attention node can take over from the nodes around it, whoever made it.
#include <algorithm>
#include <cmath>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"
#include "passes/rules/attention/fusion.h"
#include "passes/rules/attention/mask.h"
#include "passes/rules/attention/rules.h"

namespace onnxfold::attention {
namespace {

// Without the extras that these rules would have to carry along.
bool IsPlainAttention(const Node& node) {
  const int rank = node.input(0)->fact.rank();
  const bool has_past = node.input(4) != nullptr;
  return node.inputs().size() <= 6 && node.outputs().size() == (has_past ? 3U : 1U) &&
         std::ranges::count(node.outputs(), nullptr) == 0 && HasRank(node.input(1), rank) &&
         HasRank(node.input(2), rank) && has_past == (node.input(5) != nullptr) &&
         IntOf(node, "left_window_size", -1) == -1 && IntOf(node, "right_window_size", -1) == -1;
}

// Whether an output of `node` would be there in time for all other users of the value.
bool IsOnlyReadAfter(const Value& value, const Node& node) {
  if (value.graph != node.graph()) return false;
  return std::ranges::all_of(DataUsersOf(value), [&](Node* user) {
    const Node* outer = AncestorIn(*node.graph(), user);
    return user == &node || (outer != nullptr && node.IsBefore(*outer));
  });
}

bool ProposeWithPresents(Rewriter& rewriter, Node& node, ListOf<Value*> inputs, Value* keys, Value* values) {
  const DimSpeller speller(rewriter, node, inputs);
  if (keys == values || !IsOnlyReadAfter(*keys, node) || !IsOnlyReadAfter(*values, node) ||
      !speller.ReleaseShapesOf(*keys, keys->producer->input(0)) ||
      !speller.ReleaseShapesOf(*values, values->producer->input(0))) {
    return false;
  }
  const Node* fused = rewriter.EmitNode(node.op, inputs, node.attributes, 3);
  return rewriter.Replace(node, NamedAfter(node, fused->output())) &&
         rewriter.Replace(keys, fused->output(1)) && rewriter.Replace(values, fused->output(2));
}

// Sound: Attention appends the new keys and values to the past ones, and gives the two results back.
bool AdoptCache(Rewriter& rewriter, Node& node) {
  // A past would move the causal diagonal.
  if (!IsPlainAttention(node) || node.input(4) != nullptr || IntOf(node, "is_causal", 0) != 0) return false;
  const Node* keys = CacheConcatOf(node.input(1));
  const Node* values = CacheConcatOf(node.input(2));
  if (keys == nullptr || values == nullptr) return false;
  const Expr added = keys->input(1)->fact.dims[2];
  if (node.input(0) == node.input(1) || node.input(0) == node.input(2) ||
      !ProvenEqual(added, values->input(1)->fact.dims[2]) || !IsOrIsAssumedPositive(rewriter, added)) {
    return false;
  }
  return ProposeWithPresents(
      rewriter, node,
      {node.input(0), keys->input(1), values->input(1), node.input(3), keys->input(0), values->input(0)},
      node.input(1), node.input(2));
}

// What the graph makes of packed heads as [batch, heads, length, size], or null.
Value* UnpackedCopyOf(const Value& packed, int64_t heads) {
  const Exprs& dims = packed.fact.dims;
  for (const Node* view : packed.uses.size() <= kFewUses ? DataUsersOf(packed) : std::vector<Node*>()) {
    const Node* transpose = view->checked && IsView(view) ? SoleDataUserOf(view->output()) : nullptr;
    if (transpose != nullptr && transpose->Is("Transpose") &&
        IntsOf(*transpose, "perm") == Ints{0, 2, 1, 3} &&
        ProvenEqual(std::span(view->output()->fact.dims).first(3),
                    std::array{dims[0], dims[1], Expr(heads)})) {
      return transpose->output();
    }
  }
  return nullptr;
}

// Sound: without a past, the present outputs are the keys and the values with their heads unpacked.
bool AdoptFirstCache(Rewriter& rewriter, Node& node) {
  if (!IsPlainAttention(node) || node.input(4) != nullptr || !HasRank(node.input(0), 3)) return false;
  Value* keys = UnpackedCopyOf(*node.input(1), IntOf(node, "kv_num_heads", 0));
  Value* values = UnpackedCopyOf(*node.input(2), IntOf(node, "kv_num_heads", 0));
  return keys != nullptr && values != nullptr &&
         ProposeWithPresents(rewriter, node, node.inputs(), keys, values);
}

// For a type without a kernel, runtimes run the op's function body, which cannot unpack an empty tensor.
bool MayPack(Rewriter& rewriter, const Node& node) {
  const DType type = node.input(0)->fact.dtype;
  const auto is_positive = [&](Expr dim) { return IsOrIsAssumedPositive(rewriter, dim); };
  const auto is_filled = [&](const Value* input) {
    return std::ranges::all_of(input->fact.dims, is_positive);
  };
  return type == DType::kFloat || type == DType::kFloat16 ||
         std::ranges::all_of(node.inputs().first(3), is_filled);
}

// Sound: Attention splits packed heads, repeats those of a group, scales and merges the heads by itself.
bool AdoptHeadLayout(Rewriter& rewriter, Node& node) {
  if (!IsPlainAttention(node) || !HasRank(node.input(0), 4)) return false;
  std::array<HeadOperand, 3> operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Exprs& dims = node.input(i)->fact.dims;
    if (!ProvenEqual(dims[0], node.output()->fact.dims[0])) return false;
    operands[i] = {Matrices::Of(node.input(i)), {dims[0], dims[1]}, Resolve(dims[1])};
  }
  const Expr size = node.input(0)->fact.dims[3];
  if (!size.is_constant() || size.value() < 1) return false;
  const double scale =
      FloatOf(node, "scale", static_cast<float>(1 / std::sqrt(static_cast<double>(size.value()))));

  for (const bool packed : {true, false}) {
    if (packed && !MayPack(rewriter, node)) continue;
    const std::optional<HeadPlan> plan = PlanHeads(rewriter, operands, Matrices::Of(node.output()), packed);
    if (!plan || plan->cost() >= 0 ||
        !(scale * plan->scale() >= 0x1p-100 && scale * plan->scale() <= 0x1p100))
      continue;
    const bool has_fewer_heads = plan->operands[1].heads != operands[1].heads;
    if (!packed && !has_fewer_heads && plan->scale() == 1) continue;
    // The cache holds the keys as they come.
    if (node.input(4) != nullptr && (has_fewer_heads || plan->operands[1].scale != 1)) continue;
    std::vector<Attribute> attributes = {FloatAttribute("scale", static_cast<float>(scale * plan->scale()))};
    for (const Attribute& attribute : node.attributes) {
      if (attribute.name != "scale" && !attribute.name.ends_with("_num_heads"))
        attributes.push_back(attribute);
    }
    const DimSpeller speller(rewriter, node, {plan->operands[0].source, plan->operands[1].source});
    return ProposeAttention(speller, *plan, node, node.inputs().subspan(3), attributes,
                            node.outputs().subspan(1));
  }
  return false;
}

}  // namespace

void AddOperandRules(Pipeline& pipeline) {
  const auto add = [&](std::string_view name, std::string_view summary, bool (*apply)(Rewriter&, Node&)) {
    pipeline.rules.push_back({.name = name,
                              .summary = summary,
                              .roots = {"Attention"},
                              .apply = apply,
                              .numerics = Numerics::kRounds,
                              .late = true});
  };
  constexpr std::string_view kCacheSummary = "Lets Attention append to the cache, and give it back";
  add("adopt-attention-cache", kCacheSummary, AdoptCache);
  add("adopt-attention-heads", "Lets Attention split, repeat, scale and merge its heads", AdoptHeadLayout);
  add("adopt-attention-cache", kCacheSummary, AdoptFirstCache);
  add("adopt-causal-mask", "Sets Attention's is_causal in place of a triangular mask",
      [](Rewriter& rewriter, Node& node) {
        return IsPlainAttention(node) && RecogniseCausalMask(rewriter, node);
      });
}

}  // namespace onnxfold::attention
