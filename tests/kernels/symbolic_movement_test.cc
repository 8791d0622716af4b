// What a movement op says of symbolic operands must hold once numbers are put in for the symbols.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "ir/text.h"
#include "kernels/evaluation/evaluator.h"

namespace onnxfold {
namespace {

constexpr int kSymbolCount = 3;
constexpr int kLargestSize = 3;
constexpr int kTrialsPerOp = 250;
constexpr int kSizesPerTrial = 12;

using SymbolSizes = std::array<int64_t, kSymbolCount>;

// Draws one node's operands over three symbolic dims.
class MovementTrial {
 public:
  explicit MovementTrial(uint32_t seed) : random_(seed) {
    for (const char* name : {"a", "b", "c"}) symbols.push_back(model.exprs.NewDim(name));
  }

  int Below(int limit) { return static_cast<int>(random_() % limit); }
  Expr OneOf(const Exprs& choices) { return choices[Below(static_cast<int>(choices.size()))]; }
  Expr Symbol() { return OneOf(symbols); }
  Expr Dim() {
    return OneOf({Symbol(), Symbol(), Symbol(), 1, 2, 3, Symbol() + Symbol(), 2 * Symbol(), Symbol() + 1});
  }
  Expr Bound() { return OneOf({Dim(), -Dim(), Symbol() - Symbol(), Below(9) - 4, 0, kInt64Max, kInt64Min}); }

  Exprs List(int length, const std::function<Expr()>& draw) {
    Exprs list(length);
    std::ranges::generate(list, draw);
    return list;
  }
  Exprs Dims(int rank) {
    return List(rank, [&] { return Dim(); });
  }

  // Adds an operand whose contents are a formula, or a splat.
  void AddData(const Exprs& dims) {
    Fact& data = inputs.emplace_back(Fact::OfShape(DType::kInt64, dims));
    data.formula = OneOf({7, Symbol()});
    if (Below(5) == 0) return;
    for (int axis = 0; axis < data.rank(); ++axis) {
      data.formula = data.formula + (1 + 9 * axis) * model.exprs.Index(data.rank() - 1 - axis, dims[axis]);
    }
  }
  void AddList(const Exprs& elements) {
    inputs.emplace_back(Fact::OfShape(DType::kInt64, {std::ssize(elements)})).elements = elements;
  }
  void AddScalar(Expr element) { inputs.emplace_back(Fact::OfShape(DType::kInt64, {})).elements = {element}; }
  void SetInt(std::string_view name, int64_t value) {
    attributes.push_back({.name = name, .type = AttributeType::kInt, .i = value});
  }
  void SetInts(std::string_view name, const Ints& values) {
    attributes.push_back(
        {.name = name, .type = AttributeType::kInts, .ints = model.arena.SaveArray<int64_t>(values)});
  }

  Expr ValueOf(Expr e, const SymbolSizes& sizes) const {
    return EvaluateExpr(e, [&](const ExprNode& symbol) {
      const auto* const known = std::ranges::find(symbols, Expr::Of(&symbol));
      return known == symbols.end() ? Expr::Unknown() : Expr(sizes[known - symbols.begin()]);
    });
  }

  // The element that a fact claims at a row-major offset, or Unknown.
  Expr ElementOf(const Fact& fact, const Ints& shape, int64_t offset, const SymbolSizes& sizes) const {
    if (fact.constant) return fact.constant.ReadInts()[offset];
    if (fact.splat) return fact.splat.ReadInts()[0];
    if (!fact.elements.empty()) return ValueOf(fact.elements[offset], sizes);
    Ints from_end;
    for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis])
      from_end.push_back(offset % shape[axis]);
    const auto leaf = [&](const ExprNode& node) {
      return node.kind == ExprKind::kIndex ? Expr(from_end.at(node.constant))
                                           : ValueOf(Expr::Of(&node), sizes);
    };
    return Substitute(fact.formula, leaf);
  }

  std::vector<Fact> ConstantInputs(const SymbolSizes& sizes) const {
    std::vector<Fact> constants;
    for (const Fact& input : inputs) {
      Ints shape;
      for (const Expr dim : input.dims) shape.push_back(ValueOf(dim, sizes).value());
      Ints values(*ElementCount(shape));
      for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = ElementOf(input, shape, i, sizes).value();
      constants.push_back(Fact::OfConstant(Tensor::FromInts(DType::kInt64, shape, values)));
    }
    return constants;
  }

  Model model;
  Exprs symbols;
  std::vector<Fact> inputs;
  std::vector<Attribute> attributes;
  int output_count = 1;

 private:
  std::minstd_rand random_;
};

