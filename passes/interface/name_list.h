// Names as people type them: in full, with wildcards, or with a slip.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace onnxfold {

class NameList {
 public:
  // `noun` is what the names are of, as in "input".
  explicit NameList(std::string_view noun, std::string_view plural = {}) : noun_(noun), plural_(plural) {}

  // Its position is the number of names before it. The text must outlive the list.
  void Add(std::string_view name);
  bool Has(std::string_view name) const { return !name.empty() && positions_.contains(name); }
  // The position of that very name, or else of each that fits it, where * is any text and ? one character.
  std::vector<size_t> Match(std::string_view typed) const;
  // The same, or a NotFound error that names the nearest names and the valid ones.
  absl::StatusOr<std::vector<size_t>> Find(std::string_view typed) const;
  // "did you mean 'a'? The inputs are a, b"
  std::string Choices(std::string_view typed) const;

 private:
  std::string_view noun_;
  std::string_view plural_;  // If it takes more than an s.
  std::vector<std::string_view> names_;
  absl::flat_hash_map<std::string_view, size_t> positions_;
};

// As in "a, b, c", cut short if there are many.
std::string ListOfNames(const std::vector<std::string>& names);
std::string_view Trimmed(std::string_view text);
std::vector<std::string_view> SplitAt(std::string_view text, char separator);
// Puts "FLAG 'TEXT': " before an error's message.
absl::Status AboutFlag(std::string_view flag, std::string_view text, const absl::Status& status);

}  // namespace onnxfold
