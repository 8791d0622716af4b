#include "passes/interface/condition_parser.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/ascii.h"
#include "ir/status_macros.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

constexpr int kDeepestParentheses = 32;

struct Operator {
  std::string_view spelling;
  Expr (*apply)(Expr, Expr);
};

// A spelling comes before those that are its prefix.
constexpr std::array<Operator, 2> kDisjunctions = {{{"||", Or}, {"or", Or}}};
constexpr std::array<Operator, 2> kConjunctions = {{{"&&", And}, {"and", And}}};
constexpr std::array<Operator, 6> kComparisons = {{{"==", Eq},
                                                   {"!=", [](Expr a, Expr b) { return Not(Eq(a, b)); }},
                                                   {"<=", Le},
                                                   {">=", [](Expr a, Expr b) { return Le(b, a); }},
                                                   {"<", Lt},
                                                   {">", [](Expr a, Expr b) { return Lt(b, a); }}}};
constexpr std::array<Operator, 2> kSums = {
    {{"+", [](Expr a, Expr b) { return a + b; }}, {"-", [](Expr a, Expr b) { return a - b; }}}};
constexpr std::array<Operator, 4> kProducts = {
    {{"*", [](Expr a, Expr b) { return a * b; }}, {"//", FloorDiv}, {"/", FloorDiv}, {"%", FloorMod}}};

bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '.' || !absl::ascii_isascii(c);
}

// Recursive descent, from the loosest operators to the tightest.
class ConditionParser {
 public:
  ConditionParser(std::string_view text, const InputDims& dims) : rest_(text), dims_(dims) {}

  absl::StatusOr<Expr> Whole() {
    ASSIGN_OR_RETURN(const Parsed whole, Disjunction());
    SkipSpace();
    if (!rest_.empty()) return Expected("an operator");
    if (!whole.is_truth) return absl::InvalidArgumentError("it compares nothing; use ==, !=, <, <=, > or >=");
    if (!whole.value.known()) return absl::InvalidArgumentError("it overflows or divides by zero");
    return whole.value;
  }

 private:
  struct Parsed {
    Expr value;
    bool is_truth = false;
  };
  using Result = absl::StatusOr<Parsed>;

  void SkipSpace() {
    while (!rest_.empty() && absl::ascii_isspace(rest_[0])) rest_.remove_prefix(1);
  }

  bool Take(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    const std::string_view after = rest_.substr(token.size());
    if (IsWordCharacter(token[0]) && !after.empty() && IsWordCharacter(after[0])) return false;
    rest_ = after;
    return true;
  }

  const Operator* TakeOneOf(std::span<const Operator> operators) {
    const auto found = std::ranges::find_if(operators, [&](const Operator& op) { return Take(op.spelling); });
    return found == operators.end() ? nullptr : &*found;
  }

  absl::Status Expected(std::string_view what) const {
    return absl::InvalidArgumentError(
        Cat("expected ", what, rest_.empty() ? " at the end" : Cat(" at '", rest_, "'")));
  }

  static absl::Status CheckKind(const Parsed& operand, bool is_truth, std::string_view user) {
    if (operand.is_truth == is_truth) return absl::OkStatus();
    return absl::InvalidArgumentError(Cat("'", user, "' takes ", is_truth ? "comparisons" : "numbers"));
  }

  Result LeftToRight(std::span<const Operator> operators, bool is_truth,
                     Result (ConditionParser::*operand)()) {
    ASSIGN_OR_RETURN(Parsed left, (this->*operand)());
    while (const Operator* op = TakeOneOf(operators)) {
      ASSIGN_OR_RETURN(const Parsed right, (this->*operand)());
      RETURN_IF_ERROR(CheckKind(left, is_truth, op->spelling));
      RETURN_IF_ERROR(CheckKind(right, is_truth, op->spelling));
      left.value = op->apply(left.value, right.value);
    }
    return left;
  }

  Result Disjunction() { return LeftToRight(kDisjunctions, true, &ConditionParser::Conjunction); }
  Result Conjunction() { return LeftToRight(kConjunctions, true, &ConditionParser::Negation); }
  Result Sum() { return LeftToRight(kSums, false, &ConditionParser::Term); }
  Result Term() { return LeftToRight(kProducts, false, &ConditionParser::Signed); }

  Result Negation() {
    int count = 0;
    while (Take("!") || Take("not")) ++count;
    ASSIGN_OR_RETURN(const Parsed operand, Comparison());
    if (count > 0) RETURN_IF_ERROR(CheckKind(operand, true, "!"));
    return count % 2 == 0 ? operand : Parsed{Not(operand.value), true};
  }

  // a <= b < c says both.
  Result Comparison() {
    ASSIGN_OR_RETURN(Parsed left, Sum());
    std::optional<Expr> all;
    while (const Operator* op = TakeOneOf(kComparisons)) {
      ASSIGN_OR_RETURN(const Parsed right, Sum());
      RETURN_IF_ERROR(CheckKind(left, false, op->spelling));
      RETURN_IF_ERROR(CheckKind(right, false, op->spelling));
      all = And(all.value_or(1), op->apply(left.value, right.value));
      left = right;
    }
    return all ? Parsed{*all, true} : left;
  }

  Result Signed() {
    const bool negative = Take("-");
    ASSIGN_OR_RETURN(const Parsed operand, Primary());
    if (negative) RETURN_IF_ERROR(CheckKind(operand, false, "-"));
    return negative ? Parsed{-operand.value} : operand;
  }

  Result Enclosed(std::string_view closer) {
    if (++depth_ > kDeepestParentheses) return absl::InvalidArgumentError("it is nested too deeply");
    ASSIGN_OR_RETURN(const Parsed inner, Disjunction());
    --depth_;
    if (!Take(closer)) return Expected(Cat("'", closer, "'"));
    return inner;
  }

  Result Primary() {
    if (Take("(")) return Enclosed(")");
    if (!rest_.empty() && std::string_view("'\"`").find(rest_[0]) != std::string_view::npos) {
      const size_t end = rest_.find(rest_[0], 1);
      if (end == std::string_view::npos) return Expected("a closing quote");
      return Dim(std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1));
    }
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, IsWordCharacter));
    if (word.empty()) return Expected("a number or a dim");
    rest_.remove_prefix(word.size());
    if ((word == "min" || word == "max") && Take("(")) {
      ASSIGN_OR_RETURN(const Parsed a, Enclosed(","));
      ASSIGN_OR_RETURN(const Parsed b, Enclosed(")"));
      RETURN_IF_ERROR(CheckKind(a.is_truth ? a : b, false, word));
      return Parsed{word == "min" ? Min(a.value, b.value) : Max(a.value, b.value)};
    }
    int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (end != word.data() + word.size()) return Dim(word);
    return Parsed{error == std::errc() ? Expr(number) : Expr::Unknown()};
  }

  Result Dim(std::string_view name) const {
    ASSIGN_OR_RETURN(const Exprs symbols, dims_.Find(name));
    if (symbols.size() == 1) return Parsed{Resolve(symbols[0])};
    return absl::InvalidArgumentError(
        Cat("with --distinct-dims, '", name, "' stands for several dims; name one of ", symbols));
  }

  std::string_view rest_;
  const InputDims& dims_;
  int depth_ = 0;
};

}  // namespace

absl::StatusOr<Expr> ParseCondition(std::string_view text, const InputDims& dims) {
  return ConditionParser(text, dims).Whole();
}

}  // namespace onnxfold
