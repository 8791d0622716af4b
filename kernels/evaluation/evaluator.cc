#include "kernels/evaluation/evaluator.h"

#include <algorithm>

#include "kernels/evaluation/interpreter.h"
#include "kernels/op/op_context.h"
#include "kernels/ranges/range_rules.h"
#include "platform/process.h"

namespace onnxfold {
namespace {

constexpr int64_t kRunWork = 8 * kMaxFoldWork;
constexpr int kDeepestNesting = 64;
// A result may be known, and folded further, though it is this much too large to be stored.
constexpr int64_t kKnownBytesOverBudget = 64 << 20;
// From the narrowest element to the widest.
constexpr int64_t kMostWidening = 8;

bool AllPresent(std::span<const Fact* const> inputs, bool (*test)(const Fact&)) {
  return std::ranges::all_of(inputs, [&](const Fact* input) { return input == nullptr || test(*input); });
}

bool IsTypedAndRanked(const Fact& fact) { return fact.has_shape() && fact.dtype != DType::kUndefined; }
bool IsTyped(const Fact& fact) { return fact.dtype != DType::kUndefined; }
bool IsConstantFact(const Fact& fact) { return static_cast<bool>(fact.constant); }

bool HasNegativeDim(const Fact& fact) {
  return std::ranges::any_of(fact.dims, [](Expr dim) { return dim.is_constant() && dim.value() < 0; });
}

// Some runtimes take a switch for on when it is 1, and others when it is not 0. Only for `transA` and
// `transB` does the spec say which.
bool HasOddSwitch(const Call& call) {
  constexpr std::string_view kSwitches[] = {"align_corners",     "allowzero",
                                            "antialias",         "ceil_mode",
                                            "count_include_pad", "exclude_outside",
                                            "exclusive",         "fmod",
                                            "keepdims",          "largest",
                                            "new_axis",          "noop_with_empty_axes",
                                            "reverse",           "saturate",
                                            "select_last_index", "sorted",
                                            "training_mode",     "upper"};
  return call.op->domain.empty() && std::ranges::any_of(call.attributes, [&](const Attribute& attribute) {
           return (attribute.i < 0 || attribute.i > 1) && std::ranges::count(kSwitches, attribute.name) > 0;
         });
}

}  // namespace

Evaluator::Evaluator(Model& model, const Registry& registry, Schemas* schemas, const FoldOptions& options)
    : model_(model),
      registry_(registry),
      schemas_(schemas),
      options_(options),
      memory_bytes_(PhysicalMemoryBytes()),
      work_left_(kRunWork) {
  model.DescribeOps([&registry](const OpType& op) {
    const OpDef* definition = registry.Find(op);
    return definition != nullptr ? definition->traits : 0;
  });
  for (Graph* root : model.RootGraphs()) {
    root->ForEachGraph([&](const Graph& graph) {
      for (const Value* value : graph.initializers) {
        const Tensor& tensor = value->stored != nullptr ? value->stored->tensor : value->fact.constant;
        if (tensor) constant_bytes_ = SaturatingAdd(constant_bytes_, tensor.cost().source_bytes);
      }
    });
  }
}

const OpDef* Evaluator::Find(const OpType& op) {
  if (op.index < 0) return registry_.Find(op);
  if (op.index >= std::ssize(definitions_)) definitions_.resize(model_.op_count());
  std::optional<const OpDef*>& definition = definitions_[op.index];
  if (!definition) definition = registry_.Find(op);
  return *definition;
}

const Signature* Evaluator::SignatureOf(const OpType& op) {
  if (op.function != nullptr) return nullptr;
  const auto [entry, is_new] = signatures_.try_emplace(&op);
  if (is_new) entry->second = FindSignature(op.domain, op.name, op.version);
  return entry->second.get();
}

int64_t Evaluator::SizeLimit(int64_t source_bytes) const {
  // Repeated doubling counts a source many times, so the model's own size caps it.
  const int64_t earned = SaturatingMul(std::min(source_bytes, constant_bytes_), kMostWidening);
  const int64_t allowed = SaturatingAdd(SaturatingAdd(options_.max_growth, kKnownBytesOverBudget), earned);
  return std::min(allowed, memory_bytes_ / 2);
}

bool Evaluator::Spend(int64_t work) {
  if (nesting_ > 0) {
    if (work > nested_work_left_) return false;
    nested_work_left_ -= work;
  }
  if (work > work_left_) {
    ran_out_ = true;
    return false;
  }
  work_left_ -= work;
  return true;
}

bool Evaluator::Descend() {
  if (nesting_ >= kDeepestNesting) return false;
  ++nesting_;
  return true;
}

Inference Evaluator::Apply(const Call& call) {
  if (nesting_ == 0) nested_work_left_ = kMaxFoldWork;
  Inference result;
  result.outputs.resize(call.output_count);
  if (call.op->function != nullptr) {
    CallFunction(call, result);
  } else if (HasOddSwitch(call)) {
    result.random = true;
  } else if (const OpDef* definition = Find(*call.op)) {
    RunKernel(call, *definition, result);
    if (result.checked && !IsInvalid(result.outcome) && !IsFatal(result.outcome)) NarrowResults(call, result);
  } else {
    InferBySchema(call, result);
    result.random = true;
    if (result.defined) FoldByBody(call, result);
  }
  for (int i = 0; i < call.output_count; ++i) {
    if (!call.HasOutput(i)) continue;
    Fact& fact = result.outputs[i];
    if (fact.rank() > kMaxRank || HasNegativeDim(fact)) fact = {.kind = fact.kind, .dtype = fact.dtype};
    Complete(fact, call.in_place ? &call.node->output(i)->fact : nullptr);
  }
  return result;
}

void Evaluator::RunKernel(const Call& call, const OpDef& definition, Inference& result) {
  OpContext context(call, definition, options_, this, result);
  result.defined = true;
  result.random = definition.Has(kRandom);
  for (int i = 0; i < definition.required_inputs; ++i) {
    if (context.has_input(i)) continue;
    result.outcome = context.Invalid(Cat("input ", i, " is missing"));
    return;
  }
  if (!definition.Has(kAnyInput) && !AllPresent(call.inputs, IsTypedAndRanked)) {
    if (definition.Has(kKeepsType) && call.output_count > 0) {
      result.outputs[0] = {.kind = ValueKind::kTensor, .dtype = context.in(0).dtype};
    } else if (AllPresent(call.inputs, IsTyped)) {
      InferBySchema(call, result);
    }
    result.checked = definition.Has(kPointwise);
    // The kernel had no chance to say that these operands make it random.
    result.random |= (definition.traits & (kPointwise | kView | kSymbolic | kKeepsType)) == 0;
    return;
  }
  result.checked = true;
  result.outcome = context.Run();
  if (!result.outcome.ok() || result.random) return;
  if (definition.Has(kPointwise)) FoldSplats(call, definition, result);
  if (definition.Has(kShapeOnly)) FoldByBody(call, result);
}

void Evaluator::FoldSplats(const Call& call, const OpDef& definition, Inference& result) {
  if (call.output_count != 1 || !result.outputs[0].has_shape() || result.outputs[0].splat) return;
  if (std::ranges::none_of(call.inputs, [](const Fact* input) { return input != nullptr && input->splat; }))
    return;
  std::vector<Fact> scalars(call.inputs.size());
  std::vector<const Fact*> pointers(call.inputs.size());
  for (size_t i = 0; i < scalars.size(); ++i) {
    if (call.inputs[i] == nullptr) continue;
    Tensor scalar = call.inputs[i]->UniformValue();
    if (!scalar) return;
    scalars[i] = Fact::OfConstant(std::move(scalar));
    pointers[i] = &scalars[i];
  }
  const Call on_scalars = {.op = call.op, .attributes = call.attributes, .inputs = pointers};
  Inference folded;
  if (!OpContext(on_scalars, definition, options_, this, folded).Run().ok()) return;
  const Tensor& scalar = folded.outputs[0].constant;
  if (scalar && scalar.dims().empty()) result.outputs[0].splat = scalar;
}

void Evaluator::NarrowResults(const Call& call, Inference& result) {
  // An op that is not the model's has no place in the table.
  std::optional<RangeRule> unlisted;
  if (call.op->index >= std::ssize(range_rules_)) range_rules_.resize(model_.op_count());
  std::optional<RangeRule>& rule = call.op->index < 0 ? unlisted : range_rules_[call.op->index];
  if (!rule) rule = FindRangeRule(*call.op);
  if (*rule != nullptr) InferRanges(*rule, call, result.outputs);
}

void Evaluator::InferBySchema(const Call& call, Inference& result) {
  if (schemas_ == nullptr || call.node == nullptr) return;
  std::optional<std::vector<Fact>> facts = schemas_->Infer({*call.node, call.attributes, call.inputs});
  if (!facts) return;
  result.defined = true;
  facts->resize(call.output_count);
  std::ranges::move(*facts, result.outputs.begin());
}

void Evaluator::FoldByBody(const Call& call, Inference& result) {
  if (!AllPresent(call.inputs, IsConstantFact) || result.obstacle != Obstacle::kNone) return;
  if (std::ranges::all_of(result.outputs, IsConstantFact)) return;
  // A runtime has a kernel of its own for the op, which rounds in other places than the body does.
  if (options_.exact && !AllPresent(call.inputs, [](const Fact& fact) { return !IsFloat(fact.dtype); })) {
    result.obstacle = Obstacle::kExact;
    return;
  }
  result.obstacle = Obstacle::kNoKernel;
  if (schemas_ == nullptr || call.node == nullptr) return;
  const Function* body = schemas_->Body({*call.node, call.attributes, call.inputs});
  if (body == nullptr) return;
  absl::StatusOr<Interpretation> run = InterpretFunction(*this, *body, call);
  if (!run.ok()) return;
  for (size_t i = 0; i < std::min(run->outputs.size(), result.outputs.size()); ++i) {
    if (!run->outputs[i].constant) continue;
    result.outputs[i] = std::move(run->outputs[i]);
    result.obstacle = Obstacle::kNone;
  }
}

void Evaluator::CallFunction(const Call& call, Inference& result) {
  result.defined = true;
  absl::StatusOr<Interpretation> run = InterpretFunction(*this, *call.op->function, call);
  result.random = !run.ok() || run->random;
  result.outcome = run.status();
  if (!run.ok()) return;
  run->outputs.resize(call.output_count);
  std::ranges::move(run->outputs, result.outputs.begin());
  for (Fact& fact : result.outputs) ForgetInnerSymbols(fact, model_.exprs.scope());
}

Tensor Evaluator::Compute(std::string_view op, std::span<const Tensor> inputs,
                          std::span<const Attribute> attributes) {
  const OpType type = {.name = op, .version = kNewestOpset, .index = -1};
  const OpDef* definition = registry_.Find(type);
  if (definition == nullptr) return {};
  std::vector<Fact> facts(inputs.size());
  std::vector<const Fact*> pointers(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    facts[i] = Fact::OfConstant(inputs[i]);
    pointers[i] = &facts[i];
  }
  // A recipe outlives the arguments.
  std::vector<Attribute> saved;
  for (const Attribute& attribute : attributes) saved.push_back(SaveAttribute(model_.arena, attribute));
  OpType* lasting = model_.arena.New<OpType>(type);
  lasting->name = definition->name;

  Inference result;
  RunKernel({.op = lasting, .attributes = model_.arena.SaveArray<Attribute>(saved), .inputs = pointers},
            *definition, result);
  if (!result.outcome.ok()) return {};
  Complete(result.outputs[0], nullptr);
  return result.outputs[0].constant;
}

}  // namespace onnxfold
