// StringConcat, StringSplit, StringNormalizer and RegexFullMatch.
#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"
#include "re2/re2.h"

namespace onnxfold::nn {
namespace {

using Strings = std::span<const std::string_view>;

int64_t TextBytes(Strings strings) {
  int64_t bytes = 0;
  for (const std::string_view text : strings) bytes = SaturatingAdd(bytes, std::ssize(text) + 1);
  return bytes;
}

bool AllAscii(Strings strings) {
  return std::ranges::all_of(
      strings, [](std::string_view text) { return std::ranges::all_of(text, absl::ascii_isascii); });
}

// Whether input 0 may be read and worked through, at `work` for each of its bytes.
bool EvaluateText(OpContext& c, int64_t work) {
  return c.Evaluate(c.Count(0)) && c.Evaluate(Rounds({TextBytes(c.Read<std::string_view>(0)), work}));
}

Outcome StringConcat(OpContext& c) {
  ASSIGN_OR_RETURN(const Exprs dims, c.BroadcastShapes(c.in(0).dims, c.in(1).dims));
  c.SetShape(0, DType::kString, dims);
  if (!c.Evaluate(Rounds({c.OutCount(0), 8, std::ssize(dims)}))) return Done();
  const Strings left = c.Read<std::string_view>(0), right = c.Read<std::string_view>(1);
  const Ints shape = c.OutShape(0), left_shape = c.Shape(0), right_shape = c.Shape(1);
  const auto repeated_bytes = [&](Strings strings) {
    return strings.empty() ? 0 : SaturatingMul(TextBytes(strings), c.OutCount(0) / std::ssize(strings));
  };
  // The text is kept for as long as the model, so the run's work has to bound it too.
  const int64_t bytes = SaturatingAdd(repeated_bytes(left), repeated_bytes(right));
  if (!c.Fits(bytes) || !c.Evaluate(Rounds({bytes, 32}))) return Done();
  Ints position(shape.size(), 0);
  for (std::string_view& joined : c.Write<std::string_view>(0)) {
    joined = c.Save(
        Cat(left[BroadcastOffset(position, left_shape)], right[BroadcastOffset(position, right_shape)]));
    NextPosition(position, shape);
  }
  return Done();
}

std::vector<std::string_view> SplitText(std::string_view text, std::string_view delimiter,
                                        int64_t most_splits) {
  const bool on_spaces = delimiter.empty();
  const auto skip_spaces = [&] {
    if (on_spaces) text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  };
  std::vector<std::string_view> pieces;
  for (skip_spaces(); !on_spaces || !text.empty(); skip_spaces()) {
    const size_t end =
        std::ssize(pieces) == most_splits ? std::string_view::npos : text.find(on_spaces ? " " : delimiter);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) break;
    text.remove_prefix(end + delimiter.size());
  }
  return pieces;
}

Outcome StringSplit(OpContext& c) {
  Exprs dims = c.in(0).dims;
  c.SetShape(1, DType::kInt64, dims);
  dims.emplace_back();
  c.SetShape(0, DType::kString, dims);
  const std::string_view delimiter = c.String("delimiter");
  const int64_t most_splits = c.Int("maxsplit", kInt64Max);
  if (!EvaluateText(c, std::ssize(delimiter) + 8)) return Done();
  const Strings x = c.Read<std::string_view>(0);
  if (most_splits < 0) return Declined("maxsplit is negative");
  if (!c.Fits(SaturatingMul(TextBytes(x), sizeof(std::string_view)))) return Done();
  std::vector<std::vector<std::string_view>> rows;
  int64_t width = 0;
  for (const std::string_view text : x) {
    const auto& row = rows.emplace_back(SplitText(text, delimiter, most_splits));
    width = std::max<int64_t>(width, std::ssize(row));
    const auto is_unusual = [](unsigned char letter) { return letter < ' ' || !absl::ascii_isascii(letter); };
    if (delimiter.empty()
            ? std::ranges::any_of(text, is_unusual) || (!row.empty() && row.back().ends_with(' '))
            : text.empty()) {
      return Declined("runtimes disagree on empty strings, on trailing spaces and on other whitespace");
    }
  }
  dims.back() = width;
  c.SetShape(0, DType::kString, dims);
  if (!c.Fits(SaturatingMul(c.OutCount(0), sizeof(std::string_view)))) return Done();
  const auto pieces = c.WriteZeros<std::string_view>(0);
  const auto counts = c.Write<int64_t>(1);
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    std::ranges::copy(rows[i], pieces.begin() + i * width);
    counts[i] = std::ssize(rows[i]);
  }
  return Done();
}

