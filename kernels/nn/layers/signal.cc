// Fourier transforms, their windows, and the mel filter bank.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "kernels/math/circular.h"
#include "kernels/math/exponential.h"
#include "kernels/math/power.h"
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

using Complex = std::complex<double>;

// The transform of one length, straight from its definition.
class Fourier {
 public:
  Fourier(int64_t length, bool inverse) : roots_(length), signal_(length) {
    for (int64_t i = 0; i < length; ++i) {
      const double turn = static_cast<double>(i) / static_cast<double>(length);
      const math::Angle angle = math::Angle::Of((inverse ? 2 : -2) * std::numbers::pi * turn);
      roots_[i] = {angle.Cos(), angle.Sin()};
    }
  }
  static int64_t Bytes(int64_t length) { return SaturatingMul(length, 2 * sizeof(Complex)); }

  std::vector<Complex>& signal() { return signal_; }
  Complex Bin(size_t frequency) const {
    double real = 0;
    double imaginary = 0;
    size_t root = 0;
    for (const Complex sample : signal_) {
      real += sample.real() * roots_[root].real() - sample.imag() * roots_[root].imag();
      imaginary += sample.real() * roots_[root].imag() + sample.imag() * roots_[root].real();
      root += frequency;
      if (root >= roots_.size()) root -= roots_.size();
    }
    return {real, imaginary};
  }

 private:
  std::vector<Complex> roots_;
  std::vector<Complex> signal_;
};

// `parts` is 1 for a real signal and 2 for a complex one.
Complex SampleAt(std::span<const double> x, int64_t i, int64_t parts) {
  return {x[i * parts], parts == 2 ? x[i * parts + 1] : 0};
}

absl::StatusOr<Expr> PositiveScalar(OpContext& c, int input) {
  ASSIGN_OR_RETURN(const Expr value, AsSize(c, c.IntScalar(input)));
  RETURN_IF_ERROR(c.RequireLe(1, value, Cat("one and input ", input)));
  return value;
}

Outcome Dft(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2, kMaxRank));
  const bool inverse = c.Int("inverse", 0) != 0, onesided = c.Int("onesided", 0) != 0;
  const bool to_real = inverse && onesided;
  Exprs dims = c.in(0).dims;
  dims.back() = to_real ? 1 : 2;
  const Expr given_axis = c.opset() < 20 ? c.Int("axis", 1) : c.has_input(2) ? c.IntScalar(2) : -2;
  if (!given_axis.is_constant()) {
    if (onesided || c.has_input(1)) std::fill(dims.begin(), dims.end() - 1, Expr::Unknown());
    c.SetShape(0, c.in(0).dtype, dims);
    return Done();
  }
  ASSIGN_OR_RETURN(const int axis, c.Axis(given_axis.value(), c.in(0).rank()));
  if (axis + 1 == c.in(0).rank()) return c.Invalid("the last axis holds the parts of a complex number");
  Expr length = to_real ? Max((dims[axis] - 1) * 2, 0) : dims[axis];
  if (c.has_input(1)) {
    ASSIGN_OR_RETURN(length, PositiveScalar(c, 1));
  }
  dims[axis] = onesided && !inverse ? FloorDiv(length, 2) + 1 : length;
  c.SetShape(0, c.in(0).dtype, dims);
  if (!length.is_constant() || !c.Evaluate(Rounds({c.OutCount(0), length.value(), 2}))) return Done();
  const Ints shape = c.Shape(0);
  const int64_t n = length.value(), parts = shape.back(), bins = dims[axis].value();
  if (n == 0) return Declined("the signal is empty");
  if (onesided ? parts != (inverse ? 2 : 1) : parts != 1 && parts != 2) {
    return c.Invalid("the last dim must be 1 for a real signal, and 2 for a complex one");
  }
  if (to_real && shape[axis] > n / 2 + 1)
    return Declined("runtimes disagree on bins beyond half of dft_length");
  if (!c.Fits(Fourier::Bytes(n))) return Done();
  const int64_t inner = Volume(Tail(shape, axis + 1)) / parts, output_parts = dims.back().value();
  const auto x = c.Read<double>(0);
  const auto y = c.Write<double>(0);
  Fourier fourier(n, inverse);
  for (int64_t lane = 0; lane < std::ssize(y) / output_parts / bins; ++lane) {
    const auto offset = [&](int64_t i, int64_t extent) {
      return (lane / inner * extent + i) * inner + lane % inner;
    };
    for (int64_t i = 0; i < n; ++i) {
      const bool mirrored = to_real && i > n / 2;
      const int64_t source = mirrored ? n - i : i;
      const Complex sample = source < shape[axis] ? SampleAt(x, offset(source, shape[axis]), parts) : 0;
      fourier.signal()[i] = mirrored ? std::conj(sample) : sample;
    }
    for (int64_t k = 0; k < bins; ++k) {
      const Complex bin = fourier.Bin(k) / static_cast<double>(inverse ? n : 1);
      y[offset(k, bins) * output_parts] = bin.real();
      if (!to_real) y[offset(k, bins) * 2 + 1] = bin.imag();
    }
  }
  return Done();
}

