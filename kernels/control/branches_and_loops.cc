// If, Loop and Scan.
#include <algorithm>
#include <array>

#include "kernels/control/joins.h"
#include "kernels/evaluation/evaluator.h"

namespace onnxfold::control {
namespace {

// Each guess keeps less than the last, and two or three settle most loops.
constexpr int kMostGuesses = 6;
// Nodes that folding one loop may apply, over all of its rounds.
constexpr int64_t kMostLoopSteps = 1 << 17;
constexpr int64_t kUnbatchedScanSince = 9;

Outcome If(OpContext& c) {
  const std::array<Graph*, 2> branches = {c.Subgraph("then_branch"), c.Subgraph("else_branch")};
  for (const Graph* branch : branches) {
    if (branch == nullptr || !branch->inputs.empty() || std::ssize(branch->outputs) != c.output_count()) {
      return c.Invalid("it needs two branches, without inputs, and with as many outputs as it has");
    }
  }
  if (c.in(0).StaticCount() > 1 || c.in(0).StaticCount() == 0)
    return c.Invalid("the condition must have one element");
  const Expr condition = c.in(0).dtype == DType::kBool ? c.IntScalar(0) : Expr::Unknown();
  const Truth truth = Prove(condition);
  ASSIGN_OR_RETURN(std::vector<Fact> results, EnterBody(c, *branches[truth == Truth::kFalse ? 1 : 0], {}));
  if (truth == Truth::kUnknown) {
    ASSIGN_OR_RETURN(const std::vector<Fact> others, EnterBody(c, *branches[1], {}));
    for (size_t i = 0; i < results.size(); ++i) results[i] = Join(results[i], others[i], condition);
  }
  for (int i = 0; i < c.output_count(); ++i) c.out(i) = std::move(results[i]);
  return Done();
}

// Weakens the `count` inputs from `first` on until the body's first outputs are proven to fit them
// again. By induction they then hold on every round.
void FindInvariant(OpContext& c, const Graph& body, std::vector<Fact>& inputs, size_t first, size_t count) {
  const std::span<Fact> carried = std::span(inputs).subspan(first, count);
  for (int guess = 0; guess < kMostGuesses; ++guess) {
    const absl::StatusOr<std::vector<Fact>> outputs = TryBody(c, body, inputs);
    if (!outputs.ok()) break;
    bool holds = true;
    for (size_t i = 0; i < count; ++i) {
      Fact next = (*outputs)[i];
      // A loop keeps the type of what it carries, even through an op that is not known.
      if (next.kind == ValueKind::kUnknown && carried[i].is_tensor()) next.kind = ValueKind::kTensor;
      if (next.dtype == DType::kUndefined) next.dtype = carried[i].dtype;
      Fact joined = Join(carried[i], next);
      holds &= joined.SameAs(carried[i]);
      carried[i] = std::move(joined);
    }
    if (holds) return;
  }
  for (Fact& fact : carried) fact = fact.is_tensor() ? Fact{.kind = fact.kind, .dtype = fact.dtype} : Fact();
}

// One slice from each round, along a new axis. After no round at all, runtimes make up the other dims
// from the body's declaration.
Fact Stacked(const Fact& slice, const GraphOutput& output, int64_t axis, Expr rounds, bool runs) {
  Fact stacked = {.kind = ValueKind::kTensor, .dtype = slice.dtype};
  const DeclaredType* declared = output.declared;
  const bool is_declared =
      declared != nullptr && declared->ranked && std::ssize(declared->dims) == slice.rank();
  if (!slice.has_shape() || (!runs && !is_declared) || axis < -slice.rank() - 1 || axis > slice.rank())
    return stacked;
  stacked.ranked = true;
  stacked.dims = slice.dims;
  for (int i = 0; i < slice.rank() && !runs; ++i) {
    const DeclaredDim& dim = declared->dims[i];
    if (dim.form != DeclaredDim::kNumber || slice.dims[i] != dim.number) stacked.dims[i] = Expr::Unknown();
  }
  stacked.dims.insert(stacked.dims.begin() + (axis < 0 ? axis + slice.rank() + 1 : axis), rounds);
  return stacked;
}

// Runs a body on constants, round by round. Its outputs are `carried_count` values and then slices.
class ConstantRounds {
 public:
  ConstantRounds(OpContext& c, const Graph& body, size_t carried_count)
      : c_(c), body_(body), carried_count_(carried_count), slices_(body.outputs.size() - carried_count) {
    body.ForEachNode([&](const Node&) { ++steps_per_round_; });
  }

