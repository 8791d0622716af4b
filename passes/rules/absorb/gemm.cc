// Chooses between Gemm and MatMul, and the shape of a batch, by which leaves fewer nodes around it.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/operands.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// Whether the node multiplies floats by a matrix.
bool IsFloatProduct(const Node* node) {
  return node != nullptr && IsAnyOf(*node, {"Gemm", "MatMul"}) && IsFloat(node->output()->fact.dtype) &&
         node->output()->fact.has_shape() && node->input(0)->fact.rank() >= 2 && HasRank(node->input(1), 2);
}

// [rows, last dim].
Exprs AsMatrix(std::span<const Expr> dims) { return {Product(dims.first(dims.size() - 1)), dims.back()}; }

// The nodes that it takes to view `from` as `to`.
std::optional<int> ViewCost(const Rewriter& rewriter, std::span<const Expr> from, std::span<const Expr> to) {
  if (ProvenEqual(from, to)) return 0;
  return rewriter.CanView(from, to) ? std::optional(1) : std::nullopt;
}

// Gemm for `add` of `matmul` and `bias`. More than two axes need a view on each side, so that pays only
// where they merge with views that are there.
bool EmitGemmFor(Rewriter& rewriter, Node& add, const Node& matmul, Value* bias) {
  const Exprs left = AsMatrix(matmul.input(0)->fact.dims);
  const Exprs product = AsMatrix(matmul.output()->fact.dims);
  Value* source = matmul.input(0);
  Node* last = &add;
  if (source->fact.rank() > 2) {
    int freed = 2;
    if (const Node* view = AnyProducerOf(source); IsView(view)) {
      freed += HasOneUse(source) ? 1 : 0;
      source = view->input(0);
    }
    if (Node* view = SoleUserOf(add.output()); IsView(view) && view->input(0) == add.output()) {
      ++freed;
      last = view;
    }
    const std::optional<int> before = ViewCost(rewriter, source->fact.dims, left);
    const std::optional<int> after = ViewCost(rewriter, product, last->output()->fact.dims);
    if (!before || !after || *before + 1 + *after >= freed) return false;
    if (!BroadcastsInto(bias->fact.dims, std::span(product).last(1))) return false;
  } else if (!BroadcastsInto(bias->fact.dims, product)) {
    return false;
  }
  Value* matrix = rewriter.EmitView(source, left);
  if (matrix == nullptr) return false;
  Value* gemm = NamedAfter(matmul, rewriter.Emit("Gemm", {matrix, matmul.input(1), bias}));
  Value* result = last == &add && SameShape(gemm, add.output())
                      ? gemm
                      : rewriter.EmitView(gemm, last->output()->fact.dims);
  return rewriter.Replace(*last, result);
}

// Sound: Gemm is A * B + C, for a C that broadcasts into the product.
bool FuseBiasIntoGemm(Rewriter& rewriter, Node& node) {
  for (const auto& [product, bias] : EitherOrder(node)) {
    if (!bias->fact.has_shape() || !node.output()->fact.has_shape()) continue;
    const Node* matmul = PrivateProducerOf(product, "MatMul");
    if (IsFloatProduct(matmul) && EmitGemmFor(rewriter, node, *matmul, bias)) return true;
    const Node* gemm = PrivateProducerOf(product, "Gemm");
    if (IsFloatProduct(gemm) && gemm->input(2) == nullptr &&
        BroadcastsInto(bias->fact.dims, product->fact.dims)) {
      return rewriter.Replace(node, rewriter.EmitLike(*gemm, {gemm->input(0), gemm->input(1), bias},
                                                      {FloatAttribute("beta", 1)}));
    }
  }
  return false;
}

// The matrix that `value` is the transpose of, or null.
Value* TransposedMatrix(const Value* value) {
  const Node* transpose = ProducerOf(value, "Transpose");
  return transpose != nullptr && PermutationOf(*transpose) == Ints{1, 0} ? transpose->input(0) : nullptr;
}

bool IsGemmLike(const Node* node) { return IsFloatProduct(node) && HasRank(node->input(0), 2); }

