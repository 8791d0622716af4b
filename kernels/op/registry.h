// The definitions of operators that one run knows.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/graph.h"
#include "ir/model.h"
#include "kernels/op/outcome.h"

namespace onnxfold {

class OpContext;

// It may run again on any thread, as a recipe, so it keeps no state.
using Kernel = std::function<Outcome(OpContext&)>;

enum Trait : uint32_t {
  kShapeOnly = 1 << 0,    // It has no loop: its value comes from ONNX's function body, if there is one.
  kSymbolic = 1 << 1,     // It gives symbolic contents too.
  kRandom = 1 << 2,       // Never folded, and never merged with its twin.
  kRounds = 1 << 3,       // Its float results are not correctly rounded, so --exact does not fold them.
  kPointwise = 1 << 4,    // One output, each element from the broadcast inputs at that position alone.
  kCommutative = 1 << 5,  // Its two inputs may swap without changing a bit.
  kView = 1 << 6,         // Output 0 is input 0 under another shape.
  kKeepsType = 1 << 7,    // Output 0 is a tensor of input 0's element type, and there is no other output.
  kAnyInput = 1 << 8,     // The kernel copes with inputs that are not tensors of known type and rank.
  kAnyElement = 1 << 9,   // Its loop copes with strings and complex numbers.
  kFromPlugin = 1 << 10,  // Whatever its domain, not every runtime has it.
};

struct OpSpec {
  // The first inputs, which must be there. The kernel may read them unchecked.
  int required_inputs = 1;
  uint32_t traits = 0;
  std::string_view domain;
  // The opsets that it holds for. ONNX's own ops have other attributes before opset 7.
  int64_t since = 1;
  int64_t until = kNewestOpset;
};

struct OpDef : OpSpec {
  bool Has(Trait trait) const { return (traits & trait) != 0; }

  std::string_view name;
  Kernel kernel;
};

class Registry {
 public:
  // The name and the domain must outlive the registry. False if the opsets overlap an earlier entry's.
  bool Add(std::string_view name, Kernel kernel, const OpSpec& spec = {});
  const OpDef* Find(const OpType& op) const;
  // In order of registration.
  const std::deque<OpDef>& all() const { return definitions_; }

 private:
  std::deque<OpDef> definitions_;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, absl::InlinedVector<const OpDef*, 2>>
      by_name_;
};

// Each folder of kernels has one of these.
void RegisterControlOps(Registry& registry);
void RegisterMovementOps(Registry& registry);
void RegisterNnOps(Registry& registry);
void RegisterNumericOps(Registry& registry);
void RegisterBuiltinOps(Registry& registry);

}  // namespace onnxfold
