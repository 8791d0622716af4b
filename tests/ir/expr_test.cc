// What the algebra has to simplify and prove, and what it must not.
#include "ir/expr.h"

#include <gtest/gtest.h>

#include "ir/expr_pool.h"

namespace onnxfold {

void PrintTo(Expr e, std::ostream* out) { *out << ToString(e); }

namespace {

class Algebra : public testing::Test {
 protected:
  ExprPool pool;
  const Expr batch = pool.NewDim("batch");
  const Expr seq = pool.NewDim("seq");
  const Expr past = pool.NewDim("past");
};

TEST_F(Algebra, EqualPolynomialsHaveOneForm) {
  EXPECT_EQ((batch + seq) * (batch - seq), batch * batch - seq * seq);
  EXPECT_EQ(seq + 3 - seq, 3);
  EXPECT_EQ(Min(Min(seq, 9), Min(batch, 4)), Min(Min(batch, seq), 4));
}

TEST_F(Algebra, OverflowAndDivisionByZeroAreUnknown) {
  EXPECT_FALSE((seq * kInt64Max * 2).known());
  EXPECT_FALSE(FloorDiv(seq, 0).known());
  EXPECT_FALSE(TruncDiv(kInt64Min, -1).known());
  EXPECT_FALSE(ProvenEqual(Expr::Unknown(), Expr::Unknown()));
}

TEST_F(Algebra, DivisionRoundsAsOnnxDoes) {
  EXPECT_EQ(TruncDiv(-7, 2), -3);
  EXPECT_EQ(FloorMod(-7, 2), 1);
  EXPECT_EQ(TruncDiv(seq, 2), FloorDiv(seq, 2));
  EXPECT_NE(TruncDiv(seq - 3, 2), FloorDiv(seq - 3, 2));
}

TEST_F(Algebra, QuotientsCancelAndMerge) {
  EXPECT_EQ(FloorDiv(seq * 6 + 4, 4), FloorDiv(seq * 3, 2) + 1);
  EXPECT_EQ(FloorDiv(FloorDiv(seq + 1, 2) + 1, 2), CeilDiv(seq, 4));
  EXPECT_EQ(FloorDiv(batch * (past + seq) * 64, past + seq), batch * 64);
  EXPECT_EQ(ExactQuotient(batch * seq + 1, seq), std::nullopt);
}

TEST_F(Algebra, WindowPaddingMakesAMultiple) {
  const Expr padding = FloorMod(7 - FloorMod(seq, 7), 7);
  EXPECT_EQ(RangeOf(padding), (Interval{0, 6}));
  EXPECT_EQ(seq + padding, CeilDiv(seq, 7) * 7);
}

TEST_F(Algebra, ProofsSplitCases) {
  EXPECT_TRUE(ProvenLe(Min(seq, 512), Min(seq + past, 1024)));
  EXPECT_TRUE(ProvenLe(batch * FloorDiv(seq, 2), batch * seq));
  EXPECT_TRUE(ProvenLe(Max(seq - 1, 0), seq));
  EXPECT_EQ(Min(seq, kInt64Max), seq);
  EXPECT_EQ(Max(seq - kInt64Max, -1), -1);
  EXPECT_FALSE(ProvenLe(1, seq));
  EXPECT_FALSE(ProvenLe(seq, batch * seq));
}

TEST_F(Algebra, BroadcastIsNotMax) {
  EXPECT_FALSE(ProvenLe(seq, Broadcast(seq, past)));
  EXPECT_EQ(Broadcast(seq, 8), 8);
  EXPECT_EQ(Broadcast(seq, Broadcast(past, seq)), Broadcast(seq, past));
}

TEST_F(Algebra, SelectsOfExportersVanish) {
  EXPECT_EQ(Select(Eq(seq, -1), 1, seq), seq);
  EXPECT_EQ(Select(Eq(seq, 1), batch, batch * seq), batch * seq);
  EXPECT_EQ(Select(Lt(seq, past), seq, past), Min(seq, past));
}

TEST_F(Algebra, APositiveProductHasPositiveFactors) {
  ASSERT_TRUE(pool.AssumeLe(1, batch * (past + seq) * 64));
  EXPECT_TRUE(ProvenLe(1, batch));
  EXPECT_TRUE(ProvenLe(1, past + seq));
  EXPECT_FALSE(ProvenLe(1, past));
}

TEST_F(Algebra, EqualitiesReplaceTheNewerSymbol) {
  const Expr found = pool.NewDim();
  ASSERT_TRUE(pool.AssumeLe(5, found));
  ASSERT_TRUE(pool.AssumeEqual(seq, found));
  EXPECT_EQ(Resolve(found), seq);
  EXPECT_TRUE(ProvenLe(5, seq));
  EXPECT_FALSE(pool.AssumeEqual(found, 4));
}

TEST_F(Algebra, RelationsChain) {
  ASSERT_TRUE(pool.AssumeLe(batch, seq));
  ASSERT_TRUE(pool.AssumeLe(seq, past));
  EXPECT_EQ(Min(batch, past), batch);
  const uint32_t epoch = pool.epoch();
  EXPECT_TRUE(pool.AssumeLe(batch, seq));
  EXPECT_EQ(pool.epoch(), epoch);
  EXPECT_FALSE(pool.AssumeLe(past + 1, batch));
}

TEST_F(Algebra, DivisibilityMakesHalvesExact) {
  ASSERT_TRUE(pool.Assume(Eq(FloorMod(seq, 32), 0)));
  EXPECT_TRUE(ProvenEqual(CeilDiv(seq, 2) * 2, seq));
  EXPECT_EQ(ToString(Resolve(seq)), "seq");
  EXPECT_EQ(ToString(Resolve(FloorDiv(seq, 4))), "seq/4");
  EXPECT_FALSE(ProvenEqual(FloorMod(seq, 64), 0));
}

TEST_F(Algebra, AnInnerScopeLeavesOuterSymbolsAlone) {
  pool.set_scope(1);
  const Expr inner = pool.NewDim();
  ASSERT_TRUE(pool.AssumeLe(3, inner));
  ASSERT_TRUE(pool.AssumeEqual(inner, seq));
  ASSERT_TRUE(pool.AssumeEqual(seq, batch));
  EXPECT_EQ(Resolve(inner), seq);
  EXPECT_EQ(RangeOf(seq).lo, 0);
  EXPECT_FALSE(ProvenEqual(seq, batch));
}

TEST_F(Algebra, DataThatServesAsASizeIsTheSameNumber) {
  const Expr data = pool.NewData({});
  const Expr size = pool.AsDim(Min(data, seq));
  EXPECT_FALSE(HasData(size));
  EXPECT_TRUE(ProvenEqual(size, Min(data, seq)));
  EXPECT_FALSE(ProvenLe(0, size));
  EXPECT_FALSE(ProvenLe(data - kInt64Max, -1));
}

TEST_F(Algebra, AnIndexIsBelowItsLength) {
  const Expr index = pool.Index(0, seq);
  EXPECT_EQ(Lt(index + past, seq + past), 1);
  EXPECT_EQ(Prove(Lt(index + 1, seq)), Truth::kUnknown);
}

TEST_F(Algebra, GrowthEndsInOpaqueParts) {
  Expr e = seq;
  for (int step = 0; step < 5000; ++step) {
    e = FloorMod(FloorDiv(e * e + batch, 2), 1009);
    ASSERT_TRUE(e.known());
    ASSERT_LE(e.node()->weight, ExprPool::kMaxWeight);
  }
  EXPECT_LE(0, RangeOf(e).hi);
}

TEST_F(Algebra, ALongChainOfEqualitiesResolves) {
  std::vector<Expr> dims = {seq};
  while (dims.size() < 100000) dims.push_back(pool.NewDim());
  for (size_t i = dims.size() - 1; i > 0; --i) ASSERT_TRUE(pool.AssumeEqual(dims[i], dims[i - 1]));
  EXPECT_EQ(Resolve(dims.back()), seq);
}

TEST_F(Algebra, TextReadsAsArithmetic) {
  EXPECT_EQ(ToString(batch * seq), "batch*seq");
  EXPECT_EQ(ToString(FloorDiv(seq - 1, 2) + 1), "(seq+1)/2");
  EXPECT_EQ(ToString(FloorDiv(seq, 2) * 2 - batch), "2*(seq/2)-batch");
  EXPECT_EQ(ToString(5 - seq), "5-seq");
  EXPECT_EQ(ToString(pool.NewDim("a + b") * 2), "2*(a + b)");
}

}  // namespace
}  // namespace onnxfold
