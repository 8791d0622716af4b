// Lets one copy loop serve constants and symbolic elements alike: an Expr is one more 8-byte element.
#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "kernels/movement/strided_copy.h"
#include "kernels/op/op_context.h"

namespace onnxfold::movement {

class Transfer {
 public:
  // For a kernel whose outputs' shapes are set, whose loop cannot fail, and whose outputs hold only
  // elements of the inputs `sources`, zeros aside. Empty if there is nothing to copy now: too little is
  // known, the budget forbids it, or the outputs became recipes or are empty.
  static std::optional<Transfer> Begin(OpContext& c, std::span<const int> sources);
  static std::optional<Transfer> Begin(OpContext& c, std::initializer_list<int> sources = {0}) {
    return Begin(c, std::span(sources.begin(), sources.size()));
  }

  size_t width() const { return width_; }
  // The elements of an input that Begin was given.
  const std::byte* Source(int input);
  // Room for an output's elements. Call it once for each output.
  std::byte* Target(int output);
  // An element that reads as 0, false or the empty string.
  static const std::byte* Zero();

  void Copy(const StridedPlan& plan, const std::byte* source, std::byte* target) const {
    CopyStrided(plan, source, target, width_, context_->options().threads);
  }
  // Copies `count` elements in a row. Positions are in elements.
  void CopyRun(const std::byte* source, int64_t from, std::byte* target, int64_t to, int64_t count) const {
    if (count > 0) std::memcpy(target + to * width_, source + from * width_, count * width_);
  }

 private:
  Transfer(OpContext& c, size_t width) : context_(&c), width_(width) {}
  static std::optional<Transfer> BeginSymbolic(OpContext& c, std::span<const int> sources);

  OpContext* context_;
  size_t width_;
  std::vector<Exprs> symbolic_;  // By input. Empty when constants are copied.
  int64_t denominator_ = 1;
};

// Makes output 0 of input 0's elements. `plan` is called only if the shapes are static and not empty.
void TransferStrided(OpContext& c, absl::FunctionRef<StridedPlan()> plan);

}  // namespace onnxfold::movement
