// The part of OpContext that touches elements: budgets, reading, writing and recipes.
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "kernels/cpu/parallel.h"
#include "kernels/evaluation/evaluator.h"
#include "kernels/formats/nans.h"
#include "kernels/op/op_context.h"

namespace onnxfold {
namespace {

// Smaller results are computed at once, so that they can be compared with other constants.
constexpr int64_t kLeastDeferredBytes = 128 << 10;
constexpr int kDeepestRecipe = 16;
// A recipe computes all of a node's outputs to give one.
constexpr int kMostDeferredOutputs = 4;
// Work that is free for each byte of the model's own constants, so that weights of any size fold.
constexpr int64_t kWorkPerSourceByte = 16;

bool IsPlainNumber(DType type) { return IsFloat(type) || IsIntegerOrBool(type); }

struct Recipe {
  Bytes Run(int output) const {
    std::vector<const Fact*> pointers;
    pointers.reserve(inputs.size());
    for (const Fact& input : inputs) pointers.push_back(input.is_tensor() ? &input : nullptr);
    const Call call = {.op = op, .attributes = attributes, .inputs = pointers, .output_count = output_count};
    Inference result;
    const Outcome outcome = OpContext(call, definition, options, nullptr, result).Run();
    const Tensor& tensor = result.outputs[output].constant;
    // Better no model than one with invented weights.
    if (!tensor) throw std::logic_error(Cat(op->name, " failed on constants: ", outcome.message()));
    return tensor.Read();
  }

