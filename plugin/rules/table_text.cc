#include "plugin/rules/table_text.h"

#include <array>
#include <cmath>
#include <map>

#include "absl/strings/str_format.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

using patterns::Form;
using patterns::Term;

// In the order of their enums.
constexpr std::string_view kKindNames[] = {"kInput",      "kConstant", "kCastLike", "kOp",    "kOutput",
                                           "kEither",     "kShape",    "kType",     "kRange", "kSameShape",
                                           "kIsConstant", "kRequire",  "kShared"};
constexpr std::string_view kAttributeTypeNames[] = {"kUndefined", "kFloat",  "kInt",  "kString", "kTensor",
                                                    "kGraph",     "kFloats", "kInts", "kStrings"};
constexpr std::string_view kNumericsNames[] = {"kExact", "kSpecialValues", "kRounds"};

class TableWriter {
 public:
  std::string Write(patterns::Forms forms, std::string_view stem) {
    const std::string all = List("Form", forms);
    return Cat("// Made from ", stem, ".rules by compile_rules.\nnamespace ", stem, "_rules {\n", text_,
               "constexpr Forms kForms = ", all, ";\n}\n");
  }

 private:
  static std::string Spell(int number) { return Cat(number); }
  static std::string Spell(int64_t number) { return number == kInt64Min ? "INT64_MIN" : Cat(number); }
  static std::string Spell(float number) {
    if (std::isnan(number)) return "std::numeric_limits<float>::quiet_NaN()";
    if (std::isinf(number)) return number < 0 ? "-kInfinity" : "kInfinity";
    return absl::StrFormat("%aF", number);
  }
  static std::string Spell(std::string_view text) {
    std::string quoted;
    for (const unsigned char byte : text) {
      const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
      quoted += is_plain ? std::string(1, static_cast<char>(byte)) : absl::StrFormat("\\%03o", byte);
    }
    return Cat("\"", quoted, "\"sv");
  }

  std::string Spell(const Attribute& a) {
    std::string text =
        Cat("{.name = ", Spell(a.name), ", .type = ", kAttributeTypeNames[static_cast<int>(a.type)]);
    if (a.f != 0 || std::signbit(a.f)) text += Cat(", .f = ", Spell(a.f));
    if (a.i != 0) text += Cat(", .i = ", Spell(a.i));
    if (!a.s.empty()) text += Cat(", .s = ", Spell(a.s));
    if (!a.floats.empty()) text += Cat(", .floats = ", List("float", a.floats));
    if (!a.ints.empty()) text += Cat(", .ints = ", List("int64_t", a.ints));
    if (!a.strings.empty()) text += Cat(", .strings = ", List("std::string_view", a.strings));
    if (!a.reference.empty()) text += Cat(", .reference = ", Spell(a.reference));
    return text + "}";
  }

  std::string Spell(const Term& term) {
    std::string text = Cat("\n  {", kKindNames[static_cast<int>(term.kind)], ", ", Spell(term.name));
    text += Cat(", ", List("int", term.operands));
    text += Cat(", ", List("Attribute", term.attributes));
    if (term.number != 0)
      text += Cat(", ", Spell(term.op), ", ", Spell(term.domain), ", ", term.version, ", ", term.number);
    return text + "}";
  }

  std::string Spell(const Form& form) {
    std::string text = Cat("\n  {", Spell(form.rule), ", ", Spell(form.overload), ", ", Spell(form.why),
                           ", Numerics::", kNumericsNames[static_cast<int>(form.numerics)],
                           form.lowers ? ", true, " : ", false, ");
    text += Cat(List("Term", form.terms), ", ", form.root);
    for (const std::span<const int> list : {form.conditions, form.results, form.replacements}) {
      text += Cat(", ", List("int", list));
    }
    return text + "}";
  }

  // Defines the array, unless an equal one is there, and gives its name.
  template <typename T>
  std::string List(std::string_view type, std::span<const T> items) {
    if (items.empty()) return "{}";
    std::string body;
    for (const T& item : items) {
      const std::string text = Spell(item);
      body += Cat(body.empty() ? "" : text.starts_with('\n') ? "," : ", ", text);
    }
    const auto [entry, is_new] = names_.try_emplace(Cat(type, body), Cat("k", names_.size()));
    if (is_new) text_ += Cat("constexpr ", type, " ", entry->second, "[] = {", body, "};\n");
    return entry->second;
  }

  std::string text_;
  std::map<std::string, std::string> names_;
};

}  // namespace

std::string TableText(patterns::Forms forms, std::string_view stem) {
  return TableWriter().Write(forms, stem);
}

}  // namespace onnxfold
