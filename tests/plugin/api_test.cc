#include <thread>

#include "text_model.h"

namespace onnxfold {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using ApiTest = TextModelTest;

constexpr const char* kFoldable = R"(
  g (float[batch,6] x) => (float[?,?] y) <float a = {1}, float b = {2}> {
    sum = Add(a, b)
    copy = Identity(x)
    twice = Concat<axis = 0>(copy, copy)
    y = Mul(twice, sum)
  })";

TEST_F(ApiTest, ReportsWhatChangedAndASecondRunFindsNothing) {
  const Result<Report> first = SimplifyFile(Write(kFoldable), PathOf("out.onnx"));
  ASSERT_TRUE(Succeeds(first));
  EXPECT_TRUE(first->changed);
  EXPECT_EQ(first->before.nodes, 4);
  EXPECT_EQ(first->after.nodes, 2);
  EXPECT_EQ(first->before.constant_bytes, 8);
  EXPECT_EQ(first->after.constant_bytes, 4);
  EXPECT_EQ(first->after.file_bytes, std::filesystem::file_size(PathOf("out.onnx")));

  std::string bytes = Contents(PathOf("out.onnx"));
  const Result<Report> second = SimplifyBytes(bytes, bytes);
  ASSERT_TRUE(Succeeds(second));
  EXPECT_FALSE(second->changed);
  EXPECT_EQ(bytes, Contents(PathOf("out.onnx")));
}

TEST_F(ApiTest, PinningADimIsAChange) {
  const auto model = Simplify("g (float[n] x) => (float[n] y) { y = Relu(x) }", {.dims = {"n=3"}});
  ASSERT_TRUE(Succeeds(model));
  EXPECT_TRUE(model->report().changed);
}

TEST_F(ApiTest, KnowsTheTypesOfValuesThatStayedAndThatWent) {
  const auto model = Simplify(kFoldable);
  ASSERT_TRUE(Succeeds(model));
  const Result<InferredType> y = model->TypeOf("y");
  ASSERT_TRUE(Succeeds(y));
  EXPECT_EQ(y->element_type, 1);
  EXPECT_THAT(y->shape.value_or(std::vector<InferredType::Dim>()),
              ElementsAre(Field(&InferredType::Dim::text, "2*batch"), Field(&InferredType::Dim::size, 6)));
  EXPECT_EQ(model->TypeOf("copy")->text, "float[batch,6]");
  EXPECT_TRUE(Fails(model->TypeOf("nothing"), Error::Kind::kBadInput, "'nothing'"));
}

TEST_F(ApiTest, AStagedModelReplacesNothingUntilItIsCommitted) {
  const std::filesystem::path output = PathOf("out.onnx");
  std::ofstream(output) << "old";
  auto model = Simplify(kFoldable);
  ASSERT_TRUE(Succeeds(model));
  EXPECT_TRUE(Fails(model->Commit(), Error::Kind::kBadInput, "staged"));

  ASSERT_TRUE(Succeeds(model->Stage(output)));
  const auto preview = model->Preview();
  ASSERT_TRUE(Succeeds(preview));
  const std::string previewed = Contents(*preview);
  model->Discard();
  EXPECT_EQ(Contents(output), "old");
  EXPECT_EQ(FileCount(), 2);

  ASSERT_TRUE(Succeeds(model->Save(output)));
  EXPECT_EQ(Contents(output), previewed);
  EXPECT_EQ(FileCount(), 2);
}

TEST_F(ApiTest, EachErrorHasItsKind) {
  using enum Error::Kind;
  EXPECT_TRUE(Fails(Simplified::FromFile(PathOf("missing.onnx")), kIo, "missing.onnx"));
  EXPECT_TRUE(Fails(SimplifyFile(Write(kFoldable), PathOf("no/folder.onnx")), kIo, "folder.onnx"));
  EXPECT_TRUE(Fails(Simplified::FromBytes("\xff\xff\xff"), kBadInput, ""));
  EXPECT_TRUE(Fails(Simplify(kFoldable, {.dims = {"nope=1"}}), kBadInput, "nope"));
  EXPECT_TRUE(Fails(Simplify(kFoldable, {.align = 0}), kBadInput, "alignment"));
  EXPECT_TRUE(Fails(Simplify(kFoldable, {.plugins = {"missing.so"}}), kPlugin, "missing.so"));
  EXPECT_TRUE(
      Fails(Simplify("g (float[2] a, float[3] b) => (float[?] y) { y = Add(a, b) }", {.strict = true}),
            kStrict, "Add node 'y'"));
}

TEST_F(ApiTest, TheProgressCallbackMayCancelOrThrow) {
  const std::filesystem::path input = Write(kFoldable);
  const auto run = [&](const std::function<bool()>& answer) {
    return SimplifyFile(input, PathOf("out.onnx"),
                        {.progress = [&](std::string_view, int64_t, int64_t) { return answer(); }});
  };
  EXPECT_TRUE(Fails(run([] { return false; }), Error::Kind::kCancelled, ""));
  EXPECT_TRUE(Fails(run([]() -> bool { throw std::bad_alloc(); }), Error::Kind::kOutOfMemory, "memory"));
  EXPECT_TRUE(Fails(run([]() -> bool { throw std::runtime_error("mine"); }), Error::Kind::kInternal, "mine"));
  EXPECT_EQ(FileCount(), 1);
}