Outcome Stft(OpContext& c) {
  // PyTorch exports a real signal without its last axis, and ONNX Runtime accepts that.
  RETURN_IF_ERROR(c.RequireRank(0, 2, 3));
  const Exprs& signal = c.in(0).dims;
  ASSIGN_OR_RETURN(const Expr step, PositiveScalar(c, 1));
  Expr length = signal[1];
  if (c.has_input(2)) {
    RETURN_IF_ERROR(c.RequireRank(2, 1));
    length = c.in(2).dims[0];
  }
  if (c.has_input(3)) {
    ASSIGN_OR_RETURN(length, PositiveScalar(c, 3));
    RETURN_IF_ERROR(RequireDims(c, 2, {length}));
  }
  RETURN_IF_ERROR(c.RequireLe(length, signal[1], "the lengths of a frame and of the signal"));
  const bool onesided = c.Int("onesided", 1) != 0;
  const Exprs dims = {signal[0], FloorDiv(signal[1] - length, step) + 1,
                      onesided ? FloorDiv(length, 2) + 1 : length, 2};
  c.SetShape(0, c.in(0).dtype, dims);
  if (!ToInts(dims) || !c.Evaluate(Rounds({c.OutCount(0), length.value(), 2}))) return Done();
  const int64_t n = length.value(), parts = signal.size() == 3 ? signal[2].value() : 1;
  const int64_t frames = dims[1].value(), bins = dims[2].value();
  if (n == 0) return Declined("the frames are empty");
  if (parts != 1 && (parts != 2 || onesided))
    return c.Invalid("the signal must be real, or complex and two-sided");
  if (!c.Fits(Fourier::Bytes(n))) return Done();
  const auto x = c.Read<double>(0), window = ReadIfThere(c, 2);
  const auto y = c.Write<double>(0);
  Fourier fourier(n, false);
  for (int64_t frame = 0; frame < dims[0].value() * frames; ++frame) {
    const int64_t first = frame / frames * signal[1].value() + frame % frames * step.value();
    for (int64_t i = 0; i < n; ++i) fourier.signal()[i] = SampleAt(x, first + i, parts) * AtOr(window, i, 1);
    for (int64_t k = 0; k < bins; ++k) {
      const Complex bin = fourier.Bin(k);
      y[2 * (frame * bins + k)] = bin.real();
      y[2 * (frame * bins + k) + 1] = bin.imag();
    }
  }
  return Done();
}

