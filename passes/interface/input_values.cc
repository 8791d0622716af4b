#include "passes/interface/input_values.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>

#include "absl/strings/match.h"
#include "ir/status_macros.h"
#include "ir/text.h"
#include "kernels/formats/convert.h"
#include "passes/interface/literal.h"
#include "passes/interface/npy.h"
#include "platform/paths.h"

namespace onnxfold {
namespace {

bool IsRealType(DType type) { return IsFloat(type) || IsIntegerOrBool(type); }

Tensor ConvertedTo(const Tensor& tensor, DType type) {
  Buffer buffer(static_cast<size_t>(tensor.count() * ElementWidth(type)));
  const bool is_defined =
      ConvertElements(tensor.dtype(), tensor.Read().data(), type, buffer.data(), tensor.count());
  return is_defined ? Tensor::Owned(type, tensor.dims(), std::move(buffer).Freeze()) : Tensor();
}

// A float may round. No other change to a number is allowed.
absl::StatusOr<Tensor> InTypeOf(const Value& input, const Tensor& given) {
  const DType type = input.fact.dtype;
  if (given.dtype() == type) return given;
  if (!IsRealType(type) || !IsRealType(given.dtype())) {
    return absl::InvalidArgumentError(
        Cat("'", input.name, "' holds ", type, ", and the value ", given.dtype()));
  }
  const Tensor converted = ConvertedTo(given, type);
  const auto is_kept = [&](double before, double after) {
    return IsFloat(type) ? std::isfinite(before) == std::isfinite(after) : before == after;
  };
  if (converted && std::ranges::equal(ConvertedTo(given, DType::kDouble).Read().As<double>(),
                                      ConvertedTo(converted, DType::kDouble).Read().As<double>(), is_kept)) {
    return converted;
  }
  return absl::InvalidArgumentError(Cat("'", input.name, "' holds ", type, ", which the value does not fit"));
}

// A scalar fills a fixed shape, and a flat list fills one with at most one open dim. Else it keeps its shape.
Tensor LaidOutAs(Evaluator& evaluator, const Fact& fact, const Tensor& given) {
  const bool is_flat = given.dims().size() == 1 || given.count() == 0;
  if (std::ssize(given.dims()) >= fact.rank())
    return fact.StaticCount() == 1 && given.count() == 1 ? given.Reshaped(*fact.StaticShape()) : given;
  if (given.dims().empty() && fact.StaticShape()) {
    const Tensor filled = evaluator.Compute("Expand", std::array{given, Tensor::Vector(*fact.StaticShape())});
    return filled ? filled : given;
  }
  if (!is_flat || std::ranges::count(fact.dims, false, &Expr::is_constant) > 1) return given;
  int64_t fixed = 1;
  for (const Expr dim : fact.dims) fixed = SaturatingMul(fixed, dim.is_constant() ? dim.value() : 1);
  Ints dims;
  for (const Expr dim : fact.dims)
    dims.push_back(dim.is_constant() ? dim.value() : given.count() / std::max<int64_t>(fixed, 1));
  return ElementCount(dims).value_or(-1) == given.count() ? given.Reshaped(dims) : given;
}

absl::StatusOr<Tensor> ValueFor(Evaluator& evaluator, Value& input, std::string_view text) {
  Fact& fact = input.fact;
  if (!fact.is_tensor() || fact.dtype == DType::kUndefined) {
    return absl::InvalidArgumentError(Cat("'", input.name, "' is not a tensor"));
  }
  fact.ResolveAll();
  Tensor tensor;
  const bool is_file = absl::EndsWithIgnoreCase(std::string(text), ".npy");
  if (is_file) {
    ASSIGN_OR_RETURN(const auto file, MappedFile::Open(PathFromText(text)));
    ASSIGN_OR_RETURN(tensor, ReadNpy(file));
  } else {
    ASSIGN_OR_RETURN(tensor, ParseLiteral(text, fact.dtype, evaluator.model().arena));
  }
  ASSIGN_OR_RETURN(tensor, InTypeOf(input, tensor));
  if (!fact.ranked) return tensor;
  tensor = LaidOutAs(evaluator, fact, tensor);
  const std::string wanted = ToString(fact);
  const auto pin = [&](Expr dim, int64_t size) { return evaluator.model().exprs.AssumeEqual(dim, size); };
  if (std::ranges::equal(fact.dims, tensor.dims(), pin)) return tensor;
  return absl::InvalidArgumentError(
      Cat("'", input.name, "' is ", wanted, ", and the value has the shape ", tensor.dims(),
          tensor.dims().empty() && !fact.StaticShape() ? "; pin its dims with --dim, or give a list" : ""));
}

}  // namespace

absl::StatusOr<StatedValue> ParseInputValue(const InputFinder& inputs, std::string_view text) {
  const size_t first = text.find('=');
  if (first == std::string_view::npos) {
    return absl::InvalidArgumentError(Cat("expected NAME=VALUE; ", inputs.names().Choices({})));
  }
  // A name may hold = too.
  size_t equals = first;
  while (equals != std::string_view::npos && !inputs.Has(text.substr(0, equals)))
    equals = text.find('=', equals + 1);
  ASSIGN_OR_RETURN(std::vector<Value*> found,
                   inputs.Find(equals != std::string_view::npos ? text.substr(0, equals)
                                                                : Trimmed(text.substr(0, first))));
  return StatedValue{std::move(found), text.substr((equals != std::string_view::npos ? equals : first) + 1)};
}

absl::Status FixedInputs::Read(Evaluator& evaluator, const InputFinder& inputs, std::string_view text) {
  ASSIGN_OR_RETURN(const StatedValue stated, ParseInputValue(inputs, text));
  for (Value* input : stated.inputs) {
    if (std::ranges::count(values_, input, &std::pair<Value*, Tensor>::first) > 0) {
      return absl::InvalidArgumentError(Cat("'", input->name, "' has a value already"));
    }
    const absl::StatusOr<Tensor> tensor = ValueFor(evaluator, *input, stated.text);
    if (!tensor.ok()) return absl::InvalidArgumentError(tensor.status().message());
    values_.emplace_back(input, *tensor);
  }
  return absl::OkStatus();
}

void FixedInputs::MakeConstants(Graph& graph) const {
  for (const auto& [input, tensor] : values_) {
    if (input->role != ValueRole::kDefaulted) graph.initializers.push_back(input);
    input->role = ValueRole::kConstant;
    input->fact = Fact::OfConstant(tensor);
    input->stored = nullptr;
    input->sparse = nullptr;
    std::erase(graph.inputs, input);
  }
}

}  // namespace onnxfold
