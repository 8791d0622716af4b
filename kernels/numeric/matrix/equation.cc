#include "kernels/numeric/matrix/equation.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"

namespace onnxfold::numeric {
namespace {

constexpr std::string_view kEllipsis = "...";

// The labels of a term whose ellipsis, if it has one, stands for that many dims.
std::optional<Ints> TermLabels(std::string_view term, int64_t ellipsis_rank) {
  if (ellipsis_rank < 0 || ellipsis_rank > kMaxRank) return std::nullopt;
  const size_t ellipsis = term.find(kEllipsis);
  Ints labels;
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == ellipsis) {
      for (int64_t label = ellipsis_rank - 1; label >= 0; --label) labels.push_back(label);
      i += kEllipsis.size() - 1;
    } else if (absl::ascii_isalpha(term[i])) {
      labels.push_back(term[i]);
    } else {
      return std::nullopt;
    }
  }
  return labels;
}

}  // namespace

absl::StatusOr<Equation> ParseEquation(std::string_view spelling, std::span<const int64_t> ranks) {
  std::string text(spelling);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  std::string_view terms = std::string_view(text).substr(0, arrow);
  if (std::ranges::count(terms, ',') + 1 != std::ssize(ranks))
    return absl::InvalidArgumentError("the equation must have a term for each input");
  Equation equation;
  std::array<int64_t, kLabelCount> uses{};
  int64_t ellipsis_rank = 0;
  for (const int64_t rank : ranks) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    const int64_t spare =
        term.find(kEllipsis) == std::string_view::npos ? 0 : rank - std::ssize(term) + std::ssize(kEllipsis);
    std::optional<Ints> labels = TermLabels(term, spare);
    if (!labels || std::ssize(*labels) != rank)
      return absl::InvalidArgumentError("a term must have a letter for each dim of its input");
    ellipsis_rank = std::max(ellipsis_rank, spare);
    for (const int64_t label : *labels) ++uses[label];
    equation.inputs.push_back(*std::move(labels));
  }
  std::string result(arrow == std::string::npos ? kEllipsis : std::string_view(text).substr(arrow + 2));
  for (char letter = 'A'; arrow == std::string::npos && letter <= 'z'; ++letter) {
    if (uses[letter] == 1) result += letter;
  }
  std::optional<Ints> labels = TermLabels(result, ellipsis_rank);
  if (!labels ||
      !std::ranges::all_of(*labels, [&](int64_t label) { return std::exchange(uses[label], 0) > 0; })) {
    return absl::InvalidArgumentError("the result's term must name letters of the inputs, each once");
  }
  equation.output = *std::move(labels);
  return equation;
}

}  // namespace onnxfold::numeric
