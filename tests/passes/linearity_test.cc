// The driver's cost grows as the graph does. It is counted in visits, which no load on the machine changes.
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "passes/edit/rewriter.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {
namespace {

class ChainBuilder {
 public:
  ChainBuilder() {
    model_.ir_version = 8;
    model_.opsets = {{.version = 17}};
    input = NewInput("x", &type_);
  }

  Value* NewInput(const std::string& name, const DeclaredType* type) {
    Value* value = model_.graph->inputs.emplace_back(model_.NewValue(model_.graph, model_.arena.Save(name)));
    value->role = ValueRole::kInput;
    value->declared = type;
    return value;
  }
  void AddOutput(const std::string& name, Value* value) {
    model_.graph->AddOutput({model_.arena.Save(name)}, value);
  }

  Value* Add(std::string_view op, ListOf<Value*> inputs, ListOf<Attribute> attributes = {}) {
    Node* node = model_.NewNode(model_.Op(*model_.graph, op));
    node->attributes = model_.arena.SaveArray<Attribute>(attributes);
    for (size_t i = 0; i < inputs.size(); ++i) node->SetInput(i, inputs[i]);
    node->SetOutput(0, model_.NewValue(model_.graph, {}));
    model_.graph->Append(node);
    return node->output();
  }
  Value* List(ListOf<int64_t> values) { return model_.NewConstant(model_.graph, {}, Tensor::Vector(values)); }

  int64_t CountVisits(Value* output) {
    model_.graph->AddOutput({"y"}, output);
    const absl::StatusOr<RunLog> log = Pipeline::Standard().Run(model_, {}, nullptr);
    EXPECT_TRUE(log.ok() && log->warnings.empty());
    return log.ok() ? log->visits : 0;
  }

  Value* input;

 private:
  Model model_;
  std::array<DeclaredDim, 3> dims_ = {DeclaredDim{.form = DeclaredDim::kName, .name = "batch"},
                                      DeclaredDim{.form = DeclaredDim::kName, .name = "seq"},
                                      DeclaredDim{.form = DeclaredDim::kNumber, .number = 8}};
  DeclaredType type_ = {.kind = ValueKind::kTensor, .dtype = DType::kFloat, .ranked = true, .dims = dims_};
};

void ExpectLinear(const std::function<Value*(ChainBuilder&, Value*)>& link) {
  const auto visits = [&](int length) {
    ChainBuilder chain;
    Value* last = chain.input;
    for (int i = 0; i < length; ++i) last = link(chain, last);
    return chain.CountVisits(last);
  };
  const int64_t short_chain = visits(50);
  EXPECT_GE(short_chain, 50);
  EXPECT_LE(visits(500), 11 * short_chain);
}

TEST(Linearity, HeadsAreSplitAndMerged) {
  ExpectLinear([](ChainBuilder& chain, Value* last) {
    Value* lead = chain.Add("Shape", {last}, {IntAttribute("end", 2)});
    Value* target = chain.Add("Concat", {lead, chain.List({2, 4})}, {IntAttribute("axis", 0)});
    Value* heads = chain.Add("Softmax", {chain.Add("Reshape", {last, target})});
    return chain.Add("Reshape", {heads, chain.Add("Shape", {last})});
  });
}

TEST(Linearity, EveryLinkComputesTheSameValue) {
  ExpectLinear([](ChainBuilder& chain, Value* last) {
    return chain.Add("Sub", {chain.Add("Tanh", {chain.input}), last});
  });
}

TEST(Linearity, TransposesCancelAcrossTheChain) {
  ExpectLinear(
      [](ChainBuilder& chain, Value* last) { return chain.Add("Sin", {chain.Add("Transpose", {last})}); });
}

// A Squeeze has a rank only once its rows are known. The MatMul after it then tells the rows of the link
// before.
TEST(Linearity, EachFactEnablesTheOneBefore) {
  const std::array open_dims = {DeclaredDim{}, DeclaredDim{.form = DeclaredDim::kNumber, .number = 2}};
  const std::array fixed_dims = {DeclaredDim{.form = DeclaredDim::kNumber, .number = 4}, open_dims[1]};
  const DeclaredType open = {
      .kind = ValueKind::kTensor, .dtype = DType::kFloat, .ranked = true, .dims = open_dims};
  DeclaredType fixed = open;
  fixed.dims = fixed_dims;
  const auto visits = [&](int length) {
    ChainBuilder chain;
    Value* first = chain.NewInput("first", &open);
    Value* last = first;
    for (int i = 0; i < length; ++i) {
      Value* next = chain.NewInput("x" + std::to_string(i), i + 1 < length ? &open : &fixed);
      chain.AddOutput("y" + std::to_string(i),
                      chain.Add("MatMul", {chain.Add("Transpose", {last}), chain.Add("Squeeze", {next})}));
      last = next;
    }
    const int64_t count = chain.CountVisits(chain.Add("Tanh", {chain.input}));
    EXPECT_EQ(Resolve(first->fact.dims[0]), 4);
    return count;
  };
  EXPECT_LE(visits(500), 11 * visits(50));
}

}  // namespace
}  // namespace onnxfold