TEST_F(ApiTest, ThreadsEachHaveARun) {
  const std::filesystem::path input = Write(R"(
    g (float[batch,6] x) => (int64[2] y) {
      part = StridedSliceD<begin = [0, 1], end = [0, 5], strides = [2, 1], end_mask = 1>(x)
      y = Shape(part)
    })");
  const auto run = [&](int batch) {
    auto model = Simplified::FromFile(input, {.dims = {"batch=" + std::to_string(batch)}});
    return model.ok() ? model->TypeOf("part")->text + *model->ToBytes() : model.error().message;
  };
  std::vector<std::string> results[2];
  const auto repeat = [&](int thread) {
    for (int i = 0; i < 20; ++i) results[thread].push_back(run(3 + 4 * thread));
  };
  std::thread other(repeat, 0);
  repeat(1);
  other.join();
  EXPECT_THAT(results[0], testing::Each(testing::AllOf(run(3), testing::StartsWith("float[2,4]"))));
  EXPECT_THAT(results[1], testing::Each(testing::AllOf(run(7), testing::StartsWith("float[4,4]"))));
}

TEST_F(ApiTest, MemoryIsThePeakOfLiveActivations) {
  // `x` lives until the Add, beside `a` and `b`. The dead node counts before, though no pass infers it.
  const char* graph = R"(
    g (float[n,5] x) => (float[n,5] y) <float[5] w = {1,2,3,4,5}> {
      a = Mul(x, w)
      b = Sin(a)
      dead = Concat<axis = 1>(a, b)
      y = Add(b, x)
    })";
  const auto pinned = Simplify(graph, {.dims = {"n=2"}, .memory = true, .align = 32, .padding = 32});
  ASSERT_TRUE(Succeeds(pinned));
  const Report::Memory before = pinned->report().memory_before.value_or(Report::Memory());
  const Report::Memory after = pinned->report().memory_after.value_or(Report::Memory());
  EXPECT_EQ(before.weight_bytes, 64);
  EXPECT_EQ(before.peak_bytes, 3 * 96 + 128);
  EXPECT_EQ(before.peak_node, "dead");
  EXPECT_EQ(after.peak_bytes, 3 * 96);

  const auto dynamic = Simplify(graph, {.memory = true});
  ASSERT_TRUE(Succeeds(dynamic));
  const Report::Memory formulas = dynamic->report().memory_before.value_or(Report::Memory());
  EXPECT_EQ(formulas.peak_bytes, std::nullopt);
  EXPECT_THAT(formulas.largest, ElementsAre(Field(&Report::Memory::Activation::formula, "40*n"),
                                            Field(&Report::Memory::Activation::formula, "20*n")));
}

TEST_F(ApiTest, AValueThatASubgraphReadsLivesUntilThen) {
  const auto model = Simplify(R"(
    g (float[25] x, bool c) => (float[25] y) {
      a = Sin(x)
      b = Cos(a)
      y = If(c) <then_branch = t () => (float[25] p) { p = Add(x, b) },
                 else_branch = e () => (float[25] q) { q = Neg(a) }>
    })",
                              {.memory = true});
  ASSERT_TRUE(Succeeds(model));
  EXPECT_EQ(model->report().memory_after.value_or(Report::Memory()).peak_bytes, 4 * 100 + 1);
}

TEST(AlignedSizeTest, RoundsUpAndPads) {
  constexpr int32_t kUint8 = 2;
  constexpr int32_t kString = 8;
  constexpr int32_t kInt4 = 22;
  EXPECT_EQ(*AlignedSize(kUint8, {0}, 32, 32), 32);
  EXPECT_EQ(*AlignedSize(kUint8, {}, 32, 32), 64);
  EXPECT_EQ(*AlignedSize(kUint8, {32}, 32, 32), 64);
  EXPECT_EQ(*AlignedSize(kUint8, {33}, 32, 32), 96);
  EXPECT_EQ(*AlignedSize(kUint8, {0}, 64, 0), 64);
  EXPECT_EQ(*AlignedSize(kInt4, {3}), 2);
  EXPECT_EQ(*AlignedSize(kString, {3}), 48);
  EXPECT_TRUE(Fails(AlignedSize(kUint8, {-1}), Error::Kind::kBadInput, "negative"));
  EXPECT_TRUE(Fails(AlignedSize(kUint8, {INT64_MAX}, 32, 0), Error::Kind::kBadInput, "overflows"));
  EXPECT_TRUE(Fails(AlignedSize(999, {1}), Error::Kind::kBadInput, "999"));
}

TEST(ReportJsonTest, HoldsNumbersAsNumbersAndAnyNameAsText) {
  Report report;
  report.before.file_bytes = 5'000'000'001;
  report.warnings = {"a\"\n\xff\xed\xa0\x80é"};
  const Result<std::string> json = ToJson(report);
  ASSERT_TRUE(Succeeds(json));
  EXPECT_THAT(*json, HasSubstr(R"("schema_version": 1)"));
  EXPECT_THAT(*json, HasSubstr(R"("file_bytes": 5000000001)"));
  EXPECT_THAT(*json, HasSubstr(R"("a\"\n)"
                               "\uFFFD\uFFFD\uFFFD\uFFFDé\""));
}

}  // namespace
}  // namespace onnxfold
