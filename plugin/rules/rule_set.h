// The rules that a run is given, read and compiled.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/written_function.h"
#include "passes/patterns/form.h"

namespace onnxfold {

class RuleSet {
 public:
  static constexpr size_t kLargestText = size_t{16} << 20;

  // An error names its source. Text that the set already has adds nothing.
  absl::Status AddFile(const std::filesystem::path& path);
  absl::Status AddText(std::string_view text, std::string_view source);
  // Each is a serialised FunctionProto.
  absl::Status AddFunctions(std::span<const std::string> functions, std::string_view source);

  patterns::Forms forms() const { return forms_; }
  // Empty for a name that no rule has.
  std::string_view SourceOf(std::string_view rule) const;

 private:
  Model& owner();
  absl::Status Add(const absl::StatusOr<std::vector<WrittenFunction>>& functions, std::string_view source);

  std::unique_ptr<Model> owner_;  // Of all that the forms point to. A run without rules makes none.
  std::vector<patterns::Form> forms_;
  std::vector<std::string_view> texts_;
  absl::flat_hash_map<std::string_view, std::string_view> sources_;
};

}  // namespace onnxfold
