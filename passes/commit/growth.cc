#include "passes/commit/growth.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

constexpr std::string_view kGrowthKey = "onnxfold.growth";
// About what a node takes in a file, with its names. An operand such as a shape takes no more.
constexpr int64_t kBytesOfNode = 64;
constexpr int64_t kShareOfWeights = 32;

int64_t GrowthOf(const Edit& edit) {
  int64_t bytes = -kBytesOfNode * std::max<int64_t>(std::ssize(edit.removed) - std::ssize(edit.added), 0);
  for (const Value* value : edit.new_constants) {
    bytes = SaturatingAdd(bytes, std::max<int64_t>(value->fact.constant.file_bytes() - kBytesOfNode, 0));
  }
  for (const Value* value : edit.freed_constants) {
    bytes -= std::max<int64_t>(value->fact.constant.file_bytes() - kBytesOfNode, 0);
  }
  return bytes;
}

}  // namespace

GrowthLedger::GrowthLedger(Model& model, const FoldOptions& options, int64_t constant_bytes)
    : model_(model), max_growth_(options.max_growth) {
  // Whoever raises the limit for one result wants large results.
  if (!options.keeps_size()) return;
  const auto entry = std::ranges::find(model.metadata, kGrowthKey, &MetadataEntry::key);
  if (entry != model.metadata.end() && absl::SimpleAtoi(std::string(entry->value), &spent_)) {
    spent_ = std::clamp<int64_t>(spent_, 0, constant_bytes);
  }
  budget_ = FoldOptions::kDefaultGrowth + (constant_bytes - spent_) / kShareOfWeights;
}

std::optional<std::string> GrowthLedger::Fault(const Edit& edit) {
  if (edit.new_constants.empty() || max_growth_ == FoldOptions::kUnlimited) return std::nullopt;
  const int64_t bytes = GrowthOf(edit);
  if (bytes <= 0) return std::nullopt;
  // A rule saves a node or two, which is not worth a second copy of a weight.
  const bool copies_weight = std::ranges::any_of(edit.removed, [&](const Node* node) {
    return std::ranges::any_of(node->inputs(), [&](const Value* input) {
      return input != nullptr && input->is_constant() && input->fact.constant.file_bytes() > kModestGrowth &&
             std::ranges::count(edit.freed_constants, input) == 0;
    });
  });
  if (!edit.is_fold && bytes > (copies_weight ? std::min(max_growth_, kModestGrowth) : max_growth_)) {
    return Cat("the model would grow by ", bytes, " bytes");
  }
  if (SaturatingAdd(spent_, bytes) <= budget_) return std::nullopt;
  ran_out_ = true;
  return "the model has grown as far as it may";
}

void GrowthLedger::Enter(const Edit& edit) { spent_ = SaturatingAdd(spent_, GrowthOf(edit)); }

void GrowthLedger::Close() {
  if (!ran_out_) return;
  auto entry = std::ranges::find(model_.metadata, kGrowthKey, &MetadataEntry::key);
  if (entry == model_.metadata.end()) entry = model_.metadata.insert(entry, {.key = kGrowthKey});
  entry->value = model_.arena.Save(Cat(spent_));
}

}  // namespace onnxfold
