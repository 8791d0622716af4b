// The scales of a block that stays spelled out, taken into the weights that make its queries or keys.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"
#include "passes/rules/absorb/layer.h"
#include "passes/rules/attention/block.h"
#include "passes/rules/attention/rules.h"
#include "passes/rules/attention/strided.h"

namespace onnxfold::attention {
namespace {

constexpr int kMostLinearNodes = 32;

Value* WithFirstInput(Rewriter& rewriter, const Node& node, Value* first) {
  std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
  inputs[0] = first;
  return rewriter.EmitLike(node, inputs);
}

// An operand of the product: scalings, with views and Transposes among them, of `source`.
struct ScaledOperand {
  Value* source;
  std::vector<const Node*> moves;  // The last one first.
  double factor = 1;
  int scalings = 0;
};

ScaledOperand ScaledOperandOf(Value* value) {
  ScaledOperand found = {value, {}};
  ScaledOperand here = found;
  for (int i = 0; i < kMostLinearNodes && HasOneUse(here.source); ++i) {
    const Node* node = AnyProducerOf(here.source);
    if (const std::optional<Scaling> scaling = ScalingOf(node)) {
      here = found = {scaling->operand, here.moves, here.factor * scaling->factor, here.scalings + 1};
    } else if (IsView(node) || (node != nullptr && node->Is("Transpose"))) {
      here.moves.push_back(node);
      here.source = node->input(0);
    } else {
      break;
    }
  }
  return found;
}

// The nodes between a layer and a value that is linear in the layer's result, as rotated queries are.
class LinearPart {
 public:
  // False if there is no such layer, or if something else reads what lies between.
  bool Find(Value* value) {
    if (!Reach(value) || value->uses.size() != 1) return false;
    const auto is_inside = [&](const Use& use) { return std::ranges::count(nodes_, use.node) > 0; };
    return std::ranges::all_of(values_, [&](const Value* inner) {
      return !inner->pinned && inner->graph == value->graph &&
             (inner == value || std::ranges::all_of(inner->uses, is_inside));
    });
  }

  // `value`, which Find was given, times the factor.
  Value* EmitScaled(Rewriter& rewriter, Value* value, double factor) const {
    std::vector<std::pair<const Value*, Value*>> scaled = {{start_, EmitScaledStart(rewriter, factor)}};
    if (scaled[0].second == nullptr) return nullptr;
    const auto scaled_or_same = [&](Value* old) {
      const auto found = std::ranges::find(scaled, old, &std::pair<const Value*, Value*>::first);
      return found != scaled.end() ? found->second : old;
    };
    for (Node* node : nodes_) {
      std::vector<Value*> inputs;
      for (Value* input : node->inputs()) inputs.push_back(scaled_or_same(input));
      rewriter.SetPosition(node);
      const Node* copy =
          rewriter.EmitNode(node->op, inputs, node->attributes, static_cast<int>(node->outputs().size()));
      NamedAfter(*node, copy->output());
      for (size_t i = 0; i < node->outputs().size(); ++i)
        scaled.emplace_back(node->output(i), copy->output(i));
    }
    return scaled_or_same(value);
  }

 private:
  // The layer whose channels the value is all of, or one stretch of.
  static Node* LayerOf(const Value* value) {
    const Node* split = value->producer->Is("Split") ? value->producer : nullptr;
    if (split != nullptr && !HasOneUse(split->input(0))) return nullptr;
    Node* layer = AnyProducerOf(split != nullptr ? split->input(0) : value);
    const std::optional<int> axis = layer != nullptr ? ChannelAxisOf(*layer) : std::nullopt;
    if (!axis || split == nullptr) return axis ? layer : nullptr;
    return AxisIn(IntOf(*split, "axis", 0), value->fact.rank()) == axis && StartInSplit(*split, *value, *axis)
               ? layer
               : nullptr;
  }

  bool Reach(Value* value) {
    if (std::ranges::count(values_, value) > 0) return true;
    Node* node = value != nullptr ? value->producer : nullptr;
    if (node == nullptr || !node->checked || node->pinned || --budget_ < 0) return false;
    if (LayerOf(value) != nullptr) {
      if (start_ != nullptr) return false;
      values_.push_back(start_ = value);
      return true;
    }
    bool is_linear = false;
    if (IsAnyOf(*node, {"Add", "Sub", "Concat"})) {
      is_linear = std::ranges::all_of(node->inputs(), [&](Value* input) { return Reach(input); });
    } else if (node->Is("Mul")) {
      // The other factor is a table, which the heads share.
      const bool is_first = HasShapeOfOperand(*node, 0);
      is_linear = is_first != HasShapeOfOperand(*node, 1) && Reach(node->input(is_first ? 0 : 1));
      tables_.push_back(node->input(is_first ? 1 : 0));
    } else if (IsView(node) || IsAnyOf(*node, {"Transpose", "Neg", "Split", "Slice", "RotaryEmbedding"})) {
      is_linear = Reach(node->input(0));
      if (node->Is("RotaryEmbedding")) tables_.insert(tables_.end(), {node->input(1), node->input(2)});
    }
    if (!is_linear || std::ranges::count(node->outputs(), nullptr) > 0) return false;
    nodes_.push_back(node);
    values_.insert(values_.end(), node->outputs().begin(), node->outputs().end());
    return std::ranges::find_first_of(tables_, values_) == tables_.end();
  }

