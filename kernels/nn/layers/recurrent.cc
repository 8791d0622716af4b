// RNN, GRU and LSTM: one loop over directions, items and time, with a cell for each.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/match.h"
#include "kernels/math/exponential.h"
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

// The value is the number of gates.
enum class Cell : uint8_t { kRnn = 1, kGru = 3, kLstm = 4 };

enum RecurrentInput : uint8_t { kX, kW, kR, kBias, kLengths, kInitialHidden, kInitialCell, kPeepholes };

struct Activation {
  std::string_view name;
  double (*function)(double x, double alpha, double beta);
  int parameters = 0;
  // NaN where there is no default.
  double alpha = NAN;
  double beta = NAN;
};

constexpr std::array<Activation, 11> kActivations = {{
    {"Relu", [](double x, double, double) { return std::max(x, 0.0); }},
    {"Tanh", [](double x, double, double) { return math::Tanh(x); }},
    {"Sigmoid", [](double x, double, double) { return math::Logistic(x); }},
    {"Softsign", [](double x, double, double) { return x / (1 + std::abs(x)); }},
    {"Softplus", [](double x, double, double) { return math::SmoothRamp(x); }},
    {"LeakyRelu", [](double x, double a, double) { return x >= 0 ? x : a * x; }, 1, 0.01F},
    {"ThresholdedRelu", [](double x, double a, double) { return x > a ? x : 0; }, 1},
    {"Elu", [](double x, double a, double) { return x >= 0 ? x : a * math::Expm1(x); }, 1, 1},
    {"Affine", [](double x, double a, double b) { return a * x + b; }, 2},
    {"ScaledTanh", [](double x, double a, double b) { return a * math::Tanh(b * x); }, 2},
    {"HardSigmoid", [](double x, double a, double b) { return std::clamp(a * x + b, 0.0, 1.0); }, 2, 0.2F,
     0.5},
}};

absl::StatusOr<std::vector<Activation>> ReadActivations(OpContext& c, Cell cell, int64_t directions) {
  std::vector<std::string_view> defaults = {"Sigmoid", "Tanh", "Tanh"};
  if (cell == Cell::kGru) defaults.pop_back();
  if (cell == Cell::kRnn) defaults = {"Tanh"};
  const auto names = c.StringList("activations");
  const size_t count = defaults.size() * directions;
  if (!names.empty() && names.size() < count) return c.Invalid("there are too few activations");
  auto alphas = c.FloatList("activation_alpha"), betas = c.FloatList("activation_beta");
  const auto take = [](std::span<const float>& list, double& parameter) {
    if (!list.empty()) {
      parameter = list.front();
      list = list.subspan(1);
    }
    return !std::isnan(parameter);
  };
  std::vector<Activation> activations;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view name = names.empty() ? defaults[i % defaults.size()] : names[i];
    const auto found = std::ranges::find_if(kActivations, [&](const Activation& known) {
      return absl::EqualsIgnoreCase({known.name.data(), known.name.size()}, {name.data(), name.size()});
    });
    if (found == kActivations.end()) return Declined("an activation is not known");
    Activation& activation = activations.emplace_back(*found);
    if ((found->parameters > 0 && !take(alphas, activation.alpha)) ||
        (found->parameters > 1 && !take(betas, activation.beta))) {
      return Declined("an activation lacks its parameters");
    }
  }
  return activations;
}

// One direction's weights, and the state of one item of the batch.
struct Recurrence {
  double Activate(int which, double x, bool clipped = true) const {
    const Activation& f = activations[which];
    return f.function(clipped ? std::clamp(x, -clip, clip) : x, f.alpha, f.beta);
  }
  static double Dot(const double* row, std::span<const double> vector) {
    double sum = 0;
    for (size_t i = 0; i < vector.size(); ++i) sum += row[i] * vector[i];
    return sum;
  }
  double FromInput(int gate, int64_t unit) const {
    const int64_t row = gate * size + unit;
    return Dot(w.data() + row * x.size(), x) + AtOr(bias, row, 0);
  }
  double FromState(int gate, int64_t unit, std::span<const double> state) const {
    const int64_t row = gate * size + unit;
    return Dot(r.data() + row * size, state) + AtOr(bias, std::ssize(bias) / 2 + row, 0);
  }
  double Gate(int gate, int64_t unit) const { return FromInput(gate, unit) + FromState(gate, unit, hidden); }

