#include "plugin/options/option_field.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "ir/text.h"
#include "onnxfold/onnxfold.h"

namespace onnxfold {

Result<int64_t> ParseSize(std::string_view text) {
  if (text == "unlimited") return Options::kUnlimited;
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = absl::from_chars(text.data(), end, number);
  const std::string unit = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(std::string(stop, end)));
  if (error == std::errc() && number >= 0) {
    for (const std::string prefix : {"", "K", "M", "G", "T"}) {
      if (number >= 0x1p63) break;
      if (unit == prefix || unit == prefix + "B" || (!prefix.empty() && unit == prefix + "IB")) {
        return static_cast<int64_t>(number);
      }
      number *= 1024;
    }
  }
  return Error{Error::Kind::kBadInput,
               Cat("'", text, "' is not a size such as 4096, 64KiB, 1.5GiB or unlimited")};
}

Result<int64_t> ParseInteger(std::string_view text, int64_t least, int64_t greatest) {
  int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error == std::errc() && stop == end && least <= number && number <= greatest) return number;
  return Error{Error::Kind::kBadInput, Cat("'", text, "' is not a number from ", least, " up")};
}

Result<OptionValue> OptionField::Parse(std::string_view text) const {
  if (kind == Kind::kSwitch) return OptionValue(text == "true");
  if (kind == Kind::kText || kind == Kind::kPath) return OptionValue(std::string(text));
  if (!greatest_word.empty() && text == greatest_word) return OptionValue(greatest);
  const Result<int64_t> number = kind == Kind::kSize ? ParseSize(text) : ParseInteger(text, least, greatest);
  if (number.ok()) return OptionValue(*number);
  if (greatest_word.empty()) return number.error();
  return Error{Error::Kind::kBadInput, Cat(number.error().message, ", or ", greatest_word)};
}

const OptionField* FindOptionField(std::string_view name) {
  const std::span<const OptionField> fields = OptionFields();
  const auto found = std::ranges::find(fields, name, &OptionField::name);
  return found == fields.end() ? nullptr : &*found;
}

}  // namespace onnxfold
