#include "passes/interface/literal.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "ir/status_macros.h"
#include "ir/text.h"
#include "kernels/formats/convert.h"
#include "passes/interface/name_list.h"

namespace onnxfold {
namespace {

// Finds the words of nested lists, and their shape.
class ListReader {
 public:
  explicit ListReader(std::string_view text) : rest_(text) {}

  absl::Status Read() {
    RETURN_IF_ERROR(Item(0));
    return Trimmed(rest_).empty() ? absl::OkStatus() : Malformed();
  }

  Ints dims;
  std::vector<std::string_view> words;

 private:
  static absl::Status Malformed() {
    return absl::InvalidArgumentError(
        "expected a number, true, false, a list whose rows are equally long, or FILE.npy");
  }

  bool Take(char mark) {
    rest_ = Trimmed(rest_);
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  absl::Status Item(size_t depth) {
    if (!Take('[')) return depth == dims.size() ? Word() : Malformed();
    if (depth == dims.size() && words.empty() && std::ssize(dims) < kMaxRank) dims.push_back(-1);
    if (depth >= dims.size()) return Malformed();
    int64_t length = 0;
    for (bool more = true; !Take(']'); more = Take(',')) {
      RETURN_IF_ERROR(more ? Item(depth + 1) : Malformed());
      ++length;
    }
    if (dims[depth] < 0) dims[depth] = length;
    return dims[depth] == length ? absl::OkStatus() : Malformed();
  }

  absl::Status Word() {
    const bool is_quoted = rest_.starts_with('"') || rest_.starts_with('\'');
    const size_t end =
        is_quoted ? rest_.find(rest_[0], 1) : std::min(rest_.find_first_of(",[]"), rest_.size());
    if (end == 0 || end == std::string_view::npos) return Malformed();
    words.push_back(is_quoted ? rest_.substr(1, end - 1) : Trimmed(rest_.substr(0, end)));
    rest_.remove_prefix(is_quoted ? end + 1 : end);
    return absl::OkStatus();
  }

  std::string_view rest_;
};

template <typename T>
std::optional<T> NumberOfWord(std::string_view word) {
  const std::string text = absl::AsciiStrToLower(std::string(word));
  if (text == "true" || text == "false") return static_cast<T>(text == "true");
  if constexpr (std::is_integral_v<T>) {
    if (T whole = 0; absl::SimpleAtoi(text, &whole)) return whole;
  }
  double real = 0;
  if (!absl::SimpleAtod(text, &real) || (std::isinf(real) && text.find("inf") == std::string::npos))
    return std::nullopt;
  constexpr double kLargestExact = 0x1p53;
  const bool is_whole =
      real == std::floor(real) && std::abs(real) < kLargestExact && (std::is_signed_v<T> || real >= 0);
  return !std::is_integral_v<T> || is_whole ? std::optional(static_cast<T>(real)) : std::nullopt;
}

template <typename T>
absl::StatusOr<Tensor> TensorOfWords(const ListReader& list, DType wanted) {
  std::vector<T> numbers;
  for (const std::string_view word : list.words) {
    const std::optional<T> number = NumberOfWord<T>(word);
    if (!number)
      return absl::InvalidArgumentError(
          Cat("'", word, "' is neither a value of the type ", wanted, " nor FILE.npy"));
    numbers.push_back(*number);
  }
  return Tensor::Copy(kDTypeOf<T>, list.dims, numbers.data());
}

}  // namespace

absl::StatusOr<Tensor> ParseLiteral(std::string_view text, DType wanted, Arena& arena) {
  const bool has_brackets = Trimmed(text).starts_with('[');
  if (wanted == DType::kString && !has_brackets) {
    const std::string_view saved = arena.Save(text);
    return Tensor::Copy(wanted, {}, &saved);
  }
  const std::string whole =
      has_brackets || text.find(',') == std::string_view::npos ? Cat(text) : Cat("[", text, "]");
  ListReader list(whole);
  RETURN_IF_ERROR(list.Read());
  if (wanted == DType::kString) {
    for (std::string_view& word : list.words) word = arena.Save(word);
    return Tensor::Copy(wanted, list.dims, list.words.data());
  }
  if (wanted == DType::kUint64) return TensorOfWords<uint64_t>(list, wanted);
  return IsIntegerOrBool(wanted) ? TensorOfWords<int64_t>(list, wanted) : TensorOfWords<double>(list, wanted);
}

}  // namespace onnxfold