Value* EmitGemmLike(Rewriter& rewriter, const Node& node, std::span<Value* const> inputs, bool transpose_a,
                    bool transpose_b) {
  const std::array flags = {IntAttribute("transA", transpose_a ? 1 : 0),
                            IntAttribute("transB", transpose_b ? 1 : 0)};
  return node.Is("Gemm") ? rewriter.EmitLike(node, inputs, flags)
                         : NamedAfter(node, rewriter.Emit("Gemm", inputs, flags));
}

// Sound: Gemm transposes its operands on request.
bool FoldTransposedOperand(Rewriter& rewriter, Node& node) {
  if (!IsGemmLike(&node)) return false;
  std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
  std::array transposed = {IntOf(node, "transA", 0) != 0, IntOf(node, "transB", 0) != 0};
  for (size_t i = 0; i < 2; ++i) {
    Value* matrix = TransposedMatrix(inputs[i]);
    if (matrix == nullptr) continue;
    inputs[i] = matrix;
    transposed[i] = !transposed[i];
  }
  return !std::ranges::equal(inputs, node.inputs()) &&
         rewriter.Replace(node, EmitGemmLike(rewriter, node, inputs, transposed[0], transposed[1]));
}

// Sound: the transpose of A * B is the transpose of B times the transpose of A.
bool FoldTransposedResult(Rewriter& rewriter, Node& node) {
  const Node* product = HasOneUse(node.input(0)) ? AnyProducerOf(node.input(0)) : nullptr;
  if (!IsGemmLike(product) || product->input(2) != nullptr || PermutationOf(node) != Ints{1, 0}) return false;
  // Runtimes pack a constant ahead of time only where it is the second operand.
  if (product->input(1)->is_constant()) return false;
  return rewriter.Replace(node,
                          EmitGemmLike(rewriter, *product, std::array{product->input(1), product->input(0)},
                                       IntOf(*product, "transB", 0) == 0, IntOf(*product, "transA", 0) == 0));
}

// The right operand of a Gemm as MatMul takes it, or null.
Value* UntransposedWeight(Rewriter& rewriter, const Node& gemm) {
  Value* weight = gemm.input(1);
  if (IntOf(gemm, "transB", 0) == 0) return weight;
  if (!weight->is_constant()) return nullptr;
  Tensor transposed = rewriter.evaluator().Compute("Transpose", std::array{weight->fact.constant});
  return transposed ? rewriter.Constant(std::move(transposed)) : nullptr;
}

// Sound: MatMul by a matrix treats each row alike, however the rows are arranged.
bool UnflattenProduct(Rewriter& rewriter, Node& node) {
  const Node* product = IsView(&node) && HasOneUse(node.input(0)) ? AnyProducerOf(node.input(0)) : nullptr;
  if (!IsFloatProduct(product)) return false;
  const Node* flatten = AnyProducerOf(product->input(0));
  if (!IsView(flatten) || IntOf(*product, "transA", 0) != 0 || FloatOf(*product, "alpha", 1) != 1)
    return false;
  Value* source = flatten->input(0);
  Exprs dims = source->fact.dims;
  if (dims.empty() || !ProvenEqual(dims.back(), product->input(0)->fact.dims.back())) return false;
  dims.back() = product->output()->fact.dims.back();
  if (!ProvenEqual(dims, node.output()->fact.dims)) return false;
  Value* bias = product->input(2);
  if (bias != nullptr &&
      (FloatOf(*product, "beta", 1) != 1 || !bias->fact.has_shape() || bias->fact.dims.size() > dims.size() ||
       !BroadcastsInto(bias->fact.dims, Exprs{1, dims.back()}))) {
    return false;
  }
  Value* weight = UntransposedWeight(rewriter, *product);
  if (weight == nullptr) return false;
  Value* result = NamedAfter(*product, rewriter.Emit("MatMul", {source, weight}));
  return rewriter.Replace(node, bias != nullptr ? rewriter.Emit("Add", {result, bias}) : result);
}

std::span<const Expr> BatchOf(const Value* value) {
  return std::span(value->fact.dims).first(value->fact.dims.size() - 2);
}