void DrawReshape(MovementTrial& t) {
  const Exprs factors = t.Dims(1 + t.Below(4));
  const auto regroup = [&] {
    Exprs groups(1 + t.Below(3), 1);
    for (const Expr factor : factors) {
      Expr& group = groups[t.Below(static_cast<int>(groups.size()))];
      group = group * factor;
    }
    return groups;
  };
  t.AddData(regroup());
  Exprs target = regroup();
  for (Expr& entry : target) entry = t.Below(3) == 0 ? t.OneOf({-1, -1, 0, t.Dim(), t.Symbol() - 1}) : entry;
  t.AddList(target);
  t.SetInt("allowzero", t.Below(3) == 0 ? 1 : 0);
}

void DrawSlice(MovementTrial& t) {
  t.AddData(t.Dims(2));
  t.AddList({t.Bound()});
  t.AddList({t.Bound()});
  t.AddList({t.Below(2)});
  t.AddList({t.OneOf({1, 1, 2, -1, -2})});
}

void DrawConcat(MovementTrial& t) {
  const Expr shared = t.Dim();
  for (int i = t.Below(3); i >= 0; --i) t.AddData({t.Dim(), t.Below(3) == 0 ? t.Dim() : shared});
  t.SetInt("axis", 0);
}

void DrawSplit(MovementTrial& t) {
  const Exprs pieces = t.Dims(2);
  t.AddData({t.Dim(), t.OneOf({pieces[0] + pieces[1], t.Dim()})});
  t.Below(2) == 0 ? t.AddList(pieces) : t.SetInt("num_outputs", 2);
  t.SetInt("axis", 1);
  t.output_count = 2;
}

void DrawRepeat(MovementTrial& t) {
  t.AddData(t.Dims(2));
  t.AddList(t.List(2, [&] { return t.OneOf({1, t.Dim()}); }));
}

void DrawPad(MovementTrial& t) {
  t.AddData(t.Dims(1));
  t.AddList(t.List(2, [&] { return t.OneOf({0, 1, -1, t.Symbol(), -t.Symbol()}); }));
  t.AddScalar(t.OneOf({7, t.Symbol()}));
}

void DrawGather(MovementTrial& t) {
  t.AddData(t.Dims(2));
  const Expr index = t.OneOf({t.Below(5) - 2, t.Symbol() - 1});
  if (t.Below(3) == 0) {
    t.inputs.emplace_back(Fact::OfShape(DType::kInt64, {t.symbols[0]})).formula =
        t.model.exprs.Index(0, t.symbols[0]) - t.Below(2);
  } else {
    t.Below(2) == 0 ? t.AddScalar(index) : t.AddList({index, 0});
  }
  t.SetInt("axis", t.Below(2));
}

void DrawScatterND(MovementTrial& t) {
  const Expr row = t.Dim();
  t.AddData({t.Dim(), row});
  t.AddList({t.Below(5) - 2});
  t.AddData({t.OneOf({row, t.Dim()})});
}

void DrawRange(MovementTrial& t) {
  for (int i = 0; i < 2; ++i) t.AddScalar(t.OneOf({0, t.Dim(), -t.Dim()}));
  t.AddScalar(t.OneOf({1, 2, -1, -3, t.Dim()}));
}

void DrawAxisOperand(MovementTrial& t) {
  t.AddData(t.Dims(2));
  t.AddList({t.Below(4) - 2});
}

void DrawTranspose(MovementTrial& t) {
  t.AddData(t.Dims(3));
  Ints permutation = {0, 1, 2};
  for (int i = t.Below(6); i > 0; --i) std::ranges::next_permutation(permutation);
  t.SetInts("perm", permutation);
}

void DrawOneTensor(MovementTrial& t) { t.AddData(t.Dims(1 + t.Below(3))); }
void DrawSizes(MovementTrial& t) { t.AddList(t.Dims(2)); }

struct MovementOp {
  const char* name;
  void (*draw)(MovementTrial&);
};

Inference ApplyTo(Evaluator& evaluator, const OpType& op, const MovementTrial& trial,
                  const std::vector<Fact>& inputs, bool harvest) {
  std::vector<const Fact*> pointers(inputs.size());
  std::ranges::transform(inputs, pointers.begin(), [](const Fact& input) { return &input; });
  return evaluator.Apply({.op = &op,
                          .attributes = trial.attributes,
                          .inputs = pointers,
                          .output_count = trial.output_count,
                          .harvest = harvest});
}

void ExpectFactsHold(const MovementTrial& trial, const SymbolSizes& sizes) {
  for (int i = 0; i < kSymbolCount; ++i) {
    EXPECT_TRUE((Interval{sizes[i], sizes[i]}).Within(RangeOf(trial.symbols[i])));
    const Expr resolved = trial.ValueOf(Resolve(trial.symbols[i]), sizes);
    EXPECT_TRUE(!resolved.known() || resolved == sizes[i])
        << "symbol " << i << " became " << ToString(resolved);
  }
}

