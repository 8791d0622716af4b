// Random expressions and assumptions, against plain arithmetic at sample points.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <random>
#include <vector>

#include "ir/expr_pool.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

constexpr int kSymbols = 4;  // The last is data, and may be negative.
constexpr int kPoints = 48;
constexpr int kOperations = 15;

// No value where the operation is undefined or overflows.
using Number = std::optional<int64_t>;

Number Calculate(int operation, __int128 a, __int128 b, __int128 c) {
  if (operation >= 3 && operation <= 6 && b == 0) return std::nullopt;
  const auto floor = [](__int128 x, __int128 y) { return (x - ((x % y + y) % y)) / y; };
  if (operation == 10 && (a < 0 || b < 0 || (a != b && a != 1 && b != 1))) return std::nullopt;
  const __int128 divisor = b == 0 ? 1 : b;
  const std::array<__int128, kOperations> results = {a + b,
                                                     a - b,
                                                     a * b,
                                                     floor(a, divisor),
                                                     -floor(-a, divisor),
                                                     a / divisor,
                                                     a - floor(a, divisor) * b,
                                                     std::min(a, b),
                                                     std::max(a, b),
                                                     a < 0 ? -a : a,
                                                     a == 1 ? b : a,
                                                     a == b,
                                                     a <= b,
                                                     a < b ? c : a,
                                                     a == b ? c : b};
  const __int128 result = results[operation];
  constexpr int64_t kLargest = int64_t{1} << 40;
  return result < -kLargest || result > kLargest ? std::nullopt : Number(static_cast<int64_t>(result));
}

Expr Symbolic(int operation, Expr a, Expr b, Expr c) {
  constexpr std::array<Expr (*)(Expr, Expr), 13> kBinary = {[](Expr x, Expr y) { return x + y; },
                                                            [](Expr x, Expr y) { return x - y; },
                                                            [](Expr x, Expr y) { return x * y; },
                                                            FloorDiv,
                                                            CeilDiv,
                                                            TruncDiv,
                                                            FloorMod,
                                                            Min,
                                                            Max,
                                                            [](Expr x, Expr) { return Abs(x); },
                                                            Broadcast,
                                                            Eq,
                                                            Le};
  if (operation < std::ssize(kBinary)) return kBinary[operation](a, b);
  return operation == 13 ? Select(Lt(a, b), c, a) : Select(Eq(a, b), c, b);
}

// A program of expressions. A point stays alive while every step so far is defined, and every assumption
// true, as a run of a model does.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {
    for (int s = 0; s < kSymbols; ++s) {
      const bool is_data = s + 1 == kSymbols;
      Step& step = steps_.emplace_back(Step{is_data ? pool_.NewData({-20, 40}) : pool_.NewDim(Cat("s", s))});
      for (int64_t& value : step.values) value = Below(2) == 0 ? Below(3) : Below(33) - (is_data ? 12 : 0);
    }
    alive_.fill(true);
  }

  void Grow() {
    const std::array operands = {Operand(), Operand(), Operand()};
    const int operation = Below(kOperations);
    Step step;
    std::array<bool, kPoints> alive = alive_;
    for (int p = 0; p < kPoints; ++p) {
      const Number value =
          Calculate(operation, operands[0].values[p], operands[1].values[p], operands[2].values[p]);
      alive[p] &= value.has_value();
      step.values[p] = value.value_or(0);
    }
    if (std::ranges::count(alive, true) < 3) return;
    alive_ = alive;
    step.expr = Symbolic(operation, operands[0].expr, operands[1].expr, operands[2].expr);
    trace_ += Cat("op ", operation, " of ", operands[0].expr, ", ", operands[1].expr, ", ", operands[2].expr,
                  " is ", step.expr, "\n");
    if (step.expr.known()) steps_.push_back(step);
    Check(step);
  }

  void Assume() {
    const Step a = Operand();
    const Step b = Operand();
    const int relation = Below(3);
    std::array<bool, kPoints> alive = alive_;
    for (int p = 0; p < kPoints; ++p) {
      alive[p] &=
          relation == 0 ? a.values[p] <= b.values[p] : (a.values[p] == b.values[p]) == (relation == 1);
    }
    if (std::ranges::count(alive, true) < 2) return;
    alive_ = alive;
    trace_ += Cat("assume ", a.expr, std::array{" <= ", " == ", " != "}[relation], b.expr, "\n");
    EXPECT_TRUE(relation == 0   ? pool_.AssumeLe(a.expr, b.expr)
                : relation == 1 ? pool_.AssumeEqual(a.expr, b.expr)
                                : pool_.Assume(Not(Eq(a.expr, b.expr))))
        << trace_;
    for (const Step& step : steps_) Check(step);
  }

  void Compare() {
    const Step a = Operand();
    const Step b = Operand();
    const bool at_most = ProvenLe(a.expr, b.expr);
    const bool less = ProvenLt(a.expr, b.expr);
    proofs += at_most ? 1 : 0;
    for (int p = 0; p < kPoints; ++p) {
      ASSERT_FALSE(alive_[p] &&
                   ((at_most && a.values[p] > b.values[p]) || (less && a.values[p] >= b.values[p])))
          << trace_ << ToString(a.expr) << " against " << ToString(b.expr);
    }
  }

  int evaluations = 0;
  int proofs = 0;

 private:
  struct Step {
    Expr expr;
    std::array<int64_t, kPoints> values{};
  };

  int Below(size_t bound) { return static_cast<int>(random_() % bound); }

  Step Operand() {
    if (Below(3) > 0) return steps_[steps_.size() - 1 - Below(Below(2) == 0 ? kSymbols : steps_.size())];
    Step constant = {std::array<int64_t, 12>{0, 1, 1, 2, 2, 3, 4, 7, 8, -1, -2, -5}[Below(12)]};
    constant.values.fill(constant.expr.value());
    return constant;
  }

  void Check(const Step& step) {
    const Expr resolved = Resolve(step.expr);
    const Interval range = RangeOf(step.expr);
    for (int p = 0; p < kPoints && step.expr.known(); ++p) {
      if (!alive_[p]) continue;
      const Expr value =
          EvaluateExpr(resolved, [&](const ExprNode& symbol) { return steps_[symbol.id - 1].values[p]; });
      evaluations += value.known() ? 1 : 0;
      ASSERT_TRUE((!value.known() || value == step.values[p]) && range.lo <= step.values[p] &&
                  step.values[p] <= range.hi)
          << trace_
          << Cat(step.expr, " as ", resolved, " in ", range.lo, "..", range.hi, " gives ", value, " for ",
                 step.values[p]);
    }
  }

  std::mt19937 random_;
  ExprPool pool_;
  std::vector<Step> steps_;
  std::array<bool, kPoints> alive_{};
  std::string trace_;
};

TEST(AlgebraProperties, FormsBoundsAndProofsAgreeWithArithmetic) {
  const char* asked = std::getenv("ONNXFOLD_TEST_PROGRAMS");
  const int programs = asked != nullptr ? std::stoi(asked) : 150;
  int64_t evaluations = 0;
  int64_t proofs = 0;
  for (int seed = 0; seed < programs && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomProgram program(seed);
    for (int step = 1; step <= 16 && !HasFailure(); ++step) {
      program.Grow();
      if (seed % 2 == 1 && step % 3 == 0) program.Assume();
      for (int i = 0; i < 3; ++i) program.Compare();
    }
    evaluations += program.evaluations;
    proofs += program.proofs;
  }
  EXPECT_GT(evaluations, programs * 100);
  EXPECT_GT(proofs, programs * 5);
}

}  // namespace
}  // namespace onnxfold
