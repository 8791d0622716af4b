#include "passes/rules/attention/block.h"

#include <algorithm>
#include <cmath>

#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"
#include "passes/rules/attention/dims.h"
#include "passes/rules/operands.h"

namespace onnxfold::attention {
namespace {

constexpr size_t kMostScoreSteps = 12;
constexpr int kMostNodesSearched = 64;

void Obstruct(Block& block, std::string why) {
  if (block.obstacle.empty()) block.obstacle = std::move(why);
}

// What the node does to its operand `i`, taken as the scores.
std::optional<ScoreStep> StepFrom(Node& node, size_t i) {
  if (IsView(&node) || IsAnyOf(node, {"Cast", "Expand"})) {
    const bool is_wide = IsCommonFloat(node.output()->fact.dtype) && IsCommonFloat(node.input(0)->fact.dtype);
    return is_wide ? std::optional(ScoreStep{ScoreStep::kMove, &node}) : std::nullopt;
  }
  if (const std::optional<Scaling> scaling = ScalingOf(&node))
    return ScoreStep{ScoreStep::kScale, &node, nullptr, scaling->factor};
  if (node.Is("Tanh")) return ScoreStep{ScoreStep::kTanh, &node};
  if (node.Is("Add")) return ScoreStep{ScoreStep::kAdd, &node, node.input(1 - i)};
  if (node.Is("Sub") && i == 0) return ScoreStep{ScoreStep::kSubtract, &node, node.input(1)};
  const bool chooses = node.Is("Where") && i > 0;
  if (!chooses && !(node.Is("Max") && node.inputs().size() == 2)) return std::nullopt;
  const std::optional<double> fill = UniformNumber(node.input(chooses ? 3 - i : 1 - i));
  if (!fill || !(*fill <= kMaskingBias)) return std::nullopt;
  if (!chooses) return ScoreStep{ScoreStep::kFloor, &node, nullptr, *fill};
  return ScoreStep{i == 1 ? ScoreStep::kKeep : ScoreStep::kDrop, &node, node.input(0), *fill};
}

// Walks back over elementwise ops to a MatMul. With `strictly`, each has to be a known step.
bool FindProduct(Block& block, const Value* scores, bool strictly, size_t depth, int& budget) {
  Node* node = AnyProducerOf(scores);
  if (node == nullptr || !scores->fact.has_shape() || !IsFloat(scores->fact.dtype) ||
      node->graph() != block.softmax->graph() || depth > kMostScoreSteps || --budget < 0) {
    return false;
  }
  if (strictly && SoleDataUserOf(scores) == nullptr) return false;
  if (IsProduct(*node)) {
    block.product = node;
    return true;
  }
  const size_t operands = node->Has(kPointwise)                ? node->inputs().size()
                          : IsView(node) || node->Is("Expand") ? 1
                                                               : 0;
  for (size_t i = 0; i < operands; ++i) {
    const std::optional<ScoreStep> step = StepFrom(*node, i);
    if ((strictly && !step) || node->input(i) == nullptr) continue;
    // Of two products that are added, the smaller is a bias.
    if (strictly && !IsView(node) && node->input(i)->fact.StaticCount() < scores->fact.StaticCount())
      continue;
    if (!FindProduct(block, node->input(i), strictly, depth + 1, budget)) continue;
    if (step) block.steps.push_back(*step);
    if (!step) Obstruct(block, Cat("Attention has no place for the ", node->op->name, " on its scores"));
    return true;
  }
  return false;
}

// The Where of Where(IsNaN(p), 0, p), if these two are all that reads `p`.
Node* NanGuardOf(const Value& p) {
  const std::vector<Node*> users = DataUsersOf(p);
  for (Node* user : users) {
    const Node* test =
        user->checked && user->Is("Where") ? PrivateProducerOf(user->input(0), "IsNaN") : nullptr;
    if (test != nullptr && users.size() == 2 && !p.pinned && test->input(0) == &p && user->input(2) == &p &&
        UniformNumber(user->input(1)) == 0.0 && HasShapeOfOperand(*user, 2)) {
      return user;
    }
  }
  return nullptr;
}

bool TransposesMatrices(const Node& node) {
  std::optional<Ints> perm = node.Is("Transpose") ? PermutationOf(node) : std::nullopt;
  if (!perm || perm->size() < 2) return false;
  std::swap(perm->back(), perm->end()[-2]);
  return std::ranges::is_sorted(*perm);
}

bool PassesWeightsOn(const Node& node) {
  if (node.Is("Cast")) return IsCommonFloat(node.output()->fact.dtype);
  const Node* next = TransposesMatrices(node) ? SoleDataUserOf(node.output()) : nullptr;
  return IsView(&node) || IsProduct(node) || (next != nullptr && IsProduct(*next));
}

// Whether the node gives a weight of 0 to just the keys that an earlier Where has masked.
bool RepeatsMask(const Block& block, const Node& node, const Value& weights) {
  return node.Is("Where") && SameShape(node.output(), &weights) &&
         std::ranges::any_of(block.steps, [&](const ScoreStep& step) {
           const size_t kept = step.kind == ScoreStep::kKeep ? 1 : 2;
           return step.is_choice() && step.operand == node.input(0) &&
                  SameShape(step.node->output(), &weights) && node.input(kept) == &weights &&
                  UniformNumber(node.input(3 - kept)) == 0.0;
         });
}

bool FindMix(Block& block) {
  const Value* weights = block.softmax->output();
  while (block.after_softmax.size() < kMostScoreSteps && weights->uses.size() <= kFewUses) {
    Node* user = NanGuardOf(*weights);
    if (user != nullptr) {
      block.zeroes_nan = true;
      block.after_softmax.push_back(user->input(0)->producer);
    } else if (user = SoleDataUserOf(weights); user == nullptr) {
      const std::vector<Node*> users = DataUsersOf(*weights);
      const auto product = std::ranges::find_if(users, [](const Node* node) { return IsProduct(*node); });
      if (product == users.end()) return false;
      user = *product;
      Obstruct(block, "something else reads its attention weights too");
    } else if (RepeatsMask(block, *user, *weights)) {
      block.zeroes_masked = true;
    } else if (!PassesWeightsOn(*user)) {
      if (!user->Has(kPointwise)) return false;
      Obstruct(block, Cat("Attention has no place for the ", user->op->name, " on its weights"));
    }
    if (!user->checked || user->pinned || user->graph() != block.softmax->graph()) return false;
    if (IsProduct(*user)) {
      block.mix = user;
      return true;
    }
    block.after_softmax.push_back(user);
    weights = user->output();
  }
  return false;
}

// The first dims that may differ, as in "`a` may differ from `b`".
std::string DifferenceOf(std::span<const Expr> a, std::span<const Expr> b) {
  for (size_t i = 1; i <= std::min(a.size(), b.size()); ++i) {
    const Expr x = a[a.size() - i];
    const Expr y = b[b.size() - i];
    if (!ProvenEqual(x, y)) return Cat("`", ToString(x), "` may differ from `", ToString(y), "`");
  }
  return "their ranks differ";
}

void ReadProducts(Block& block) {
  std::optional<MatrixProduct> scores = ReadProduct(*block.product, 0, false);
  if (scores && !scores->result.is_plain()) scores = ReadProduct(*block.product, 1, false);
  const Node& last = block.after_softmax.empty() ? *block.softmax : *block.after_softmax.back();
  const std::optional<MatrixProduct> mix =
      ReadProduct(*block.mix, block.mix->input(0) == last.output() ? 0 : 1, true);
  if (!scores || !mix) return Obstruct(block, "it is not known to stand between two products of matrices");
  const int rank = block.softmax->output()->fact.rank();
  if (!scores->result.is_plain() || !(last.Is("Transpose") ? mix->left.Transposed() : mix->left).is_plain() ||
      AxisIn(IntOf(*block.softmax, "axis", block.softmax->op->version < 13 ? 1 : -1), rank) != rank - 1) {
    return Obstruct(block, "it does not run along the keys");
  }
  block.queries = scores->left;
  block.keys = scores->right.Transposed();
  block.values = mix->right;
  block.result = mix->result;
}

void CheckShapes(Block& block) {
  const std::span<const Expr> scores = block.product->output()->fact.dims;
  const auto has_rows_of_scores = [&](const Value* value) {
    return value->fact.rank() >= 2 && ProvenEqual(std::span(value->fact.dims).last(2), scores.last(2));
  };
  const Value* before = block.product->output();
  for (const ScoreStep& step : block.steps) {
    const Value* after = step.node->output();
    const Exprs padded = WithRank(before->fact.dims, after->fact.rank());
    if (!IsView(step.node) && !ProvenEqual(padded, after->fact.dims))
      return Obstruct(block, Cat("a mask may enlarge its scores: ", DifferenceOf(padded, after->fact.dims)));
    if (step.operand != nullptr && (!has_rows_of_scores(after) || !step.operand->fact.has_shape()))
      return Obstruct(block, "a mask is applied across its queries");
    before = after;
  }
  const Node& last = block.after_softmax.empty() ? *block.softmax : *block.after_softmax.back();
  if (!ProvenEqual(before->fact.dims.back(), scores.back()) ||
      !has_rows_of_scores(last.Is("Transpose") ? last.input(0) : last.output())) {
    return Obstruct(block, "its scores are not proven to keep their rows");
  }
  const Exprs result_dims = block.result.dims();
  const std::span<const Expr> result = result_dims;
  if (!ProvenEqual(Product(result.first(result.size() - 1)), Product(scores.first(scores.size() - 1)))) {
    Obstruct(block, Cat("its values may have a larger batch than its scores: ",
                        DifferenceOf(result.first(result.size() - 1), scores.first(scores.size() - 1))));
  }
}

}  // namespace

std::optional<Scaling> ScalingOf(const Node* node) {
  if (node == nullptr || !IsAnyOf(*node, {"Mul", "Div"}) || !IsFloat(node->output()->fact.dtype))
    return std::nullopt;
  for (size_t i = 0; i < (node->Is("Mul") ? 2U : 1U); ++i) {
    const std::optional<double> number = ScalarOf(node->input(1 - i));
    if (number && *number >= 0x1p-40 && *number <= 0x1p40 && HasShapeOfOperand(*node, i))
      return Scaling{node->input(i), node->Is("Mul") ? *number : 1 / *number};
  }
  return std::nullopt;
}

std::optional<Block> BlockAround(Node& softmax) {
  Block block;
  block.softmax = &softmax;
  if (!softmax.checked) return std::nullopt;
  if (int budget = kMostNodesSearched; !FindProduct(block, softmax.input(0), true, 0, budget)) {
    budget = kMostNodesSearched;
    if (!FindProduct(block, softmax.input(0), false, 0, budget)) return std::nullopt;
    Obstruct(block, "something else reads its scores too");
  }
  if (!FindMix(block)) return std::nullopt;
  const DType type = block.product->output()->fact.dtype;
  if (!IsCommonFloat(type)) Obstruct(block, "runtimes have Attention only for float and float16");
  if (type != block.mix->output()->fact.dtype) Obstruct(block, "its keys and its values differ in type");
  if (block.obstacle.empty()) ReadProducts(block);
  if (block.obstacle.empty()) CheckShapes(block);
  return block;
}

}  // namespace onnxfold::attention
