#include "proto/model_io.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <list>

#include "ir/text.h"
#include "proto/form.h"
#include "proto/limits.h"
#include "tests/new_folder.h"

namespace onnxfold {
namespace {

using testing::ElementsAre;

class ModelIoTest : public testing::Test {
 protected:
  ModelIoTest() : folder_(NewFolder()) {}
  ~ModelIoTest() override { std::filesystem::remove_all(folder_); }

  std::unique_ptr<Model> Load(std::string bytes) {
    return LoadModelFromBytes(kept_.emplace_back(std::move(bytes))).value();
  }
  static std::string Binary(std::string_view graph) {
    return TextToBinary(Cat(R"(<ir_version: 10, opset_import: ["": 21]>)", graph), FileForm::kOnnxText)
        .value();
  }
  std::unique_ptr<Model> Reload(const Model& model) { return Load(SaveModelToBytes(model).value()); }

  static std::vector<std::string> ResultNames(const Model& model) {
    std::vector<std::string> names;
    model.graph->ForEachNode([&](const Node& node) { names.emplace_back(node.output()->name); });
    return names;
  }

  std::filesystem::path folder_;

 private:
  std::list<std::string> kept_;
};

constexpr std::string_view kBranches = R"(g (float x, bool c) => (float y) {
    a = Sin(x)  b = Cos(a)
    y = If(c) <then_branch = t () => (float p) { p = Neg(b) }, else_branch = e () => (float p) { p = Abs(a) }> })";

TEST_F(ModelIoTest, SiblingGraphsKeepEqualNames) {
  EXPECT_THAT(ResultNames(*Reload(*Load(Binary(kBranches)))), ElementsAre("a", "b", "y", "p", "p"));
}

TEST_F(ModelIoTest, NewValuesGiveWayEvenToAnInnerName) {
  const auto model = Load(Binary(kBranches));
  Value& first = *model->graph->first()->output();
  first.name = "p";
  first.is_new = true;
  model->graph->first()->next()->output()->name = "";
  EXPECT_THAT(ResultNames(*Reload(*model)), ElementsAre("p_1", "v_1", "y", "p", "p"));
}

TEST_F(ModelIoTest, OuterNamesAndOutputsWin) {
  const auto model = Load(Binary(kBranches));
  model->graph->first()->output()->name = "p";
  model->graph->first()->next()->output()->name = "y";
  EXPECT_THAT(ResultNames(*Reload(*model)), ElementsAre("p", "y_1", "y", "p_1", "p_2"));
}

TEST_F(ModelIoTest, NoPrefixOfAResultPassesForAModel) {
  const std::string whole = SaveModelToBytes(*Load(Binary(kBranches))).value();
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(LoadModelFromBytes(std::string_view(whole).substr(0, size)).ok()) << size;
  }
}

Tensor CountedRecipe(int64_t size, int& reads) {
  const auto recipe = [size, &reads] {
    Buffer bytes(size);
    std::memset(bytes.data(), ++reads, size);
    return std::move(bytes).Freeze();
  };
  return Tensor::Deferred(DType::kUint8, std::array{size}, recipe, {});
}

TEST_F(ModelIoTest, ARecipeIsReadOnceEvenWhereTheDataFileIsReplaced) {
  const auto model = Load(Binary(kBranches));
  int reads = 0;
  model->NewConstant(model->graph, "w", CountedRecipe(2 << 20, reads));
  for (const int run : {1, 2}) {
    const auto staged = StageModel(*model, folder_ / "m.onnx", {.external_data = true, .threads = 2}).value();
    EXPECT_TRUE(LoadModel(staged->Preview().value()).ok());
    ASSERT_TRUE(staged->Commit().ok());
    EXPECT_EQ(reads, run);
    const auto saved = LoadModel(folder_ / "m.onnx").value();
    EXPECT_EQ(saved->graph->initializers[0]->fact.constant.Read().As<uint8_t>().back(), run);
    EXPECT_EQ(staged->bytes(), BytesRead(*saved));
  }
}

TEST_F(ModelIoTest, AModelPastTheMessageLimitGoesToExternalDataAndCanBeCancelled) {
  const auto model = Load(Binary(kBranches));
  int reads = 0;
  for (int i = 0; i < 2048; ++i) model->NewConstant(model->graph, "w", CountedRecipe(1 << 20, reads));
  EXPECT_THAT(Cat(SaveModelToBytes(*model).status().message()), testing::HasSubstr("external data"));
  const auto stop_soon = [](int64_t written, int64_t total) {
    EXPECT_GT(total, kMaxMessageBytes);
    return written < (2 << 20);
  };
  EXPECT_TRUE(absl::IsCancelled(StageModel(*model, folder_ / "m.onnx", {.progress = stop_soon}).status()));
  EXPECT_EQ(reads, 2);
  EXPECT_TRUE(std::filesystem::is_empty(folder_));
}

TEST_F(ModelIoTest, SchemasCarrySymbolicDimsAndRejectWrongTypes) {
  const auto model = Load(Binary("g (float x) => (float y) { y = Transpose(x) }"));
  const Node& node = *model->graph->first();
  const Expr batch = model->exprs.NewDim("batch");
  Fact input = Fact::OfShape(DType::kFloat, {batch, 3});
  const std::array<const Fact*, 1> inputs = {&input};
  const auto schemas = MakeSchemas(*model);
  EXPECT_THAT(schemas->Infer({node, {}, inputs}).value()[0].dims, ElementsAre(3, batch));
  EXPECT_EQ(schemas->Body({node, {}, inputs}), nullptr);
  input.dtype = DType::kUint2;
  EXPECT_FALSE(schemas->Infer({node, {}, inputs}).has_value());
}

TEST_F(ModelIoTest, ABodyHasTheSchemasDefaultsAndIsLoadedOnce) {
  const auto model = Load(Binary("g (float x) => (float y) { y = LeakyRelu(x) }"));
  const Fact input = Fact::OfShape(DType::kFloat, {});
  const std::array<const Fact*, 1> inputs = {&input};
  const auto schemas = MakeSchemas(*model);
  const Function* body = schemas->Body({*model->graph->first(), {}, inputs});
  ASSERT_NE(body, nullptr);
  EXPECT_EQ(FindAttribute(body->attribute_defaults, "alpha")->f, 0.01F);
  EXPECT_EQ(schemas->Body({*model->graph->first(), {}, inputs}), body);
  EXPECT_TRUE(model->functions.empty());
  EXPECT_EQ(model->constant_nodes, 0);
}

}  // namespace
}  // namespace onnxfold
