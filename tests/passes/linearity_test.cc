// The driver's cost grows as the graph does. It is counted in visits, which no load on the machine changes.
#include <gtest/gtest.h>

#include <functional>

#include "passes/edit/rewriter.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {
namespace {

class ChainBuilder {
 public:
  ChainBuilder() {
    model_.ir_version = 8;
    model_.opsets = {{.version = 17}};
    input = model_.NewValue(model_.graph, "x");
    input->role = ValueRole::kInput;
    input->declared = &type_;
    model_.graph->inputs = {input};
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

}  // namespace
}  // namespace onnxfold
