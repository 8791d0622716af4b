#include "plugin/rules/rule_set.h"

#include <algorithm>

#include "passes/patterns/compile.h"
#include "platform/mapped_file.h"
#include "proto/errors.h"
#include "proto/function_io.h"

namespace onnxfold {

Model& RuleSet::owner() {
  if (owner_ == nullptr) {
    owner_ = std::make_unique<Model>();
    owner_->ir_version = kNewestIrVersion;
  }
  return *owner_;
}

absl::Status RuleSet::AddFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const MappedFile> file, MappedFile::Open(path));
  return AddText(file->bytes(), path.string());
}

absl::Status RuleSet::AddText(std::string_view text, std::string_view source) {
  if (text.size() > kLargestText) return BadModel(source, ": a rule file may have at most 16 MiB");
  if (std::ranges::count(texts_, text) > 0) return absl::OkStatus();
  texts_.push_back(owner().arena.Save(text));
  return Add(LoadFunctionsFromText(text, owner()), source);
}

absl::Status RuleSet::AddFunctions(std::span<const std::string> functions, std::string_view source) {
  std::vector<WrittenFunction> loaded;
  for (const std::string& bytes : functions) {
    const absl::StatusOr<WrittenFunction> function = LoadFunctionFromBytes(bytes, owner());
    if (!function.ok()) return Within(source, function.status());
    loaded.push_back(*function);
  }
  return loaded.empty() ? absl::OkStatus() : Add(loaded, source);
}

absl::Status RuleSet::Add(const absl::StatusOr<std::vector<WrittenFunction>>& functions,
                          std::string_view source) {
  if (!functions.ok()) return Within(source, functions.status());
  const absl::StatusOr<std::vector<patterns::Form>> forms = patterns::CompileRules(*functions, owner().arena);
  if (!forms.ok()) return Within(source, forms.status());
  for (const WrittenFunction& written : *functions) {
    const std::string_view earlier = SourceOf(written.function->name);
    if (earlier.empty()) continue;
    return BadModel(source, ": ", written.line > 0 ? Cat("line ", written.line, ": ") : "", "rule '",
                    written.function->name, "': ", earlier, " has a rule of that name too");
  }
  source = owner().arena.Save(source);
  for (const patterns::Form& form : *forms) sources_[form.rule] = source;
  forms_.insert(forms_.end(), forms->begin(), forms->end());
  return absl::OkStatus();
}

std::string_view RuleSet::SourceOf(std::string_view rule) const {
  const auto found = sources_.find(rule);
  return found != sources_.end() ? found->second : std::string_view();
}

}  // namespace onnxfold