  int64_t most() const { return kMostLoopSteps / steps_per_round_; }
  std::vector<Tensor>& slices(size_t i) { return slices_[i]; }

  // The carried results go back into `inputs`, from `first` on. False unless all results are constant.
  bool Run(std::vector<Fact>& inputs, size_t first) {
    if (++rounds_ > most()) {
      c_.Withhold(Obstacle::kWork);
      return false;
    }
    absl::StatusOr<std::vector<Fact>> outputs = TryBody(c_, body_, inputs);
    if (!outputs.ok() || !std::ranges::all_of(*outputs, IsFullyKnown)) return false;
    std::move(outputs->begin(), outputs->begin() + carried_count_, inputs.begin() + first);
    for (size_t i = 0; i < slices_.size(); ++i) {
      const Tensor& slice = slices_[i].emplace_back((*outputs)[carried_count_ + i].constant);
      if (!slice) return false;
      bytes_ = SaturatingAdd(bytes_, slice.file_bytes());
    }
    return c_.Fits(bytes_);
  }

 private:
  OpContext& c_;
  const Graph& body_;
  size_t carried_count_;
  std::vector<std::vector<Tensor>> slices_;
  int64_t steps_per_round_ = 1;
  int64_t rounds_ = 0;
  int64_t bytes_ = 0;
};

// A loop that was folded, but is too large to be stored, need not run again.
bool WasFolded(const OpContext& c) {
  return c.call().in_place && std::ranges::all_of(c.call().node->outputs(), [](const Value* output) {
           return output == nullptr || output->fact.constant;
         });
}

// The round's number and the condition have the rank that the body declares.
Fact LoopScalar(const Value& input, DType type, Expr value) {
  const bool is_vector = input.declared != nullptr && input.declared->ranked && !input.declared->dims.empty();
  const Ints shape(is_vector ? 1 : 0, 1);
  if (value.is_constant()) return Fact::OfConstant(Tensor::FromInts(type, shape, std::array{value.value()}));
  Fact fact = Fact::OfShape(type, ToExprs(shape));
  fact.elements = {value};
  return fact;
}

Expr OnlyElement(const Fact& fact) {
  const std::optional<Exprs> elements = fact.StaticCount() == 1 ? fact.IntElements() : std::nullopt;
  return elements ? elements->front() : Expr::Unknown();
}

// A symbol of the body's scope that is below `limit`. The one from the last visit is used again.
Expr RoundNumber(const OpContext& c, const Graph& body, Expr limit) {
  ExprPool& pool = c.exprs();
  pool.set_scope(pool.scope() + 1);
  Expr round = c.call().in_place ? OnlyElement(body.inputs[0]->fact) : Expr::Unknown();
  if (!round.known() || (!round.is_constant() && round.node()->scope > pool.scope())) round = pool.NewDim();
  if (c.call().in_place && !ProvenLe(limit, 0)) pool.AssumeLe(round, limit - 1);
  pool.set_scope(pool.scope() - 1);
  return Resolve(round);
}

class LoopKernel {
 public:
  LoopKernel(OpContext& c, Graph& body)
      : c_(c),
        body_(body),
        carried_(body.inputs.size() - 2),
        limit_(c.has_input(0) ? c.IntScalar(0) : kInt64Max),
        starts_(c.has_input(1) ? Prove(c.IntScalar(1)) : Truth::kTrue) {}

