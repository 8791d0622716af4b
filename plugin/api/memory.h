// Estimates what a model needs on a device: its weights, and its activations in node order.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/model.h"
#include "kernels/evaluation/evaluator.h"
#include "onnxfold/report.h"

namespace onnxfold {

// The main graph as it stands. It stays good while passes edit the graph, and learns from their facts.
class MemoryPlan {
 public:
  explicit MemoryPlan(const Model& model);

  // Infers the results that no pass came to, as those of dead nodes.
  void CompleteFacts(Evaluator& evaluator) const;
  absl::StatusOr<Report::Memory> Measure(const Layout& layout) const;

 private:
  struct Step {
    std::string_view name;
    const OpType* op = nullptr;
    std::span<const Attribute> attributes;
    std::vector<Value*> inputs;
    std::vector<Value*> outputs;
    std::vector<Value*> captures;
    bool has_subgraphs = false;
  };
  struct Activation {
    const Value* value;
    std::string_view name;
    size_t first_step;
    size_t last_step;
  };

  void FindLifetimes(const Graph& graph);

  std::vector<Tensor> weights_;
  std::vector<Step> steps_;
  std::vector<Activation> activations_;
};

}  // namespace onnxfold
