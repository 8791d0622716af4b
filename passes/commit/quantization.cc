#include "passes/commit/quantization.h"

#include <algorithm>

#include "ir/text.h"

namespace onnxfold {
namespace {

bool IsMadeBy(const Value* value, Trait trait) {
  return value != nullptr && value->producer != nullptr && value->producer->Has(trait);
}

bool Feeds(const Value& value, Trait trait) {
  return std::ranges::any_of(value.uses,
                             [&](const Use& use) { return use.index == 0 && use.node->Has(trait); });
}

bool OnlyMoves(const Node& node) { return node.Has(kMovesData | kView); }

bool Reads(std::span<Value* const> inputs, const Value* value) {
  return std::ranges::count(inputs, value) > 0;
}

// A vendor's own op knows what to make of quantised operands.
bool MayReadAnew(const Node& reader, const Value* dequantized, const Edit& edit) {
  if (!reader.op->domain.empty() || dequantized->producer->draft) return true;
  const bool is_respelled = edit.added.size() == 1 && edit.removed.size() == 1 && edit.changed.empty();
  if (is_respelled && Reads(edit.removed[0]->inputs(), dequantized)) return true;
  return OnlyMoves(reader) && reader.outputs().size() == 1 &&
         std::ranges::all_of(edit.removed, [&](const Node* old) {
           return OnlyMoves(*old) || !Reads(old->inputs(), dequantized);
         });
}

std::optional<std::string> ReaderFault(const Node& reader, std::span<Value* const> before, const Edit& edit) {
  for (const Value* input : reader.inputs()) {
    if (IsMadeBy(input, kDequantizes) && !Reads(before, input) && !MayReadAnew(reader, input, edit)) {
      return Cat("another ", reader.op->name, " would read the dequantised '", input->name, "'");
    }
  }
  return std::nullopt;
}

std::optional<std::string> ReplacementFault(const Value& old, const Value& value, const Edit& edit,
                                            const FoldOptions& options) {
  if (old.producer == nullptr) return std::nullopt;
  // Each runtime wants one for each quantised op, and exporters write them so.
  if (IsMadeBy(&old, kDequantizes) && IsMadeBy(&value, kDequantizes) && !value.producer->draft) {
    return "each layer keeps a dequantising node of its own";
  }
  if (IsMadeBy(&old, kQuantizes) && edit.is_fold && !options.fold_dequantize && !options.fold_quantize &&
      Feeds(old, kDequantizes)) {
    return "quantised weights stay as they are";
  }
  if (value.producer == nullptr || !Feeds(old, kQuantizes)) return std::nullopt;
  // The movement has gone into the stored integers.
  if (OnlyMoves(*old.producer) && IsMadeBy(&value, kDequantizes)) return std::nullopt;
  const bool moved = OnlyMoves(*old.producer);
  const bool changes_kind = value.producer->draft && value.producer->op->domain.empty()
                                ? moved != OnlyMoves(*value.producer)
                                : !moved && IsMadeBy(&value, kDequantizes) && !old.producer->Is("Cast");
  if (!changes_kind) return std::nullopt;
  return Cat("another kind of op would make the quantised '", old.name, "'");
}

}  // namespace

std::optional<std::string> QuantizationFault(const Edit& edit, const Model& model,
                                             const FoldOptions& options) {
  if ((model.all_traits() & (kQuantizes | kDequantizes)) == 0) return std::nullopt;
  for (const auto& [old, value] : edit.replaced) {
    if (auto fault = ReplacementFault(*old, *value, edit, options)) return fault;
  }
  for (const Node* node : edit.added) {
    if (auto fault = ReaderFault(*node, {}, edit)) return fault;
  }
  for (const Edit::Change& change : edit.changed) {
    if (auto fault = ReaderFault(*change.node, change.inputs, edit)) return fault;
  }
  return std::nullopt;
}

}  // namespace onnxfold
