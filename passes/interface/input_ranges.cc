#include "passes/interface/input_ranges.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "ir/status_macros.h"
#include "ir/text.h"
#include "kernels/ranges/range.h"

namespace onnxfold {
namespace {

std::string WithoutSpaces(std::string_view text) {
  std::string copy(text);
  absl::StripAsciiWhitespace(&copy);
  return copy;
}

absl::StatusOr<double> ParseBound(const std::string& text, double if_left_out) {
  double number = if_left_out;
  if (text.empty() || (absl::SimpleAtod(text, &number) && !std::isnan(number))) return number;
  return absl::InvalidArgumentError(Cat("'", text, "' is not a number"));
}

}  // namespace

absl::StatusOr<std::string> BoundElements(Value& input, std::string_view bounds) {
  Fact& fact = input.fact;
  const bool is_whole = IsIntegerOrBool(fact.dtype);
  if (!fact.is_tensor() || (!is_whole && LargestFinite(fact.dtype) == 0)) {
    return absl::InvalidArgumentError(Cat("'", input.name, "' is ", fact, ", which has no range"));
  }
  const size_t dots = bounds.find("..");
  const std::string first = WithoutSpaces(bounds.substr(0, dots));
  const std::string last = dots != std::string_view::npos ? WithoutSpaces(bounds.substr(dots + 2)) : first;
  if (first.empty() && last.empty()) return absl::InvalidArgumentError("expected NAME=LEAST..MOST");
  ASSIGN_OR_RETURN(const double least, ParseBound(first, -kInfinity));
  ASSIGN_OR_RETURN(const double greatest, ParseBound(last, kInfinity));

  const ValueRange known = RangeOf(fact);
  const ValueRange range = {std::max(known.least, is_whole ? std::ceil(least) : least),
                            std::min(known.greatest, is_whole ? std::floor(greatest) : greatest), false};
  if (range.least > range.greatest) {
    return absl::InvalidArgumentError(
        Cat("no element of '", input.name, "', which is ", fact, ", lies in it"));
  }
  Narrow(fact, range);
  if (is_whole && fact.least == fact.greatest && fact.has_shape()) {
    fact.splat = Tensor::FromInts(fact.dtype, {}, std::array{static_cast<int64_t>(fact.least)});
  }
  if (first.empty() || last.empty()) {
    return Cat("every element of ", input.name, first.empty() ? " <= " : " >= ", first, last);
  }
  return Cat(first, " <= every element of ", input.name, " <= ", last);
}

}  // namespace onnxfold
