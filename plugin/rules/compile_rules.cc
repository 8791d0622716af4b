// compile_rules [--check], in the project's root: writes the table of each built-in rule file beside it, and
// the files' rows in the manual. With --check it writes nothing, and fails if something is out of date.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <set>

#include "plugin/rules/manual_text.h"
#include "plugin/rules/rule_set.h"
#include "plugin/rules/table_text.h"
#include "proto/errors.h"

namespace onnxfold {
namespace {

using std::filesystem::path;

std::string ContentsOf(const path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

// The rows are those of the first table after the mark.
absl::Status ReplaceRows(std::string& manual, std::string_view mark, std::string_view rows) {
  const size_t rule = manual.find("\n|---", manual.find(mark));
  if (rule == std::string::npos) return BadModel("the manual has no table after ", mark);
  const size_t first = manual.find('\n', rule + 1) + 1;
  manual.replace(first, manual.find("\n\n", rule) + 1 - first, rows);
  return absl::OkStatus();
}

absl::Status Update(bool only_check) {
  const path manual = "docs/rules.md";
  std::set<path> sources;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("passes/rules/files", error)) {
    if (entry.path().extension() == ".rules") sources.insert(entry.path());
  }
  if (error) return BadModel("passes/rules/files: ", error.message());

  std::map<path, std::string> texts = {{manual, ContentsOf(manual)}};
  std::string rules;
  std::string lowerings;
  for (const path& source : sources) {
    RuleSet set;
    RETURN_IF_ERROR(set.AddFile(source));
    texts[path(source).replace_extension(".inc")] = TableText(set.forms(), source.stem().string());
    rules += ManualRows(set.forms(), false);
    lowerings += ManualRows(set.forms(), true);
  }
  RETURN_IF_ERROR(ReplaceRows(texts[manual], "<!-- compile_rules: match -->", rules));
  RETURN_IF_ERROR(ReplaceRows(texts[manual], "<!-- compile_rules: lower -->", lowerings));
  for (const auto& [file, text] : texts) {
    if (ContentsOf(file) == text) continue;
    if (only_check) return BadModel(file.string(), " is out of date: run compile_rules");
    if (!(std::ofstream(file, std::ios::binary) << text << std::flush)) {
      return BadModel("cannot write ", file.string());
    }
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace onnxfold

int main(int argc, char** argv) {
  const absl::Status status = onnxfold::Update(argc > 1 && std::string_view(argv[1]) == "--check");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