Outcome CosineWindow(OpContext& c, double a0, double a1, double a2) {
  ASSIGN_OR_RETURN(const DType type, NumberType(c, "output_datatype"));
  ASSIGN_OR_RETURN(const Expr size, AsSize(c, c.IntScalar(0)));
  c.SetShape(0, type, {size});
  if (!size.is_constant() || !c.Evaluate(Rounds({size.value(), 32}))) return Done();
  if (!IsFloat(type)) return Declined("a window of integers depends on a runtime's rounding");
  const int64_t period = size.value() - (c.Int("periodic", 1) != 0 ? 0 : 1);
  if (period == 0 && size != 0) return Declined("a symmetric window of one sample is not defined");
  const auto y = c.Write<double>(0);
  for (size_t i = 0; i < y.size(); ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(period);
    y[i] = a0 - a1 * math::Angle::Of(angle).Cos() + a2 * math::Angle::Of(2 * angle).Cos();
  }
  return Done();
}

Outcome HammingWindow(OpContext& c) {
  if (c.opset() < 29) return CosineWindow(c, 25.0 / 46, 21.0 / 46, 0);
  return CosineWindow(c, c.Float("alpha", 0.54F), c.Float("beta", 0.46F), 0);
}

Outcome MelWeightMatrix(OpContext& c) {
  ASSIGN_OR_RETURN(const DType type, NumberType(c, "output_datatype"));
  ASSIGN_OR_RETURN(const Expr mels, AsSize(c, c.IntScalar(0)));
  ASSIGN_OR_RETURN(const Expr length, AsSize(c, c.IntScalar(1)));
  const Exprs dims = {FloorDiv(length, 2) + 1, mels};
  c.SetShape(0, type, dims);
  if (!ToInts(dims) || !c.Evaluate(Rounds({c.OutCount(0), 4}))) return Done();
  const double rate = c.RealScalar(2).value_or(NAN);
  const auto to_mel = [&](int input) {
    return 2595 * std::numbers::log10e * math::Log(1 + c.RealScalar(input).value_or(NAN) / 700);
  };
  const double low = to_mel(3), mel_step = (to_mel(4) - low) / (static_cast<double>(mels.value()) + 2);
  const auto y = c.WriteZeros<double>(0);
  const auto bin_of = [&](int64_t point) {
    const double hertz = 700 * (math::Pow(10, (low + mel_step * static_cast<double>(point)) / 2595) - 1);
    return std::floor((static_cast<double>(length.value()) + 1) * hertz / rate);
  };
  for (int64_t mel = 0; mel < mels.value(); ++mel) {
    const double left = bin_of(mel), centre = bin_of(mel + 1), right = bin_of(mel + 2);
    if (!(left >= 0 && left <= centre && centre <= right && right < static_cast<double>(dims[0].value()))) {
      return c.Invalid("the edges must rise, and lie below half the sample rate");
    }
    for (auto bin = static_cast<int64_t>(left); bin <= static_cast<int64_t>(right); ++bin) {
      const auto at = static_cast<double>(bin);
      const double edge = at < centre ? left : right;
      y[bin * mels.value() + mel] = at == centre ? 1 : std::abs(at - edge) / std::abs(centre - edge);
    }
  }
  return Done();
}

}  // namespace

void RegisterSignal(Registry& registry) {
  const OpSpec window{1, kRounds, "", 17};
  registry.Add(
      "BlackmanWindow", [](OpContext& c) { return CosineWindow(c, 0.42, 0.5, 0.08); }, window);
  registry.Add("HammingWindow", HammingWindow, window);
  registry.Add(
      "HannWindow", [](OpContext& c) { return CosineWindow(c, 0.5, 0.5, 0); }, window);
  registry.Add("DFT", Dft, {1, kRounds | kKeepsType, "", 17});
  registry.Add("MelWeightMatrix", MelWeightMatrix, {5, kRounds, "", 17});
  registry.Add("STFT", Stft, {2, kPerSample | kRounds | kKeepsType, "", 17});
}

}  // namespace onnxfold::nn