  const OpType* op;
  OpDef definition;
  FoldOptions options;
  std::span<const Attribute> attributes;
  std::vector<Fact> inputs;
  int output_count;
};

}  // namespace

bool OpContext::InputsAreConstant() const {
  return std::ranges::all_of(call_.inputs,
                             [](const Fact* input) { return input == nullptr || input->constant; });
}

bool OpContext::MayComputeElements() {
  bool plain = true;
  bool has_floats = false;
  const auto note = [&](const Fact& fact) {
    plain &= fact.dtype == DType::kUndefined || IsPlainNumber(fact.dtype);
    has_floats |= IsFloat(fact.dtype);
  };
  for (int i = 0; i < input_count(); ++i) note(in(i));
  for (int i = 0; i < touched_output_count(); ++i) note(out(i));
  if (!plain && !definition_.Has(kAnyElement)) {
    Withhold(Obstacle::kNoKernel);
  } else if (options_.exact && has_floats && definition_.Has(kRounds)) {
    Withhold(Obstacle::kExact);
  }
  return result_.obstacle == Obstacle::kNone;
}

bool OpContext::Admit(int64_t work, ReadCost& cost, int64_t& output_bytes) {
  if (!InputsAreConstant() || !malformed_.ok() || definition_.Has(kRandom) || result_.random) return false;
  if (!MayComputeElements()) return false;

  for (const Fact* input : call_.inputs) {
    if (input == nullptr) continue;
    const ReadCost read = input->constant.cost();
    cost.work = SaturatingAdd(cost.work, read.work);
    cost.source_bytes = SaturatingAdd(cost.source_bytes, read.source_bytes);
    cost.depth = std::max(cost.depth, read.depth);
  }
  source_bytes_ = cost.source_bytes;
  int64_t output_count = 0;
  for (int i = 0; i < touched_output_count(); ++i) {
    const std::optional<Ints> shape = out(i).StaticShape();
    if (!shape) continue;
    const int64_t count = ElementCount(*shape).value_or(kInt64Max);
    output_count = SaturatingAdd(output_count, count);
    output_bytes = SaturatingAdd(output_bytes, SaturatingMul(count, ElementWidth(out(i).dtype)));
  }
  if (!Fits(output_bytes)) return false;

  // Whoever computes a result writes each of its elements.
  cost.work = SaturatingAdd(cost.work, std::max(work, output_count));
  const int64_t free_work =
      SaturatingMul(std::min(source_bytes_, evaluator_->SizeLimit(source_bytes_)), kWorkPerSourceByte);
  const int64_t charged = std::max<int64_t>(cost.work - free_work, 0);
  if (work < 0 || charged > kMaxFoldWork || !evaluator_->Spend(charged)) {
    Withhold(Obstacle::kWork);
    return false;
  }
  return true;
}

bool OpContext::Evaluate(int64_t work) {
  ReadCost cost;
  int64_t output_bytes = 0;
  return is_recipe() || Admit(work, cost, output_bytes);
}

bool OpContext::EvaluateOrDefer(int64_t work) {
  if (is_recipe()) return true;
  ReadCost cost;
  int64_t output_bytes = 0;
  if (!Admit(work, cost, output_bytes)) return false;
  const bool defer = output_bytes >= kLeastDeferredBytes && cost.depth < kDeepestRecipe &&
                     output_count() <= kMostDeferredOutputs &&
                     std::ranges::all_of(result_.outputs, [](const Fact& fact) {
                       return fact.StaticCount() >= 0 && fact.dtype != DType::kString;
                     });
  if (defer) Defer(cost);
  return !defer;
}

void OpContext::Defer(ReadCost cost) {
  auto recipe = std::make_shared<Recipe>(Recipe{.op = call_.op,
                                                .definition = definition_,
                                                .options = options_,
                                                .attributes = call_.attributes,
                                                .output_count = output_count()});
  for (const Fact* input : call_.inputs) {
    recipe->inputs.push_back(input != nullptr ? Fact::OfConstant(input->constant) : Fact());
  }
  ++cost.depth;
  for (int i = 0; i < output_count(); ++i) {
    out(i).constant = Tensor::Deferred(
        out(i).dtype, OutShape(i), [recipe, i] { return recipe->Run(i); }, cost);
  }
}

bool OpContext::Fits(int64_t bytes) {
  if (is_recipe() || (bytes >= 0 && bytes <= evaluator_->SizeLimit(source_bytes_))) return true;
  Withhold(Obstacle::kSize);
  return false;
}

const std::byte* OpContext::ReadRaw(int input) {
  const Tensor& tensor = in(input).constant;
  return tensor ? acquired_.emplace_back(tensor.Read()).data() : nullptr;
}

Bytes OpContext::ReadAs(int input, DType type) {
  const Tensor& tensor = in(input).constant;
  if (!tensor) return {};
  Bytes bytes = tensor.Read();
  // A file may store true as any byte but 0, which C++'s bool cannot hold.
  if (tensor.dtype() != type || type == DType::kBool) {
    Buffer converted(tensor.count() * ElementWidth(type));
    if (tensor.dtype() == DType::kString || type == DType::kString) {
      std::memset(converted.data(), 0, converted.size());
      malformed_ = Invalid(Cat("input ", input, " cannot have the type ", tensor.dtype()));
    } else if (!ConvertElements(tensor.dtype(), bytes.data(), type, converted.data(), tensor.count())) {
      malformed_ = Declined(Cat("runtimes differ where input ", input, " holds a number that is no ", type));
    }
    bytes = std::move(converted).Freeze();
  }
  return acquired_.emplace_back(std::move(bytes));
}

Buffer OpContext::WriteAs(int output, DType type) {
  written_.push_back({output, type, Buffer(OutCount(output) * ElementWidth(type))});
  return written_.back().buffer;
}

Outcome OpContext::FreezeWritten() {
  acquired_.clear();
  for (auto& [output, type, buffer] : written_) {
    if (output >= output_count()) continue;
    Fact& fact = out(output);
    // An op that only moves or converts a NaN keeps its bits. The pointwise loop has seen to its own.
    if ((definition_.traits & (kMovesData | kView | kSelects | kPointwise | kFromPlugin)) == 0 &&
        (definition_.Has(kRounds) || fact.dtype == in(0).dtype)) {
      const auto unify = [type = type, data = buffer.data()](int64_t begin, int64_t end) {
        UnifyNans(type, data + begin * ElementWidth(type), end - begin);
      };
      if (IsFloat(type)) ParallelFor(options_.threads, buffer.size() / ElementWidth(type), 1 << 20, unify);
    }
    if (type != fact.dtype) {
      if (type == DType::kString || fact.dtype == DType::kString || fact.dtype == DType::kUndefined) {
        return Invalid(Cat("its result cannot have the type ", fact.dtype));
      }
      Buffer rounded(OutCount(output) * ElementWidth(fact.dtype));
      if (!ConvertElements(type, buffer.data(), fact.dtype, rounded.data(), OutCount(output))) {
        return Declined(Cat("runtimes differ on a result outside the range of ", fact.dtype));
      }
      buffer = std::move(rounded);
    }
    fact.constant = Tensor::Owned(fact.dtype, OutShape(output), std::move(buffer).Freeze());
  }
  return Done();
}

}  // namespace onnxfold
