#include "passes/rules/attention/fusion.h"

#include <algorithm>

#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/edit/shapes.h"
#include "passes/rules/attention/mask.h"

namespace onnxfold::attention {
namespace {

// ONNX Runtime's Attention refuses a 0 in any of these.
Exprs DimsOfBlock(const Block& block) {
  Exprs dims = block.product->output()->fact.dims;
  dims.push_back(block.queries.dims().back());
  dims.push_back(block.result.dims().back());
  return dims;
}

// With a cap c, Attention's scores are c * tanh(scale * q * k / c), and then the mask.
void CollectScales(const Block& block, Fusion& fusion) {
  bool is_masked = false;
  for (const ScoreStep& step : block.steps) {
    if (step.kind == ScoreStep::kTanh) {
      if (is_masked || fusion.soft_cap != 0) fusion.obstacle = "its scores are capped after they are masked";
      fusion.soft_cap = 1;
    } else if (step.kind == ScoreStep::kScale) {
      fusion.scale *= step.number;
      fusion.soft_cap *= step.number;
    }
    is_masked |= step.operand != nullptr;
  }
}

bool AssumeNotEmpty(Rewriter& rewriter, const Block& block) {
  Exprs dims = DimsOfBlock(block);
  for (const Matrices& operand : {block.queries, block.keys, block.values}) {
    for (const Value* value : ChainBehind(operand.value, true))
      dims.insert(dims.begin(), value->fact.dims.begin(), value->fact.dims.end());
  }
  return std::ranges::all_of(dims, [&](Expr dim) { return IsOrIsAssumedPositive(rewriter, dim); });
}

// Broadcasting never shrinks scores that are not empty. So if as many reach the values as there were, none
// grew.
void LearnThatMasksFit(ExprPool& pool, const Block& block) {
  Exprs weights = block.result.dims();
  weights.back() = block.values.Transposed().dims().back();
  const Value* before = block.product->output();
  if (!ProvenEqual(Product(weights), Product(before->fact.dims))) return;
  for (const ScoreStep& step : block.steps) {
    const Exprs& after = step.node->output()->fact.dims;
    const Exprs padded = WithRank(before->fact.dims, static_cast<int>(after.size()));
    for (size_t i = 0; !IsView(step.node) && i < after.size(); ++i) pool.AssumeEqual(after[i], padded[i]);
    before = step.node->output();
  }
}

bool IsFloatScale(double scale) { return scale >= 0x1p-100 && scale <= 0x1p100; }

}  // namespace

const Node* CacheConcatOf(const Value* present) {
  const Node* concat = HasRank(present, 4) ? ProducerOf(present, "Concat") : nullptr;
  const bool appends =
      concat != nullptr && concat->inputs().size() == 2 && AxisIn(IntOf(*concat, "axis", 0), 4) == 2;
  return appends && HasRank(concat->input(0), 4) && HasRank(concat->input(1), 4) ? concat : nullptr;
}

bool IsOrIsAssumedPositive(Rewriter& rewriter, Expr dim) {
  if (ProvenLe(1, dim)) return true;
  if (!rewriter.settings().fuse_attention || ProvenLe(dim, 0)) return false;
  // A subgraph or a function may never run, so its dims say nothing about the others.
  if (&rewriter.graph() == rewriter.model().graph) rewriter.model().exprs.AssumeLe(1, dim);
  return true;
}

Fusion PlanFusion(const Rewriter& rewriter, const Block& block) {
  Fusion fusion;
  fusion.obstacle = block.obstacle;
  if (fusion.obstacle.empty()) CollectScales(block, fusion);
  if (!fusion.obstacle.empty()) return fusion;

  const Expr heads = GuessHeads(block);
  const Exprs& scores = block.product->output()->fact.dims;
  const Exprs lead = Matrices::Of(block.product->output()).lead();
  const std::array<HeadOperand, 3> operands = {
      {{block.queries, lead, heads}, {block.keys, lead, heads}, {block.values, block.result.lead(), heads}}};
  std::optional<HeadPlan> plan = PlanHeads(rewriter, operands, block.result, false);
  // A cache is taken in first, and only then are the heads packed.
  const bool has_cache = plan && CacheConcatOf(plan->operands[1].source) != nullptr;
  if (!has_cache) {
    std::optional<HeadPlan> packed = PlanHeads(rewriter, operands, block.result, true);
    if (packed && (!plan || packed->cost() < plan->cost())) plan = std::move(packed);
  }
  if (!plan) {
    fusion.obstacle = "its queries, keys and values are not proven to have one batch";
    return fusion;
  }
  fusion.heads = *std::move(plan);
  fusion.scores = {*Quotient(Product(lead), heads), heads, scores.end()[-2], scores.back()};
  fusion.scale *= fusion.heads.scale();
  if (!IsFloatScale(fusion.scale) || (fusion.soft_cap != 0 && !IsFloatScale(fusion.soft_cap))) {
    fusion.obstacle = "its scale is too small or too large";
  } else if (!has_cache && fusion.SavedNodes(block) < 0) {
    fusion.obstacle = "Attention would need more nodes around it than it saves";
  }
  return fusion;
}

std::string DoubtAbout(ExprPool& pool, const Block& block) {
  for (const Expr dim : DimsOfBlock(block)) {
    if (!ProvenLe(1, dim))
      return Cat("`", ToString(dim), "` may be 0, which ONNX Runtime's Attention refuses");
  }
  return DoubtAboutMasks(pool, block);
}

// Sound: this is the formula that defines Attention. The three cases where runtimes differ from it, which are
// an empty dim, a query without a key and a NaN that the block discards, are ruled out or assumed away.
bool FuseAttention(Rewriter& rewriter, Node& softmax) {
  const bool assumes = rewriter.settings().fuse_attention;
  const std::optional<Block> block =
      assumes || rewriter.MayEmit("Attention") ? BlockAround(softmax) : std::nullopt;
  if (!block || block->queries.value == nullptr) return false;
  // This comes first, since the size of a -1 in a view is only plain where no dim is 0.
  if (assumes && !AssumeNotEmpty(rewriter, *block)) return false;
  if (assumes && softmax.graph() == rewriter.model().graph && block->mix->Is("MatMul"))
    LearnThatMasksFit(rewriter.model().exprs, *block);
  if (!rewriter.MayEmit("Attention") || !block->obstacle.empty()) return false;
  if (!assumes && !DoubtAbout(rewriter.model().exprs, *block).empty()) return false;
  const Fusion fusion = PlanFusion(rewriter, *block);
  if (!fusion.obstacle.empty()) return false;

  const auto& operands = fusion.heads.operands;
  const DimSpeller speller(rewriter, *block->mix,
                           {operands[0].source, operands[1].source, operands[2].source});
  const std::optional<Value*> mask = EmitMask(speller, *block, fusion.scores);
  if (!mask) return false;
  std::vector<Attribute> attributes = {FloatAttribute("scale", static_cast<float>(fusion.scale))};
  if (fusion.soft_cap != 0)
    attributes.push_back(FloatAttribute("softcap", static_cast<float>(fusion.soft_cap)));
  const DType precision = softmax.output()->fact.dtype;
  if (precision != block->mix->output()->fact.dtype)
    attributes.push_back(IntAttribute("softmax_precision", static_cast<int64_t>(precision)));
  if (!ProposeAttention(speller, fusion.heads, softmax, {*mask}, attributes)) return false;

  speller.ReleaseShapesOf(*block->product->output());
  speller.ReleaseShapesOf(*softmax.output());
  for (const ScoreStep& step : block->steps) speller.ReleaseShapesOf(*step.node->output());
  for (const Node* node : block->after_softmax) speller.ReleaseShapesOf(*node->output());
  return true;
}

}  // namespace onnxfold::attention
