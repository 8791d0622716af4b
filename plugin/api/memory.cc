#include "plugin/api/memory.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/status_macros.h"
#include "ir/text.h"
#include "plugin/api/census.h"

namespace onnxfold {
namespace {

constexpr size_t kLargestListed = 5;
// Formulas are ranked as if every dim were this.
constexpr int64_t kNominalDim = 128;

Expr BytesFormula(const Fact& fact, const Layout& layout) {
  const Expr count = Product(fact.dims);
  if (fact.dtype == DType::kString) return count * layout.string_width;
  return CeilDiv(count * BitWidth(fact.dtype), 8);
}

int64_t NominalBytes(Expr formula) {
  const Expr bytes = EvaluateExpr(formula, [](const ExprNode& symbol) {
    const Interval range = RangeOf(Expr::Of(&symbol));
    return Expr(std::max(range.lo, std::min(kNominalDim, range.hi)));
  });
  return bytes.is_constant() ? bytes.value() : kInt64Max;
}

struct RankedActivation {
  int64_t nominal_bytes;
  Report::Memory::Activation entry;
};

// Each layer repeats the same sizes, so a size is listed once.
std::vector<Report::Memory::Activation> LargestActivations(std::vector<RankedActivation> all) {
  std::ranges::stable_sort(all, std::greater{}, &RankedActivation::nominal_bytes);
  std::vector<Report::Memory::Activation> largest;
  for (RankedActivation& ranked : all) {
    if (largest.size() == kLargestListed) break;
    if (std::ranges::count(largest, ranked.entry.formula, &Report::Memory::Activation::formula) == 0) {
      largest.push_back(std::move(ranked.entry));
    }
  }
  return largest;
}

}  // namespace

MemoryPlan::MemoryPlan(const Model& model) {
  for (Graph* root : model.RootGraphs()) {
    root->ForEachGraph([&](Graph& graph) {
      for (const Value* initializer : graph.initializers) {
        ForEachStoredTensor(*initializer, [&](const Tensor& tensor) {
          if (tensor) weights_.push_back(tensor);
        });
      }
    });
  }
  for (const Node* node = model.graph->first(); !node->is_sink(); node = node->next()) {
    Step& step = steps_.emplace_back(Step{.name = node->name,
                                          .op = node->op,
                                          .attributes = node->attributes,
                                          .inputs = {node->inputs().begin(), node->inputs().end()},
                                          .outputs = {node->outputs().begin(), node->outputs().end()},
                                          .has_subgraphs = node->has_subgraphs()});
    if (step.name.empty() && node->output() != nullptr) step.name = node->output()->name;
    const auto capture = [&](Node& inner) {
      step.captures.insert(step.captures.end(), inner.inputs().begin(), inner.inputs().end());
    };
    node->ForEachSubgraph([&](Graph& subgraph) {
      subgraph.ForEachNode(capture);
      subgraph.ForEachGraph([&](Graph& nested) { capture(*nested.sink()); });
    });
  }
  FindLifetimes(*model.graph);
}

void MemoryPlan::FindLifetimes(const Graph& graph) {
  absl::flat_hash_map<const Value*, size_t> positions;
  const auto define = [&](const Value* value, size_t step) {
    if (value == nullptr) return;
    positions[value] = activations_.size();
    activations_.push_back({value, value->name, step, step});
  };
  const auto use = [&](std::span<Value* const> values, size_t step) {
    for (const Value* value : values) {
      const auto position = positions.find(value);
      if (position != positions.end()) activations_[position->second].last_step = step;
    }
  };
  for (const Value* input : graph.inputs) {
    if (input->role == ValueRole::kInput) define(input, 0);
  }
  for (size_t i = 0; i < steps_.size(); ++i) {
    use(steps_[i].inputs, i);
    use(steps_[i].captures, i);
    for (const Value* output : steps_[i].outputs) define(output, i);
  }
  use(graph.output_values(), steps_.size());
}

void MemoryPlan::CompleteFacts(Evaluator& evaluator) const {
  const auto lacks_fact = [](const Value* value) {
    return value != nullptr && value->fact.kind == ValueKind::kUnknown;
  };
  for (const Step& step : steps_) {
    if (step.has_subgraphs || std::ranges::none_of(step.outputs, lacks_fact)) continue;
    std::vector<const Fact*> inputs;
    for (const Value* input : step.inputs) inputs.push_back(input == nullptr ? nullptr : &input->fact);
    Inference inference = evaluator.Apply({.op = step.op,
                                           .attributes = step.attributes,
                                           .inputs = inputs,
                                           .output_count = static_cast<int>(step.outputs.size())});
    for (size_t i = 0; i < std::min(step.outputs.size(), inference.outputs.size()); ++i) {
      if (lacks_fact(step.outputs[i])) step.outputs[i]->fact = std::move(inference.outputs[i]);
    }
  }
}

absl::StatusOr<Report::Memory> MemoryPlan::Measure(const Layout& layout) const {
  Report::Memory memory;
  for (const Tensor& weight : weights_) {
    ASSIGN_OR_RETURN(const int64_t bytes, TensorBytes(weight.dtype(), weight.dims(), layout));
    memory.weight_bytes = SaturatingAdd(memory.weight_bytes, bytes);
  }

  std::vector<RankedActivation> ranked;
  std::vector<__int128> change(steps_.size() + 2);  // In live bytes, as each step starts.
  bool all_numbers = true;
  for (const Activation& activation : activations_) {
    const Fact& known = activation.value->fact;
    if (!known.has_shape() || known.dtype == DType::kUndefined) {
      ++memory.unsized;
      continue;
    }
    Fact fact = Fact::OfShape(known.dtype, known.dims);
    fact.ResolveAll();
    const Expr formula = BytesFormula(fact, layout);
    Report::Memory::Activation entry{Cat(activation.name), ToString(fact), ToString(formula)};
    if (const std::optional<Ints> shape = fact.StaticShape()) {
      ASSIGN_OR_RETURN(entry.bytes, TensorBytes(fact.dtype, *shape, layout));
      change[activation.first_step] += *entry.bytes;
      change[activation.last_step + 1] -= *entry.bytes;
    } else {
      all_numbers = false;
    }
    ranked.push_back({NominalBytes(formula), std::move(entry)});
  }
  memory.largest = LargestActivations(std::move(ranked));
  if (!all_numbers || memory.unsized > 0) return memory;

  __int128 live = 0;
  for (size_t i = 0; i <= steps_.size(); ++i) {
    live += change[i];
    if (live > kInt64Max) return absl::InvalidArgumentError("the activations' size overflows 64 bits");
    if (memory.peak_bytes && live <= *memory.peak_bytes) continue;
    memory.peak_bytes = static_cast<int64_t>(live);
    if (i < steps_.size()) memory.peak_node = steps_[i].name;
  }
  return memory;
}

}  // namespace onnxfold
