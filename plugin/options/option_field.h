// The fields of proto/options.proto, as a table that costs nothing at start-up.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "onnxfold/result.h"

namespace onnxfold {
namespace text {
class Options;
}

// Of a field, or one item of a list.
using OptionValue = std::variant<bool, int64_t, std::string>;

struct OptionField {
  enum class Kind { kSwitch, kNumber, kSize, kText, kPath };

  std::string_view name;
  std::string_view flags;        // "--opset,--target-opset"
  std::string_view placeholder;  // "NAME,..."
  std::string_view help;
  std::string_view heading;
  std::string_view key_end;        // In a list of keys and values, what stands between the two.
  std::string_view greatest_word;  // A word for `greatest`.
  Kind kind;
  bool repeated;
  bool in_targets;
  int64_t least;  // For the flag. Elsewhere the default is allowed too.
  int64_t greatest;
  void (*store)(text::Options&, const OptionValue&);

  // From the text of a flag. A switch takes "true" or "false".
  Result<OptionValue> Parse(std::string_view text) const;
};

std::span<const OptionField> OptionFields();
// Or null.
const OptionField* FindOptionField(std::string_view name);

// "4096", "64K", "1.5GB", "2MiB" or "unlimited". Every unit is a power of 1024.
Result<int64_t> ParseSize(std::string_view text);
Result<int64_t> ParseInteger(std::string_view text, int64_t least, int64_t greatest);

}  // namespace onnxfold
