#include "passes/interface/name_list.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

constexpr size_t kMostListed = 40;

bool FitsWildcards(std::string_view pattern, std::string_view name) {
  size_t p = 0;
  size_t after_star = std::string_view::npos;
  size_t retry = 0;
  for (size_t n = 0; n < name.size();) {
    if (p < pattern.size() && pattern[p] == '*') {
      after_star = ++p;
      retry = n;
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == name[n])) {
      ++p;
      ++n;
    } else if (after_star != std::string_view::npos) {
      p = after_star;
      n = ++retry;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

// The characters to add, drop or change. Case does not count.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t change = diagonal + (absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({change, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::vector<std::string_view> NearestNames(std::string_view typed, std::span<const std::string_view> names) {
  constexpr size_t kMostSuggested = 3;
  constexpr size_t kLongestCompared = 200;
  if (typed.empty() || typed.size() > kLongestCompared) return {};
  const size_t slack = std::min<size_t>(typed.size() / 3 + 1, 8);
  std::vector<std::string_view> nearest;
  size_t least = slack + 1;
  for (const std::string_view name : names) {
    size_t distance = typed.size() > 2 && name.find(typed) != std::string_view::npos ? slack + 1 : SIZE_MAX;
    if (!name.empty() && name.size() <= typed.size() + slack && typed.size() <= name.size() + slack) {
      const size_t edits = EditDistance(typed, name);
      if (edits <= slack && edits < typed.size()) distance = edits;
    }
    if (distance < least) nearest.clear();
    least = std::min(least, distance);
    if (distance == least && nearest.size() < kMostSuggested && std::ranges::count(nearest, name) == 0) {
      nearest.push_back(name);
    }
  }
  return nearest;
}

}  // namespace

void NameList::Add(std::string_view name) {
  positions_.try_emplace(name, names_.size());
  names_.push_back(name);
}

std::vector<size_t> NameList::Match(std::string_view typed) const {
  if (Has(typed)) return {positions_.at(typed)};
  std::vector<size_t> found;
  if (typed.find_first_of("*?") == std::string_view::npos) return found;
  for (size_t i = 0; i < names_.size(); ++i) {
    if (!names_[i].empty() && FitsWildcards(typed, names_[i]) && positions_.at(names_[i]) == i)
      found.push_back(i);
  }
  return found;
}

absl::StatusOr<std::vector<size_t>> NameList::Find(std::string_view typed) const {
  std::vector<size_t> found = Match(typed);
  if (!found.empty()) return found;
  return absl::NotFoundError(Cat("there is no ", noun_, " named '", typed, "'; ", Choices(typed)));
}

std::string NameList::Choices(std::string_view typed) const {
  std::vector<std::string> valid;
  for (size_t i = 0; i < names_.size(); ++i) {
    if (!names_[i].empty() && positions_.at(names_[i]) == i) valid.emplace_back(names_[i]);
  }
  const std::string plural = plural_.empty() ? Cat(noun_, "s") : Cat(plural_);
  if (valid.empty()) return Cat("the model has no ", plural);
  std::string guess;
  for (const std::string_view name : NearestNames(typed, names_)) {
    guess += Cat(guess.empty() ? "did you mean '" : " or '", name, "'");
  }
  if (!guess.empty() && valid.size() > kMostListed) return guess + "?";
  return Cat(guess.empty() ? "" : guess + "? In all, ", "the ", plural, " are ", ListOfNames(valid));
}

std::string ListOfNames(const std::vector<std::string>& names) {
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMostListed); ++i) text += Cat(i > 0 ? ", " : "", names[i]);
  return names.size() > kMostListed ? Cat(text, " and ", names.size() - kMostListed, " more") : text;
}

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && absl::ascii_isspace(text.front())) text.remove_prefix(1);
  while (!text.empty() && absl::ascii_isspace(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> SplitAt(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(Trimmed(text.substr(0, end)));
  }
  return parts;
}

absl::Status AboutFlag(std::string_view flag, std::string_view text, const absl::Status& status) {
  if (status.ok()) return status;
  const std::string message = Cat(flag, " '", text, "': ", status.message());
  return absl::IsFailedPrecondition(status) ? absl::FailedPreconditionError(message)
                                            : absl::InvalidArgumentError(message);
}

}  // namespace onnxfold