  Outcome Run() {
    std::vector<Fact> inputs = FirstInputs(Expr::Unknown());
    const bool may_fold = limit_.is_constant() && starts_ == Truth::kTrue && !WasFolded(c_) &&
                          std::all_of(inputs.begin() + 2, inputs.end(), IsFullyKnown);
    inputs[0] = LoopScalar(*body_.inputs[0], DType::kInt64, RoundNumber(c_, body_, c_.IntScalar(0)));
    FindInvariant(c_, body_, inputs, 1, carried_ + 1);
    const bool is_counted = Prove(OnlyElement(inputs[1])) == Truth::kTrue;
    if (may_fold && Fold(is_counted)) return Done();

    // A round runs only while the condition holds, if there is one.
    if (c_.has_input(1) && inputs[1].StaticCount() == 1) {
      inputs[1] = Fact::OfConstant(Tensor::FromInts(DType::kBool, *inputs[1].StaticShape(), Ints{1}));
    }
    ASSIGN_OR_RETURN(const std::vector<Fact> outputs, EnterBody(c_, body_, inputs));
    const bool runs = starts_ == Truth::kTrue && ProvenLe(1, limit_);
    const Expr rounds = is_counted && starts_ == Truth::kTrue && c_.has_input(0)
                            ? c_.exprs().AsDim(Max(limit_, 0))
                            : Expr::Unknown();
    for (size_t i = 0; i + 1 < outputs.size(); ++i) {
      c_.out(i) = i >= carried_ ? Stacked(outputs[i + 1], body_.outputs[i + 1], 0, rounds, runs)
                  : runs && outputs[i + 1].has_shape() ? outputs[i + 1]
                                                       : inputs[i + 2];
    }
    return Done();
  }

 private:
  std::vector<Fact> FirstInputs(Expr round) const {
    std::vector<Fact> inputs = {LoopScalar(*body_.inputs[0], DType::kInt64, round),
                                LoopScalar(*body_.inputs[1], DType::kBool, 1)};
    for (int i = 2; i < c_.input_count(); ++i) inputs.push_back(c_.in(i));
    return inputs;
  }

  bool Fold(bool is_counted) {
    ConstantRounds rounds(c_, body_, carried_ + 1);
    if (is_counted && limit_.value() > rounds.most()) {
      c_.Withhold(Obstacle::kWork);
      return false;
    }
    std::vector<Fact> inputs = FirstInputs(0);
    for (int64_t round = 0; round < limit_.value(); ++round) {
      inputs[0] = LoopScalar(*body_.inputs[0], DType::kInt64, round);
      if (!rounds.Run(inputs, 1)) return false;
      const Truth goes_on = Prove(OnlyElement(inputs[1]));
      if (goes_on == Truth::kTrue) continue;
      // Without a first condition the specification ignores the body's, and ONNX Runtime obeys it.
      if (goes_on == Truth::kUnknown || (!c_.has_input(1) && round + 1 < limit_.value())) return false;
      break;
    }
    std::vector<Fact> results(inputs.begin() + 2, inputs.end());
    while (results.size() + 1 < body_.outputs.size()) {
      const Tensor stacked = JoinConstants(c_, std::move(rounds.slices(results.size() - carried_)), 0, true);
      if (!stacked) return false;
      results.push_back(Fact::OfConstant(stacked));
    }
    for (size_t i = 0; i < results.size(); ++i) c_.out(i) = std::move(results[i]);
    return true;
  }