// The number of dims and elements that were claimed.
int ExpectClaimsHold(const MovementTrial& trial, const Fact& claim, const Tensor& truth,
                     const SymbolSizes& sizes) {
  if (!claim.has_shape()) return 0;
  const Ints shape(truth.dims().begin(), truth.dims().end());
  Exprs dims;
  for (const Expr dim : claim.dims) dims.push_back(trial.ValueOf(dim, sizes));
  const auto agrees = [](Expr claimed, int64_t value) { return !claimed.known() || claimed == value; };
  if (!std::ranges::equal(dims, shape, agrees)) {
    ADD_FAILURE() << Cat(claim, " is ", dims, ", but the shape is ", shape);
    return 0;
  }
  const Ints values = truth.ReadInts();
  Exprs elements;
  for (int64_t i = 0; i < std::ssize(values); ++i)
    elements.push_back(trial.ElementOf(claim, shape, i, sizes));
  EXPECT_TRUE(std::ranges::equal(elements, values, agrees))
      << Cat(claim.formula, " gives ", elements, ", not ", values);
  return static_cast<int>(std::ranges::count_if(dims, &Expr::known) +
                          std::ranges::count_if(elements, &Expr::known));
}

int RunMovementTrial(const Registry& registry, const MovementOp& tested, uint32_t seed) {
  MovementTrial trial(seed);
  tested.draw(trial);
  Evaluator evaluator(trial.model, registry, nullptr, {});
  trial.model.opsets.push_back({.version = kNewestOpset});
  const OpType& op = *trial.model.Op(*trial.model.graph, tested.name);
  std::string node = Cat(tested.name, " with seed ", seed, " of");
  for (Fact& input : trial.inputs) {
    evaluator.Complete(input, nullptr);
    node += Cat(" ", input, input.elements.empty() ? "" : Cat("=", input.elements));
  }
  SCOPED_TRACE(node);

  // The operands are made concrete before any fact can change what their expressions mean.
  std::vector<std::pair<SymbolSizes, Inference>> runs;
  for (int i = 0; i < kSizesPerTrial; ++i) {
    SymbolSizes sizes;
    for (int64_t& size : sizes) size = trial.Below(kLargestSize + 1);
    runs.emplace_back(sizes, ApplyTo(evaluator, op, trial, trial.ConstantInputs(sizes), false));
  }
  const Inference symbolic = ApplyTo(evaluator, op, trial, trial.inputs, true);
  int claims = 0;
  for (const auto& [sizes, run] : runs) {
    if (!run.outcome.ok() || !run.outputs[0].constant) continue;
    SCOPED_TRACE(Cat("at ", sizes));
    EXPECT_FALSE(IsInvalid(symbolic.outcome)) << symbolic.outcome;
    ExpectFactsHold(trial, sizes);
    for (int i = 0; i < trial.output_count; ++i) {
      claims += ExpectClaimsHold(trial, symbolic.outputs[i], run.outputs[i].constant, sizes);
    }
  }
  return claims;
}

class SymbolicMovement : public testing::TestWithParam<MovementOp> {};

TEST_P(SymbolicMovement, AgreesWithConstantsAtEverySize) {
  Registry registry;
  RegisterMovementOps(registry);
  int claims = 0;
  for (uint32_t trial = 1; trial <= kTrialsPerOp && !HasFailure(); ++trial) {
    claims += RunMovementTrial(registry, GetParam(), trial * 2654435761U);
  }
  EXPECT_GT(claims, kTrialsPerOp);
}

constexpr std::array<MovementOp, 19> kMovementOps = {{
    {"Concat", DrawConcat},
    {"ConstantOfShape", DrawSizes},
    {"Expand", DrawRepeat},
    {"Flatten", DrawOneTensor},
    {"Gather", DrawGather},
    {"NonZero", DrawOneTensor},
    {"Pad", DrawPad},
    {"Range", DrawRange},
    {"Reshape", DrawReshape},
    {"ScatterND", DrawScatterND},
    {"Shape", DrawOneTensor},
    {"Size", DrawOneTensor},
    {"Slice", DrawSlice},
    {"Split", DrawSplit},
    {"Squeeze", DrawAxisOperand},
    {"Tile", DrawRepeat},
    {"Transpose", DrawTranspose},
    {"Trilu", DrawAxisOperand},
    {"Unsqueeze", DrawAxisOperand},
}};

INSTANTIATE_TEST_SUITE_P(Ops, SymbolicMovement, testing::ValuesIn(kMovementOps),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace onnxfold