  void StepRnn() {
    for (int64_t u = 0; u < size; ++u) next[u] = Activate(0, Gate(0, u));
  }
  // The gates are update, reset and candidate. `memory` is scratch.
  void StepGru(bool linear_before_reset) {
    for (int64_t u = 0; u < size; ++u)
      memory[u] = Activate(0, Gate(1, u)) * (linear_before_reset ? 1 : hidden[u]);
    for (int64_t u = 0; u < size; ++u) {
      const double update = Activate(0, Gate(0, u));
      const double past = linear_before_reset ? memory[u] * FromState(2, u, hidden) : FromState(2, u, memory);
      next[u] = (1 - update) * Activate(1, FromInput(2, u) + past) + update * hidden[u];
    }
  }
  // The gates are input, output, forget and candidate.
  void StepLstm(bool input_forget) {
    for (int64_t u = 0; u < size; ++u) {
      const auto open = [&](int gate) {
        return Activate(0, Gate(gate, u) + (peepholes.empty() ? 0 : peepholes[gate * size + u] * memory[u]));
      };
      const double input = open(0), forget = input_forget ? 1 - input : open(2);
      memory[u] = forget * memory[u] + input * Activate(1, Gate(3, u));
      next[u] = open(1) * Activate(2, memory[u], false);
    }
  }

  int64_t size;
  double clip;
  std::span<const Activation> activations;
  std::span<const double> w, r, bias, peepholes, x;
  std::vector<double> hidden, memory, next;
};

struct RecurrentShape {
  // Of the initial and the final states.
  Exprs State() const {
    return batch_first ? Exprs{batch, directions, size} : Exprs{directions, batch, size};
  }

  Expr steps, batch, features, size;
  int64_t directions;
  bool reverse, batch_first;
};

// The input may have no known rank.
absl::StatusOr<RecurrentShape> ShapeRecurrent(OpContext& c, Cell cell, DType type) {
  ASSIGN_OR_RETURN(const int direction, Choice(c, "direction", {"forward", "reverse", "bidirectional"}));
  ASSIGN_OR_RETURN(const Exprs x, DimsOfRank(c, kX, 3));
  ASSIGN_OR_RETURN(const Exprs r, DimsOfRank(c, kR, 3));
  const bool batch_first = c.Int("layout", 0) != 0;
  RecurrentShape s{x[batch_first ? 1 : 0], x[batch_first ? 0 : 1], x[2],       r[2],
                   direction == 2 ? 2 : 1, direction == 1,         batch_first};
  if (c.HasAttribute("hidden_size")) {
    ASSIGN_OR_RETURN(s.size, PositiveInt(c, "hidden_size"));
  }
  for (const int input : {kInitialHidden, kInitialCell}) {
    if (!s.batch.known() && c.in(input).has_shape() && c.in(input).rank() == 3) {
      s.batch = c.in(input).dims[batch_first ? 0 : 1];
    }
    RETURN_IF_ERROR(RequireDims(c, input, s.State()));
  }
  RETURN_IF_ERROR(RequireDims(c, kLengths, {s.batch}));
  c.SetShape(0, type,
             batch_first ? Exprs{s.batch, s.steps, s.directions, s.size}
                         : Exprs{s.steps, s.directions, s.batch, s.size});
  for (int i = 1; i < std::min(c.output_count(), cell == Cell::kLstm ? 3 : 2); ++i)
    c.SetShape(i, type, s.State());
  return s;
}