  OpContext& c_;
  Graph& body_;
  size_t carried_;
  Expr limit_;
  Truth starts_;
};

Outcome Loop(OpContext& c) {
  Graph* body = c.Subgraph("body");
  const int input_count = std::max(c.input_count(), 2);
  if (body == nullptr || std::ssize(body->inputs) != input_count ||
      std::ssize(body->outputs) < input_count - 1 || std::ssize(body->outputs) != c.output_count() + 1) {
    return c.Invalid("its body must take as many inputs as it does, and give one more output");
  }
  return LoopKernel(c, *body).Run();
}

class ScanKernel {
 public:
  ScanKernel(OpContext& c, Graph& body, std::vector<Fact> operands, size_t states)
      : c_(c), body_(body), operands_(std::move(operands)), inputs_(operands_), states_(states) {}

  // The outputs, or none unless they are all constant.
  absl::StatusOr<std::vector<Fact>> ConstantOutputs() {
    for (size_t i = states_; i < inputs_.size(); ++i) RETURN_IF_ERROR(TakeOneSlice(i - states_, inputs_[i]));
    const bool folds =
        std::ranges::all_of(operands_, IsFullyKnown) && length_.is_constant() && !WasFolded(c_);
    return folds ? Fold(inputs_) : std::vector<Fact>();
  }

  Outcome Run() {
    ASSIGN_OR_RETURN(std::vector<Fact> constants, ConstantOutputs());
    for (size_t i = 0; i < constants.size(); ++i) c_.out(i) = std::move(constants[i]);
    if (!constants.empty()) return Done();

    FindInvariant(c_, body_, inputs_, 0, states_);
    ASSIGN_OR_RETURN(const std::vector<Fact> outputs, EnterBody(c_, body_, inputs_));
    // With no round ONNX Runtime fails, and the specification keeps the slices' dims.
    for (size_t i = 0; i < outputs.size(); ++i) {
      c_.out(i) = i < states_ ? inputs_[i]
                              : Stacked(outputs[i], body_.outputs[i], Entry("scan_output_axes", i - states_),
                                        length_, /*runs=*/true);
    }
    return Done();
  }

 private:
  int64_t Entry(std::string_view attribute, size_t i) const {
    const std::span<const int64_t> list = c_.IntList(attribute);
    return i < list.size() ? list[i] : 0;
  }

  Outcome TakeOneSlice(size_t scanned, Fact& fact) {
    fact.ClearContents();
    if (!fact.has_shape()) return Done();
    ASSIGN_OR_RETURN(const int axis, c_.Axis(Entry("scan_input_axes", scanned), fact.rank()));
    RETURN_IF_ERROR(c_.RequireEqual(length_, fact.dims[axis], "the lengths of the scanned inputs"));
    if (!length_.is_constant()) length_ = fact.dims[axis];
    fact.dims.erase(fact.dims.begin() + axis);
    return Done();
  }

  Tensor SliceAt(size_t scanned, int64_t round) const {
    const std::string_view directions =
        c_.opset() < kUnbatchedScanSince ? "directions" : "scan_input_directions";
    const int64_t position = Entry(directions, scanned) == 0 ? round : length_.value() - 1 - round;
    const Attribute axis = {
        .name = "axis", .type = AttributeType::kInt, .i = Entry("scan_input_axes", scanned)};
    const std::array operands = {operands_[states_ + scanned].constant,
                                 Tensor::FromInts(DType::kInt64, {}, Ints{position})};
    return c_.evaluator().Compute("Gather", operands, {&axis, 1});
  }