// The product with its batch under the shape `batch`, if its operands then take fewer than `budget` more
// views.
Value* EmitRebatched(Rewriter& rewriter, const Node& product, std::span<const Expr> batch, int budget) {
  std::array<Value*, 2> operands = {product.input(0), product.input(1)};
  std::array<Exprs, 2> shapes;
  for (size_t i = 0; i < 2; ++i) {
    const Exprs& dims = shapes[i] = operands[i]->fact.dims;
    // One matrix serves every batch.
    if (dims.size() == 2) continue;
    if (!ProvenEqual(BatchOf(operands[i]), BatchOf(product.output()))) return nullptr;
    shapes[i].erase(shapes[i].begin(), shapes[i].end() - 2);
    shapes[i].insert(shapes[i].begin(), batch.begin(), batch.end());
    if (const Node* view = AnyProducerOf(operands[i]); IsView(view)) {
      budget += HasOneUse(operands[i]) ? 1 : 0;
      operands[i] = view->input(0);
    }
    const std::optional<int> cost = ViewCost(rewriter, operands[i]->fact.dims, shapes[i]);
    if (!cost) return nullptr;
    budget -= operands[i]->is_constant() ? 0 : *cost;
  }
  if (budget <= 0) return nullptr;
  for (size_t i = 0; i < 2; ++i) operands[i] = rewriter.EmitView(operands[i], shapes[i]);
  return rewriter.EmitLike(product, operands);
}

// Sound: MatMul multiplies the matrices of a batch in order, whatever shape the batch has.
bool RebatchProduct(Rewriter& rewriter, Node& node) {
  const auto is_matrices = [](const Value* value) {
    return value->fact.has_shape() && value->fact.rank() >= 2;
  };
  if (!std::ranges::all_of(node.inputs(), is_matrices) || !is_matrices(node.output()) ||
      HasRank(node.input(1), 2)) {
    return false;
  }
  Node* view = SoleUserOf(node.output());
  if (!IsView(view) || view->input(0) != node.output()) view = nullptr;
  Value* result = view != nullptr ? view->output() : node.output();
  const Exprs wanted = result->fact.dims;
  std::vector<const Value*> examples = {result};
  for (const Value* operand : node.inputs()) {
    if (const Node* before = AnyProducerOf(operand); IsView(before)) examples.push_back(before->input(0));
  }
  for (const Value* example : examples) {
    if (!is_matrices(example) || !ProvenEqual(Product(BatchOf(example)), Product(BatchOf(node.output()))) ||
        ProvenEqual(BatchOf(example), BatchOf(node.output()))) {
      continue;
    }
    Exprs dims(BatchOf(example).begin(), BatchOf(example).end());
    dims.insert(dims.end(), node.output()->fact.dims.end() - 2, node.output()->fact.dims.end());
    const std::optional<int> after = ViewCost(rewriter, dims, wanted);
    Value* product =
        after ? EmitRebatched(rewriter, node, BatchOf(example), (view != nullptr ? 1 : 0) - *after) : nullptr;
    if (product != nullptr) return rewriter.Replace(result, rewriter.EmitView(product, wanted));
  }
  return false;
}

}  // namespace

// Runtimes sum a product in an order that depends on its operands' shapes, so all of these round.
void AddGemmRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "unflatten-gemm",
       .summary = "Turns a Gemm between a flattening Reshape and its inverse into a MatMul",
       .roots = {kView},
       .apply = UnflattenProduct,
       .numerics = Numerics::kRounds});
  pipeline.rules.push_back({.name = "fuse-matmul-add",
                            .summary = "Turns a MatMul and an Add into a Gemm",
                            .roots = {"Add"},
                            .apply = FuseBiasIntoGemm,
                            .numerics = Numerics::kRounds,
                            .late = true});  // The Reshapes around it have to settle first.
  pipeline.rules.push_back({.name = "rebatch-matmul",
                            .summary = "Removes the views that only merge and split the batch of a MatMul",
                            .roots = {"MatMul"},
                            .apply = RebatchProduct,
                            .numerics = Numerics::kRounds,
                            .late = true});
  constexpr std::string_view kName = "fold-transpose-into-gemm";
  constexpr std::string_view kSummary = "Lets a Gemm transpose its operands or its result";
  pipeline.rules.push_back({.name = kName,
                            .summary = kSummary,
                            .roots = {"Gemm", "MatMul"},
                            .apply = FoldTransposedOperand,
                            .numerics = Numerics::kRounds});
  pipeline.rules.push_back({.name = kName,
                            .summary = kSummary,
                            .roots = {"Transpose"},
                            .apply = FoldTransposedResult,
                            .numerics = Numerics::kRounds});
}

}  // namespace onnxfold
