// Whole-string matching of ASCII text against the common part of RE2's syntax, in linear time.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace onnxfold::nn {

class Regex {
 public:
  enum class Kind : uint8_t { kConsume, kFork, kJump, kAtStart, kAtEnd, kAtBoundary, kWithinRun };
  // A fork goes on both to the next step and to the one that is `distance` away.
  struct Step {
    Kind kind;
    int distance = 1;
    std::bitset<128> characters;
  };

  // Empty if the pattern is malformed or large, or has flags, named groups or named classes.
  static std::optional<Regex> Compile(std::string_view pattern);

  // The work for each character of a text.
  int64_t size() const { return std::ssize(steps_) + 1; }
  // The text is ASCII.
  bool Matches(std::string_view text) const;

 private:
  explicit Regex(std::vector<Step> steps) : steps_(std::move(steps)) {}

  std::vector<Step> steps_;
};

}  // namespace onnxfold::nn
