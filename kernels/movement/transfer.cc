#include "kernels/movement/transfer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/movement/dims.h"

namespace onnxfold::movement {
namespace {

// A small float tensor as numerators over `denominator`, if it can be written so exactly.
std::optional<Exprs> Numerators(const Fact& tensor, int64_t denominator) {
  constexpr double kExactInFloat = 1 << 24;
  if (!tensor.elements.empty()) {
    if (tensor.denominator != denominator && tensor.denominator != 1) return std::nullopt;
    Exprs scaled = tensor.elements;
    for (Expr& element : scaled) element = element * (denominator / tensor.denominator);
    return scaled;
  }
  if (!tensor.constant || tensor.dtype == DType::kDouble) return std::nullopt;
  std::vector<double> values(tensor.constant.count());
  ConvertElements(tensor.dtype, tensor.constant.Read().data(), DType::kDouble, values.data(),
                  std::ssize(values));
  Exprs numerators;
  for (const double value : values) {
    const double scaled = value * static_cast<double>(denominator);
    if (std::signbit(value) || !(scaled < kExactInFloat) || scaled != std::floor(scaled)) return std::nullopt;
    numerators.push_back(static_cast<int64_t>(scaled));
  }
  return numerators;
}

std::optional<Exprs> SymbolicElements(const Fact& tensor, int64_t denominator) {
  if (!IsSmall(tensor)) return std::nullopt;
  if (tensor.StaticCount() == 0) return Exprs();
  if (IsFloat(tensor.dtype)) return Numerators(tensor, denominator);
  return tensor.IntElements().value_or(Exprs(tensor.StaticCount()));
}

}  // namespace

std::optional<Transfer> Transfer::Begin(OpContext& c, std::span<const int> sources) {
  const DType type = c.out(0).dtype;
  if (std::ranges::any_of(sources, [&](int input) { return c.in(input).dtype != type; })) return std::nullopt;
  if (!c.InputsAreConstant()) return BeginSymbolic(c, sources);

  int64_t work = 0;
  for (int i = 0; i < c.output_count(); ++i) work = SaturatingAdd(work, c.OutCount(i));
  if (!c.EvaluateOrDefer(work)) return std::nullopt;
  if (work > 0) return Transfer(c, ElementWidth(type));
  // The other dims of an empty tensor may be too long to loop over.
  for (int i = 0; i < c.output_count(); ++i) c.WriteRaw(i);
  return std::nullopt;
}

std::optional<Transfer> Transfer::BeginSymbolic(OpContext& c, std::span<const int> sources) {
  const DType type = c.out(0).dtype;
  if (!IsIntegerOrBool(type) && !IsFloat(type)) return std::nullopt;
  int64_t count = 0;
  for (int i = 0; i < c.output_count(); ++i) {
    if (!IsSmall(c.out(i))) return std::nullopt;
    count += c.OutCount(i);
  }
  if (count == 0) return std::nullopt;

  Transfer transfer(c, sizeof(Expr));
  for (const int input : sources) {
    transfer.denominator_ = std::max(transfer.denominator_, c.in(input).denominator);
  }
  transfer.symbolic_.resize(c.input_count());
  for (const int input : sources) {
    std::optional<Exprs> elements = SymbolicElements(c.in(input), transfer.denominator_);
    if (!elements) return std::nullopt;
    transfer.symbolic_[input] = *std::move(elements);
  }
  return transfer;
}

const std::byte* Transfer::Source(int input) {
  if (symbolic_.empty()) return context_->ReadRaw(input);
  return reinterpret_cast<const std::byte*>(symbolic_[input].data());
}

std::byte* Transfer::Target(int output) {
  if (symbolic_.empty()) return context_->WriteRaw(output);
  Fact& result = context_->out(output);
  result.elements.resize(result.StaticCount());
  if (!result.elements.empty()) result.denominator = denominator_;
  return reinterpret_cast<std::byte*>(result.elements.data());
}

const std::byte* Transfer::Zero() {
  alignas(16) static constexpr std::array<std::byte, 16> kZero{};
  return kZero.data();
}

void TransferStrided(OpContext& c, absl::FunctionRef<StridedPlan()> plan) {
  if (auto transfer = Transfer::Begin(c)) transfer->Copy(plan(), transfer->Source(0), transfer->Target(0));
}

}  // namespace onnxfold::movement
