#include "kernels/nn/data/regex.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace onnxfold::nn {
namespace {

using Characters = std::bitset<128>;
using Steps = std::vector<Regex::Step>;
using StepKind = Regex::Kind;

constexpr size_t kMostPatternBytes = 4096;
constexpr size_t kMostSteps = 10000;
constexpr int kMostRepeats = 1000;
constexpr int kDeepestGroup = 32;
constexpr int kUnbounded = -1;

bool IsWordCharacter(int c) { return absl::ascii_isalnum(c) || c == '_'; }

template <typename Test>
Characters CharactersWhere(Test test) {
  Characters set;
  for (int c = 0; c < 128; ++c) set[c] = test(c);
  return set;
}

void AppendSteps(Steps& steps, const Steps& more) { steps.insert(steps.end(), more.begin(), more.end()); }

class RegexParser {
 public:
  explicit RegexParser(std::string_view pattern) : rest_(pattern) {}

  std::optional<Steps> Parse() {
    Steps steps = Alternatives(0);
    if (failed_ || !rest_.empty()) return std::nullopt;
    return steps;
  }

 private:
  bool Take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  bool Sees(std::string_view any) const {
    return !rest_.empty() && any.find(rest_[0]) != std::string_view::npos;
  }
  void Expect(bool condition) { failed_ |= !condition; }

  Steps Alternatives(int depth) {
    Steps steps = Sequence(depth);
    while (!failed_ && Take("|")) {
      const Steps other = Sequence(depth);
      steps.insert(steps.begin(), {StepKind::kFork, static_cast<int>(steps.size()) + 2});
      steps.push_back({StepKind::kJump, static_cast<int>(other.size()) + 1});
      AppendSteps(steps, other);
      Expect(steps.size() <= kMostSteps);
    }
    return steps;
  }

  Steps Sequence(int depth) {
    Steps steps;
    while (!failed_ && !rest_.empty() && !Sees("|)")) {
      AppendSteps(steps, Repeated(Atom(depth)));
      Expect(steps.size() <= kMostSteps);
    }
    return steps;
  }

  int Count() {
    constexpr std::string_view kDigits = "0123456789";
    // To RE2, a count with a leading zero is plain text.
    if (Take("0")) return 0;
    Expect(Sees(kDigits));
    int count = 0;
    for (; count <= kMostRepeats && Sees(kDigits); rest_.remove_prefix(1))
      count = 10 * count + (rest_[0] - '0');
    Expect(count <= kMostRepeats);
    return count;
  }

  Steps Repeated(const Steps& atom) {
    int least = 0;
    int most = kUnbounded;
    if (Take("+")) {
      least = 1;
    } else if (Take("?")) {
      most = 1;
    } else if (Take("{")) {
      least = Count();
      most = !Take(",") ? least : Sees("}") ? kUnbounded : Count();
      Expect(Take("}") && (most == kUnbounded || least <= most));
    } else if (!Take("*")) {
      return atom;
    }
    // Laziness does not change whether a text matches.
    Take("?");
    Expect(atom.size() * std::max(least, most) <= kMostSteps);
    const int size = static_cast<int>(atom.size());
    Steps steps;
    for (int i = 0; !failed_ && i < (most == kUnbounded ? least + 1 : most); ++i) {
      if (i >= least) steps.push_back({StepKind::kFork, size + (most == kUnbounded ? 2 : 1)});
      AppendSteps(steps, atom);
    }
    if (most == kUnbounded) steps.push_back({StepKind::kJump, -size - 1});
    return steps;
  }

