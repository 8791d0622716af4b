// Recent answers of the algebra. Each layer of a model asks what the one before it asked.
#pragma once

#include <array>
#include <cstdint>

#include "ir/expr.h"

namespace onnxfold {

class Memo {
 public:
  enum Question : uint8_t { kProduct, kQuotient, kAtMost, kBelow };

  // `compute()`, which depends only on the question, its operands and the facts of `epoch`. `a_key` and
  // `b_key` stand for the operands: not their addresses, so that every run forgets the same answers.
  template <typename Compute>
  Expr Ask(Question question, Expr a, uint64_t a_key, Expr b, uint64_t b_key, uint32_t epoch,
           Compute compute) {
    constexpr uint64_t kSpread = 0x9E3779B97F4A7C15;
    Answer& slot = answers_[((a_key * kSpread + b_key) * 4 + question) * kSpread >> (64 - kBits)];
    if (slot.epoch != epoch || slot.a != a || slot.b != b || slot.question != question) {
      const Expr result = compute();
      slot = {a, b, result, epoch, question};
    }
    return slot.result;
  }

 private:
  static constexpr int kBits = 9;

  struct Answer {
    Expr a;
    Expr b;
    Expr result;
    uint32_t epoch = 0;
    Question question = kProduct;
  };

  std::array<Answer, 1 << kBits> answers_;
};

}  // namespace onnxfold