Outcome RunRecurrent(OpContext& c, Cell cell, const RecurrentShape& s) {
  const int64_t steps = s.steps.value(), batch = s.batch.value(), features = s.features.value();
  const int64_t size = s.size.value(), directions = s.directions;
  ASSIGN_OR_RETURN(const std::vector<Activation> activations, ReadActivations(c, cell, directions));
  const double clip = c.Float("clip", INFINITY);
  if (!(clip > 0)) return c.Invalid("clip must be positive");
  const bool variant = c.Int(cell == Cell::kGru ? "linear_before_reset" : "input_forget", 0) != 0;
  std::array<std::span<const double>, kPeepholes + 1> in;
  for (size_t i = 0; i < in.size(); ++i) in[i] = ReadIfThere(c, static_cast<int>(i));
  std::array<std::span<double>, 3> out;
  for (int i = 0; i < std::min(c.output_count(), cell == Cell::kLstm ? 3 : 2); ++i)
    out[i] = c.WriteZeros<double>(i);

  for (int64_t lane = 0; lane < directions * batch; ++lane) {
    const int64_t direction = lane / batch, item = lane % batch;
    const double length = AtOr(in[kLengths], item, static_cast<double>(steps));
    if (!(length >= 0 && length <= static_cast<double>(steps)))
      return c.Invalid("a sequence length is out of range");
    if (length < 1) return Declined("runtimes disagree on the state after an empty sequence");
    const auto own = [&](auto all) {
      return all.subspan(direction * all.size() / directions, all.size() / directions);
    };
    Recurrence state{size,        clip,           own(std::span(activations)), own(in[kW]),
                     own(in[kR]), own(in[kBias]), own(in[kPeepholes])};
    const int64_t state_offset = (s.batch_first ? item * directions + direction : lane) * size;
    for (int64_t u = 0; u < size; ++u) {
      state.hidden.push_back(AtOr(in[kInitialHidden], state_offset + u, 0));
      state.memory.push_back(AtOr(in[kInitialCell], state_offset + u, 0));
    }
    state.next.resize(size);
    const auto count = static_cast<int64_t>(length);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t t = s.reverse || direction == 1 ? count - 1 - i : i;
      state.x = in[kX].subspan((s.batch_first ? item * steps + t : t * batch + item) * features, features);
      if (cell == Cell::kRnn) state.StepRnn();
      if (cell == Cell::kGru) state.StepGru(variant);
      if (cell == Cell::kLstm) state.StepLstm(variant);
      std::swap(state.hidden, state.next);
      const int64_t row =
          s.batch_first ? (item * steps + t) * directions + direction : t * directions * batch + lane;
      std::ranges::copy(state.hidden, out[0].begin() + row * size);
    }
    if (!out[1].empty()) std::ranges::copy(state.hidden, out[1].begin() + state_offset);
    if (!out[2].empty()) std::ranges::copy(state.memory, out[2].begin() + state_offset);
  }
  return Done();
}

Outcome Recurrent(OpContext& c, Cell cell) {
  if (c.output_count() < 1) return Declined("it has no output");
  if (!c.in(kW).has_shape()) return Declined("the weight's shape is not known");
  ASSIGN_OR_RETURN(const RecurrentShape s, ShapeRecurrent(c, cell, c.in(kW).dtype));
  const Expr rows = s.size * static_cast<int64_t>(cell);
  RETURN_IF_ERROR(RequireDims(c, kW, {s.directions, rows, s.features}));
  RETURN_IF_ERROR(RequireDims(c, kR, {s.directions, rows, s.size}));
  RETURN_IF_ERROR(RequireDims(c, kBias, {s.directions, rows * 2}));
  RETURN_IF_ERROR(RequireDims(c, kPeepholes, {s.directions, s.size * 3}));
  if (!c.InputsAreConstant() || !rows.is_constant()) return Done();
  const int64_t per_step = SaturatingAdd(SaturatingAdd(c.Count(kW), c.Count(kR)), Rounds({rows.value(), 32}));
  if (!c.Evaluate(Rounds({s.steps.value(), s.batch.value(), per_step}))) return Done();
  return RunRecurrent(c, cell, s);
}

// Its weights are quantised and transposed, so the size comes from the attribute.
Outcome DynamicQuantizeLstm(OpContext& c) {
  if (c.output_count() < 1 || !c.HasAttribute("hidden_size")) return Declined("the hidden size is not known");
  return ShapeRecurrent(c, Cell::kLstm, DType::kFloat).status();
}

}  // namespace

void RegisterRecurrent(Registry& registry) {
  const OpSpec spec{3, kRounds | kAnyInput};
  registry.Add(
      "GRU", [](OpContext& c) { return Recurrent(c, Cell::kGru); }, spec);
  registry.Add(
      "LSTM", [](OpContext& c) { return Recurrent(c, Cell::kLstm); }, spec);
  registry.Add(
      "RNN", [](OpContext& c) { return Recurrent(c, Cell::kRnn); }, spec);
  registry.Add("DynamicQuantizeLSTM", DynamicQuantizeLstm, {3, kShapeOnly, "com.microsoft"});
}

}  // namespace onnxfold::nn
