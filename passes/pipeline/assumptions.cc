#include "passes/pipeline/assumptions.h"

#include <algorithm>

#include "ir/text.h"

namespace onnxfold {

void RecordAssumption(Model& model, RunLog& log, const std::string& assumption) {
  constexpr std::string_view kKey = "onnxfold.assumptions";
  constexpr std::string_view kSeparator = "; ";
  if (std::ranges::count(log.assumptions, assumption) > 0) return;
  log.assumptions.push_back(assumption);
  auto entry = std::ranges::find(model.metadata, kKey, &MetadataEntry::key);
  if (entry == model.metadata.end()) entry = model.metadata.insert(entry, {.key = kKey});
  if (Cat(kSeparator, entry->value, kSeparator).find(Cat(kSeparator, assumption, kSeparator)) !=
      std::string::npos)
    return;
  entry->value = model.arena.Save(Cat(entry->value, entry->value.empty() ? "" : kSeparator, assumption));
}

}  // namespace onnxfold
