// The elementary functions keep their error bounds, and give the same bits on every system.
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "kernels/math/circular.h"
#include "kernels/math/erf.h"
#include "kernels/math/exponential.h"
#include "kernels/math/power.h"

namespace onnxfold::math {
namespace {

// Doubles of every size, most of them moderate, and the special ones. The generator is the standard's own.
std::vector<double> Arguments() {
  std::vector<double> all = {0,
                             1,
                             0.5,
                             2,
                             3,
                             709.7,
                             710.4,
                             745,
                             0x1p-1074,
                             0x1p-1022,
                             0x1p1023,
                             kInfinity,
                             kNotANumber,
                             1 + 0x1p-52,
                             1 - 0x1p-53,
                             kQuarterTurn,
                             2 * kQuarterTurn,
                             0x1p20};
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp)
  for (int i = 0; i < 6000; ++i) {
    const uint64_t fraction = random() >> 12;
    const uint64_t exponent = i % 8 == 0 ? random() % 2047 : 1023 - 5 + random() % (i % 2 == 0 ? 15 : 7);
    all.push_back(std::bit_cast<double>(exponent << 52 | fraction));
  }
  for (size_t i = all.size(); i-- > 0;) all.push_back(-all[i]);
  return all;
}

template <typename T>
double UnitsApart(T got, long double wanted) {
  const auto nearest = static_cast<T>(wanted);
  if (std::isnan(got) || std::isnan(nearest)) return std::isnan(got) == std::isnan(nearest) ? 0 : kInfinity;
  if (std::signbit(got) != std::signbit(nearest)) return kInfinity;
  if (std::isinf(got) || std::isinf(nearest)) return got == nearest ? 0 : kInfinity;
  const T unit = std::nextafter(std::abs(nearest), std::numeric_limits<T>::infinity()) - std::abs(nearest);
  return static_cast<double>(std::abs(got - wanted) / unit);
}

struct Elementary {
  const char* name;
  double (*ours)(double);
  long double (*reference)(long double);
};

constexpr auto kElementary = std::to_array<Elementary>({
    {"acos", Acos, acosl},
    {"acosh", Acosh, acoshl},
    {"asin", Asin, asinl},
    {"asinh", Asinh, asinhl},
    {"atan", Atan, atanl},
    {"atanh", Atanh, atanhl},
    {"cosh", Cosh, coshl},
    {"sinh", Sinh, sinhl},
    {"tanh", Tanh, tanhl},
    {"erf", Erf, erfl},
    {"erfc", Erfc, erfcl},
    {"exp", Exp, expl},
    {"expm1", Expm1, expm1l},
    {"log", Log, logl},
    {"log1p", Log1p, log1pl},
    {"sin", [](double x) { return Angle::Of(x).Sin(); }, sinl},
    {"cos", [](double x) { return Angle::Of(x).Cos(); }, cosl},
    {"tan", [](double x) { return Angle::Of(x).Tan(); }, tanl},
});

// Not every C library reduces a large angle exactly, or has more bits than double.
bool HasReference() {
  return std::abs(std::sin(1e22L) + 0.8522008497671888017727L) < 1e-18L && 1 + 0x1p-60L > 1;
}

TEST(Elementary, DoublesAreWithinFiveUnitsInTheLastPlace) {
  if (!HasReference()) GTEST_SKIP() << "this C library is not accurate enough to compare with";
  const std::vector<double> arguments = Arguments();
  for (const Elementary& function : kElementary) {
    for (const double x : arguments) {
      ASSERT_LE(UnitsApart(function.ours(x), function.reference(x)), 5) << function.name << " of " << x;
    }
  }
}

TEST(Elementary, PowAndTheExpOfFloatsAreWithinAboutOneUnit) {
  if (!HasReference()) GTEST_SKIP() << "this C library is not accurate enough to compare with";
  const std::vector<double> arguments = Arguments();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const double x = arguments[i];
    const auto narrow = static_cast<float>(Within(x, -1e30, 1e30));
    ASSERT_LE(UnitsApart(ExpFloat(narrow), expl(narrow)), 1.2) << x;
    for (const double y : {arguments[i * 7 % arguments.size()], arguments[i % 18], -arguments[i % 17]}) {
      ASSERT_LE(UnitsApart(Pow(x, y), powl(x, y)), 1) << x << " to the " << y;
    }
  }
}

TEST(Elementary, WholePowersAreExact) {
  for (int64_t base = 2; base < 3000; ++base) {
    int64_t exponent = 1;
    for (int64_t power = base; power < int64_t{1} << 51; power *= base, ++exponent) {
      const auto [x, y, z] =
          std::array{static_cast<double>(base), static_cast<double>(exponent), static_cast<double>(power)};
      ASSERT_EQ(Pow(x, y), z);
      ASSERT_EQ(Pow(-x, y), exponent % 2 == 0 ? z : -z);
      if (exponent == 4) {
        ASSERT_EQ(Pow(z, 0.25), x);
      }
    }
  }
}

// A port that fails here folds to other bytes than the rest do.
TEST(Elementary, BitsAreTheSameOnEverySystem) {
  uint64_t digest = 0;
  const auto add = [&](double y) {
    digest = std::rotl(digest, 7) * 3 + std::bit_cast<uint64_t>(WithPlainNan(y));
  };
  double last = 1;
  for (const double x : Arguments()) {
    for (const Elementary& function : kElementary) add(function.ours(x));
    add(ExpFloat(static_cast<float>(Within(x, -1e30, 1e30))));
    add(Pow(x, std::exchange(last, x)));
  }
  EXPECT_EQ(digest, 6627748166240273643U);
}

}  // namespace
}  // namespace onnxfold::math
