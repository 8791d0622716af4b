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