  std::vector<Fact> Fold(std::vector<Fact> inputs) {
    ConstantRounds rounds(c_, body_, states_);
    if (length_.value() > rounds.most()) c_.Withhold(Obstacle::kWork);
    if (length_ == 0 || length_.value() > rounds.most()) return {};
    for (int64_t round = 0; round < length_.value(); ++round) {
      for (size_t i = states_; i < inputs.size(); ++i) {
        const Tensor slice = SliceAt(i - states_, round);
        if (!slice) return {};
        inputs[i] = Fact::OfConstant(slice);
      }
      if (!rounds.Run(inputs, 0)) return {};
    }
    inputs.resize(states_);
    for (size_t i = 0; states_ + i < body_.outputs.size(); ++i) {
      std::vector<Tensor>& slices = rounds.slices(i);
      if (Entry("scan_output_directions", i) != 0) std::ranges::reverse(slices);
      const int64_t rank = std::ssize(slices[0].dims()) + 1;
      const int64_t axis = Entry("scan_output_axes", i);
      if (axis < -rank || axis >= rank) return {};
      const Tensor stacked =
          JoinConstants(c_, std::move(slices), static_cast<int>((axis + rank) % rank), true);
      if (!stacked) return {};
      inputs.push_back(Fact::OfConstant(stacked));
    }
    return inputs;
  }

  OpContext& c_;
  Graph& body_;
  std::vector<Fact> operands_;
  std::vector<Fact> inputs_;  // Of the body.
  size_t states_;
  Expr length_;
};

// In opset 8 every operand has a batch axis in front, and each batch is scanned by itself.
Outcome FoldBatchedScan(OpContext& c, Graph& body, const std::vector<Fact>& operands, size_t states) {
  const auto is_batched = [&](const Fact& operand) {
    return operand.constant && operand.rank() > 0 && operand.dims[0] == operands[0].dims[0];
  };
  if (!std::ranges::all_of(operands, is_batched)) return Done();
  if (c.has_input(0)) return Declined("its sequences have lengths of their own");
  std::vector<std::vector<Tensor>> batches(c.output_count());
  for (int64_t batch = 0; batch < operands[0].dims[0].value(); ++batch) {
    std::vector<Fact> slices;
    for (const Fact& operand : operands) {
      const Tensor index = Tensor::FromInts(DType::kInt64, {}, Ints{batch});
      const Tensor slice = c.evaluator().Compute("Gather", std::array{operand.constant, index}, {});
      if (!slice) return Done();
      slices.push_back(Fact::OfConstant(slice));
    }
    ASSIGN_OR_RETURN(const std::vector<Fact> outputs, ScanKernel(c, body, slices, states).ConstantOutputs());
    if (outputs.empty()) return Done();
    for (size_t i = 0; i < outputs.size(); ++i) batches[i].push_back(outputs[i].constant);
  }
  for (int i = 0; i < c.output_count(); ++i) {
    if (Tensor joined = JoinConstants(c, std::move(batches[i]), 0, true)) c.out(i) = Fact::OfConstant(joined);
  }
  return Done();
}

Outcome Scan(OpContext& c) {
  const bool is_batched = c.opset() < kUnbatchedScanSince;
  std::vector<Fact> operands;
  for (int i = is_batched ? 1 : 0; i < c.input_count(); ++i) operands.push_back(c.in(i));
  Graph* body = c.Subgraph("body");
  const int64_t scanned = c.Int("num_scan_inputs", 0);
  if (scanned < 1 || scanned > std::ssize(operands)) return c.Invalid("num_scan_inputs is out of range");
  const size_t states = operands.size() - scanned;
  if (body == nullptr || body->inputs.size() != operands.size() ||
      std::ssize(body->outputs) != c.output_count() || body->outputs.size() < states) {
    return c.Invalid("its body must have as many inputs and outputs as it has, and an output for each state");
  }
  if (is_batched) return FoldBatchedScan(c, *body, operands, states);
  return ScanKernel(c, *body, std::move(operands), states).Run();
}

}  // namespace

void RegisterBranchesAndLoops(Registry& registry) {
  constexpr uint32_t kTraits = kAnyInput | kAnyElement;
  registry.Add("If", If, {.traits = kTraits | kSymbolic});
  registry.Add("Loop", Loop, {.required_inputs = 0, .traits = kTraits});
  registry.Add("Scan", Scan, {.required_inputs = 0, .traits = kTraits, .since = 8});
}

}  // namespace onnxfold::control
