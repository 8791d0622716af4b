// Activation functions. Each lets NaN through, but for the two that are defined by a threshold.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/math/erf.h"
#include "kernels/math/exponential.h"
#include "kernels/numeric/elementwise/map.h"
#include "kernels/numeric/families.h"

namespace onnxfold::numeric {
namespace {

double ExactGelu(double x) { return 0.5 * x * math::Erfc(-x / std::numbers::sqrt2); }
double TanhGelu(double x) {
  constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * math::Logistic(2 * kScale * (x + 0.044715 * x * x * x));
}

absl::StatusOr<double (*)(double)> ChosenGelu(OpContext& c) {
  const std::string_view form = c.String("approximate", "none");
  if (form != "none" && form != "tanh") return c.Invalid("`approximate` must be none or tanh");
  return form == "none" ? ExactGelu : TanhGelu;
}

Outcome Celu(OpContext& c) {
  const double alpha = c.Float("alpha", 1);
  return RealFunction(
      c, [=](double x) { return std::max(x, 0.0) + std::min(alpha * math::Expm1(x / alpha), 0.0); });
}

Outcome Elu(OpContext& c) {
  const double alpha = c.Float("alpha", 1);
  return RealFunction(c, [=](double x) { return x < 0 ? alpha * math::Expm1(x) : x; });
}

Outcome Gelu(OpContext& c) {
  ASSIGN_OR_RETURN(const auto gelu, ChosenGelu(c));
  return gelu == ExactGelu ? RealKernel<ExactGelu>(c) : RealKernel<TanhGelu>(c);
}

Outcome HardSigmoid(OpContext& c) {
  const double alpha = c.Float("alpha", 0.2F);
  const double beta = c.Float("beta", 0.5F);
  return RealFunction(c, [=](double x) { return std::clamp(alpha * x + beta, 0.0, 1.0); });
}

Outcome HardSwish(OpContext& c) {
  return RealFunction(c, [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); });
}

Outcome LeakyRelu(OpContext& c) {
  const double alpha = c.Float("alpha", 0.01F);
  return RealFunction(c, [=](double x) { return x < 0 ? alpha * x : x; });
}

Outcome Mish(OpContext& c) {
  return RealFunction(c, [](double x) { return x * math::Tanh(math::SmoothRamp(x)); });
}

Outcome Selu(OpContext& c) {
  const double alpha = c.Float("alpha", 1.67326319217681884765625F);
  const double gamma = c.Float("gamma", 1.05070102214813232421875F);
  return RealFunction(c, [=](double x) { return gamma * (x > 0 ? x : alpha * math::Expm1(x)); });
}

Outcome Shrink(OpContext& c) {
  const double bias = c.Float("bias", 0);
  const double threshold = c.Float("lambd", 0.5F);
  const auto shrink = [=](double x) {
    if (x < -threshold) return x + bias;
    return x > threshold ? x - bias : 0.0;
  };
  if (IsFloat(c.in(0).dtype)) return RealFunction(c, shrink);
  SetUnaryShape(c);
  if (!c.Evaluate(c.Count(0))) return Done();
  // Runtimes compute in float or in double, which agree on small integers.
  const auto small = [=](double x) { return std::abs(x) < 0x1p24 ? shrink(x) : std::nan(""); };
  return Map<double, double>(PlanMap(c, 1), small) ? Done() : Declined("its integers are too large");
}

Outcome Sigmoid(OpContext& c) { return RealKernel<math::Logistic>(c); }
Outcome Softplus(OpContext& c) { return RealKernel<math::SmoothRamp>(c); }

Outcome Softsign(OpContext& c) {
  return RealFunction(c, [](double x) { return x / (1 + std::abs(x)); });
}

Outcome Swish(OpContext& c) {
  const double alpha = c.Float("alpha", 1);
  return RealFunction(c, [=](double x) { return x * math::Logistic(alpha * x); });
}

Outcome ThresholdedRelu(OpContext& c) {
  const double alpha = c.Float("alpha", 1);
  return RealFunction(c, [=](double x) { return x > alpha ? x : 0.0; });
}

// The shapes must be equal, but a runtime that uses the op's function body broadcasts them.
Outcome GatedUnit(OpContext& c, absl::FunctionRef<double(double)> gate) {
  RETURN_IF_ERROR(SetBinaryShape(c, c.in(0).dtype));
  RETURN_IF_ERROR(RequireFloat(c));
  return Fold<double, double, double>(
      c, [gate](double a, double b) { return gate(a) * b; }, kLibraryCallWork);
}

Outcome GeGlu(OpContext& c) {
  ASSIGN_OR_RETURN(const auto gelu, ChosenGelu(c));
  return GatedUnit(c, gelu);
}

Outcome SwiGlu(OpContext& c) {
  const double alpha = c.Float("alpha", 1);
  return GatedUnit(c, [=](double x) { return x * math::Logistic(alpha * x); });
}

}  // namespace

void RegisterActivations(Registry& registry) {
  constexpr OpSpec kApproximate{.traits = kElementwise | kRounds};
  registry.Add("Celu", Celu, kApproximate);
  registry.Add("Elu", Elu, kApproximate);
  registry.Add("GeGLU", GeGlu, {2, kApproximate.traits});
  registry.Add("Gelu", Gelu, kApproximate);
  registry.Add("HardSigmoid", HardSigmoid, kApproximate);
  registry.Add("HardSwish", HardSwish, kApproximate);
  registry.Add("LeakyRelu", LeakyRelu, kApproximate);
  registry.Add("Mish", Mish, kApproximate);
  registry.Add("Selu", Selu, kApproximate);
  registry.Add("Shrink", Shrink, {.traits = kApproximate.traits | kStep});
  registry.Add("Sigmoid", Sigmoid, kApproximate);
  registry.Add("Softplus", Softplus, kApproximate);
  registry.Add("Softsign", Softsign, kApproximate);
  registry.Add("SwiGLU", SwiGlu, {2, kApproximate.traits});
  registry.Add("Swish", Swish, kApproximate);
  registry.Add("ThresholdedRelu", ThresholdedRelu, {.traits = kElementwise | kStep});
}

}  // namespace onnxfold::numeric