Outcome StringNormalizer(OpContext& c) {
  enum class Case : uint8_t { kKeep, kLower, kUpper };
  RETURN_IF_ERROR(c.RequireRank(0, 1, 2));
  Exprs dims = c.in(0).dims;
  dims.back() = Expr::Unknown();
  c.SetShape(0, DType::kString, dims);
  ASSIGN_OR_RETURN(const Case change, Choose<Case>(c, "case_change_action", {"NONE", "LOWER", "UPPER"}));
  if (!EvaluateText(c, 32)) return Done();
  const Strings x = c.Read<std::string_view>(0), stopwords = c.StringList("stopwords");
  if (x.empty() || (dims.size() == 2 && dims[0] != 1))
    return c.Invalid("the input must be one row of strings");
  const bool ignore_case = c.Int("is_case_sensitive", 0) == 0 && !stopwords.empty();
  const std::string_view locale = c.String("locale");
  if ((ignore_case || change != Case::kKeep) &&
      (!AllAscii(x) || !AllAscii(stopwords) || !(locale.empty() || locale.starts_with("en")))) {
    return Declined("case depends on the locale, outside English in ASCII");
  }
  const auto recased = [](std::string_view text, Case to) {
    std::string result(text);
    if (to == Case::kLower) absl::AsciiStrToLower(&result);
    if (to == Case::kUpper) absl::AsciiStrToUpper(&result);
    return result;
  };
  const Case compared = ignore_case ? Case::kLower : Case::kKeep;
  absl::flat_hash_set<std::string> dropped;
  for (const std::string_view word : stopwords) dropped.insert(recased(word, compared));
  std::vector<std::string_view> kept;
  for (const std::string_view text : x) {
    if (!dropped.contains(recased(text, compared))) kept.push_back(c.Save(recased(text, change)));
  }
  if (kept.empty()) kept.emplace_back("");
  dims.back() = std::ssize(kept);
  c.SetShape(0, DType::kString, dims);
  std::ranges::copy(kept, c.Write<std::string_view>(0).begin());
  return Done();
}

Outcome RegexFullMatch(OpContext& c) {
  c.SetShape(0, DType::kBool, c.in(0).dims);
  if (!c.InputsAreConstant()) return Done();
  RE2::Options options(RE2::Quiet);
  // Compiling is not counted as work, so it is kept short.
  options.set_max_mem(1 << 20);
  const RE2 regex(std::string(c.String("pattern")), options);
  if (!regex.ok()) return Declined("RE2 does not take its pattern, or the pattern is too large");
  if (!EvaluateText(c, 4 * int64_t{regex.ProgramSize()})) return Done();
  const Strings x = c.Read<std::string_view>(0);
  // The runtime's RE2 may have the tables of another version of Unicode.
  if (!AllAscii(x) && RE2::PartialMatch(regex.pattern(), R"(\\[pP]|\(\?[msU]*i)")) {
    return Declined("Unicode's classes and cases are matched only in ASCII text");
  }
  std::ranges::transform(x, c.Write<bool>(0).begin(), [&](std::string_view text) {
    return RE2::FullMatch(re2::StringPiece(text.data(), text.size()), regex);
  });
  return Done();
}

}  // namespace

void RegisterStrings(Registry& registry) {
  registry.Add("RegexFullMatch", RegexFullMatch, {1, kAnyElement, "", 20});
  registry.Add("StringConcat", StringConcat, {2, kAnyElement | kKeepsType, "", 20});
  registry.Add("StringNormalizer", StringNormalizer, {1, kAnyElement | kKeepsType, "", 10});
  registry.Add("StringSplit", StringSplit, {1, kAnyElement, "", 20});
}

}  // namespace onnxfold::nn