  Value* EmitScaledStart(Rewriter& rewriter, double factor) const {
    Node& layer = *LayerOf(start_);
    Node& last = *start_->producer;
    rewriter.SetPosition(&last);
    if (&last == &layer) return EmitLayerWithAffine(rewriter, layer, {{factor}, {}});
    const int axis = *ChannelAxisOf(layer);
    std::vector<double> scale(static_cast<size_t>(layer.output()->fact.dims[axis].value()), 1);
    std::fill_n(scale.begin() + *StartInSplit(last, *start_, axis), start_->fact.dims[axis].value(), factor);
    std::vector<Value*> inputs(last.inputs().begin(), last.inputs().end());
    inputs[0] = EmitLayerWithAffine(rewriter, layer, {scale, {}});
    if (inputs[0] == nullptr || std::ranges::count(last.outputs(), nullptr) > 0) return nullptr;
    const Node* split =
        rewriter.EmitNode(last.op, inputs, last.attributes, static_cast<int>(last.outputs().size()));
    NamedAfter(last, split->output());
    Value* scaled = nullptr;
    for (size_t i = 0; i < last.outputs().size(); ++i) {
      if (last.output(i) == start_) {
        scaled = split->output(i);
      } else {
        rewriter.Replace(last.output(i), split->output(i));
      }
    }
    return scaled;
  }

  Value* start_ = nullptr;
  std::vector<Node*> nodes_;  // Each after its operands.
  std::vector<Value*> values_;
  std::vector<Value*> tables_;
  int budget_ = kMostLinearNodes;
};

// Sound: the scores are linear in the queries and in the keys, and these in the weights that make them.
bool AbsorbAttentionScale(Rewriter& rewriter, Node& softmax) {
  // Attention will take the scale, and leave the weights as they are.
  if (rewriter.settings().fuse_attention && !rewriter.MayEmit("Attention")) return false;
  const std::optional<Block> block = BlockAround(softmax);
  if (!block) return false;
  Node& product = *block->product;
  std::array operands = {ScaledOperandOf(product.input(0)), ScaledOperandOf(product.input(1))};
  double factor = operands[0].factor * operands[1].factor;
  int scalings = operands[0].scalings + operands[1].scalings;
  Node* last = &product;
  while (const std::optional<Scaling> scaling = ScalingOf(SoleUserOf(last->output()))) {
    last = SoleUserOf(last->output());
    factor *= scaling->factor;
    ++scalings;
  }
  const DType type = product.output()->fact.dtype;
  // A larger operand may overflow where the product did not.
  if (scalings == 0 || factor > 1 || factor < 0x1p-12 || !IsCommonFloat(type)) return false;

  bool is_absorbed = false;
  for (ScaledOperand& operand : operands) {
    LinearPart part;
    if (is_absorbed || !part.Find(operand.source)) continue;
    operand.source = part.EmitScaled(rewriter, operand.source, factor);
    if (operand.source == nullptr) return false;
    is_absorbed = true;
  }
  rewriter.SetPosition(last);
  if (!is_absorbed) {
    if (scalings == 1) return false;
    operands[0].source = rewriter.Emit(
        "Mul", {operands[0].source, rewriter.Constant(RealTensor(type, {}, std::array{factor}))});
  }
  for (ScaledOperand& operand : operands) {
    for (size_t i = operand.moves.size(); i-- > 0;)
      operand.source = WithFirstInput(rewriter, *operand.moves[i], operand.source);
  }
  return rewriter.Replace(*last, rewriter.EmitLike(product, {operands[0].source, operands[1].source}));
}

}  // namespace

void AddScaleRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "absorb-attention-scale",
       .summary = "Takes the scale of attention scores into the weights of the queries or keys",
       .roots = {"Softmax"},
       .apply = AbsorbAttentionScale,
       .numerics = Numerics::kRounds,
       .late = true});
}

}  // namespace onnxfold::attention
