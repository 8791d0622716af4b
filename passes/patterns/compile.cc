#include "passes/patterns/compile.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "ir/status_macros.h"
#include "passes/patterns/form_builder.h"

namespace onnxfold::patterns {
namespace {

struct Sides {
  const WrittenFunction* pattern = nullptr;
  const WrittenFunction* replacement = nullptr;
  size_t rule = 0;  // Rules are numbered as they first appear.
};

std::optional<Numerics> NumericsOf(std::string_view domain) {
  if (domain == "replace") return Numerics::kRounds;
  if (domain == "replace.equal") return Numerics::kSpecialValues;
  return domain == "replace.exact" ? std::optional(Numerics::kExact) : std::nullopt;
}

// It has to pass through --skip, which splits at commas.
bool IsRuleName(std::string_view name) {
  return !name.empty() &&
         std::ranges::none_of(name, [](unsigned char c) { return c <= ' ' || c == ',' || c == 0x7F; });
}

absl::StatusOr<std::vector<Sides>> PairSides(std::span<const WrittenFunction> functions) {
  std::vector<Sides> pairs;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, size_t> places;
  absl::flat_hash_map<std::string_view, size_t> rules;
  for (const WrittenFunction& written : functions) {
    const Function& function = *written.function;
    const bool is_pattern = function.domain == "match" || function.domain == "lower";
    if (!is_pattern && !NumericsOf(function.domain)) {
      return FaultIn(written, nullptr,
                     Cat("its domain is '", function.domain,
                         "', not match, lower, replace, replace.equal or replace.exact"));
    }
    if (!IsRuleName(function.name)) return FaultIn(written, nullptr, "a name cannot hold a space or a comma");
    const auto [place, is_new] = places.try_emplace({function.name, function.overload}, pairs.size());
    if (is_new) pairs.push_back({.rule = rules.try_emplace(function.name, rules.size()).first->second});
    Sides& pair = pairs[place->second];
    if (std::exchange(is_pattern ? pair.pattern : pair.replacement, &written) != nullptr) {
      return FaultIn(written, nullptr,
                     Cat("its ", is_pattern ? "pattern" : "replacement",
                         " is defined twice; give each form of a rule its own overload"));
    }
  }
  std::ranges::stable_sort(pairs, {}, &Sides::rule);
  return pairs;
}

}  // namespace

absl::StatusOr<std::vector<Form>> CompileRules(std::span<const WrittenFunction> functions, Arena& arena) {
  ASSIGN_OR_RETURN(const std::vector<Sides> pairs, PairSides(functions));
  if (pairs.empty()) return absl::InvalidArgumentError("it holds no rule");
  std::vector<Form> forms;
  for (const auto& [pattern, replacement, rule] : pairs) {
    if (pattern == nullptr)
      return FaultIn(*replacement, nullptr, "no function of that name has the domain match");
    if (replacement == nullptr)
      return FaultIn(*pattern, nullptr, "no function of that name has the domain replace");
    Form form = {.rule = pattern->function->name,
                 .overload = pattern->function->overload,
                 .why = pattern->doc,
                 .numerics = NumericsOf(replacement->function->domain).value_or(Numerics::kRounds),
                 .lowers = pattern->function->domain == "lower"};
    if (!forms.empty() && forms.back().rule == form.rule && forms.back().lowers != form.lowers) {
      return FaultIn(*pattern, nullptr, "its forms mix the domains match and lower");
    }
    RETURN_IF_ERROR(FormBuilder(*pattern, *replacement, arena).Build(form));
    forms.push_back(form);
  }
  return forms;
}

}  // namespace onnxfold::patterns