  Steps Atom(int depth) {
    if (Take("(?:") || Take("(")) {
      Expect(depth < kDeepestGroup);
      Steps steps = Alternatives(depth + 1);
      Expect(Take(")"));
      return steps;
    }
    if (Take("^") || Take("\\A")) return {{StepKind::kAtStart}};
    if (Take("$") || Take("\\z")) return {{StepKind::kAtEnd}};
    if (Take("\\b")) return {{StepKind::kAtBoundary}};
    if (Take("\\B")) return {{StepKind::kWithinRun}};
    Expect(!Sees("*+?{"));
    Characters set;
    if (Take(".")) {
      set.set().reset('\n');
    } else if (Take("[")) {
      set = Bracketed();
    } else if (!Shorthand(set)) {
      set.set(Literal());
    }
    return {{StepKind::kConsume, 1, set}};
  }

  Characters Bracketed() {
    const bool negated = Take("^");
    Characters set;
    do {
      Expect(!rest_.starts_with("[:"));
      if (Shorthand(set)) continue;
      const int first = Literal();
      const int last = !rest_.starts_with("-]") && Take("-") ? Literal() : first;
      Expect(first <= last);
      set |= CharactersWhere([&](int c) { return c >= first && c <= last; });
    } while (!failed_ && !Take("]"));
    return negated ? ~set : set;
  }

  // Adds \d, \s, \w or a complement of one, if that comes next.
  bool Shorthand(Characters& set) {
    if (rest_.size() < 2 || rest_[0] != '\\') return false;
    const char name = absl::ascii_tolower(rest_[1]);
    if (name != 'd' && name != 's' && name != 'w') return false;
    const Characters named = CharactersWhere([&](int c) {
      return name == 'd'   ? absl::ascii_isdigit(c)
             : name == 'w' ? IsWordCharacter(c)
                           : absl::ascii_isspace(c) && c != '\v';
    });
    set |= name == rest_[1] ? named : ~named;
    rest_.remove_prefix(2);
    return true;
  }

  int Literal() {
    if (Take("\\n")) return '\n';
    if (Take("\\r")) return '\r';
    if (Take("\\t")) return '\t';
    const bool escaped = Take("\\");
    Expect(!rest_.empty() && absl::ascii_isascii(rest_[0]) && !(escaped && absl::ascii_isalnum(rest_[0])));
    if (failed_) return 0;
    const int literal = static_cast<unsigned char>(rest_[0]);
    rest_.remove_prefix(1);
    return literal;
  }

  std::string_view rest_;
  bool failed_ = false;
};

bool StepPasses(StepKind kind, std::string_view text, size_t at) {
  const bool boundary =
      (at > 0 && IsWordCharacter(text[at - 1])) != (at < text.size() && IsWordCharacter(text[at]));
  if (kind == StepKind::kAtStart) return at == 0;
  if (kind == StepKind::kAtEnd) return at == text.size();
  if (kind == StepKind::kAtBoundary) return boundary;
  return kind != StepKind::kWithinRun || !boundary;
}

}  // namespace

std::optional<Regex> Regex::Compile(std::string_view pattern) {
  if (pattern.size() > kMostPatternBytes) return std::nullopt;
  std::optional<Steps> steps = RegexParser(pattern).Parse();
  if (!steps) return std::nullopt;
  return Regex(*std::move(steps));
}

bool Regex::Matches(std::string_view text) const {
  const int end = static_cast<int>(steps_.size());
  std::vector<int> pending = {0};
  std::vector<int> next;
  std::vector<bool> reached;
  for (size_t at = 0; at <= text.size(); ++at, std::swap(pending, next)) {
    reached.assign(end + 1, false);
    while (!pending.empty()) {
      const int i = pending.back();
      pending.pop_back();
      if (reached[i]) continue;
      reached[i] = true;
      if (i == end) continue;
      const Step& step = steps_[i];
      if (step.kind == Kind::kConsume) {
        if (at < text.size() && step.characters[text[at]]) next.push_back(i + 1);
      } else if (StepPasses(step.kind, text, at)) {
        pending.push_back(i + step.distance);
        if (step.kind == Kind::kFork) pending.push_back(i + 1);
      }
    }
  }
  return reached[end];
}

}  // namespace onnxfold::nn
