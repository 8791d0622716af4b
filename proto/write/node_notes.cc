#include "proto/write/node_notes.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "proto/fields.h"

namespace onnxfold {
namespace {

// The node, and then the nearest of those that it stands for. A long chain of merges is cut short.
std::vector<const Node*> LineageOf(const Node& node) {
  constexpr size_t kLongestLineage = 32;
  std::vector<const Node*> lineage = {&node};
  for (size_t i = 0; i < lineage.size() && lineage.size() < kLongestLineage; ++i) {
    const std::span<const Node* const> ancestors = lineage[i]->ancestors;
    lineage.insert(lineage.end(), ancestors.begin(), ancestors.end());
  }
  return lineage;
}

void WriteDevices(const Node& node, std::string_view message, const ValueNames& names, Encoder& out) {
  const auto is_about_the_node = [&](std::string_view spec) {
    const std::string_view name = TextField(spec, fields::devices::kTensorName);
    const auto has_name = [&](const Value* value) { return value != nullptr && names[value] == name; };
    return std::ranges::any_of(node.inputs(), has_name) || std::ranges::any_of(node.outputs(), has_name);
  };
  out.Nest(fields::node::kDevices, [&] {
    Scanner scanner(message);
    for (WireField field; scanner.Next(field);) {
      if (field.tag != Delimited(fields::devices::kSharding) || is_about_the_node(field.payload))
        out.Raw(field.whole);
    }
  });
}

}  // namespace

void WriteNodeNotes(const Node& node, const ValueNames& names, Encoder& out) {
  namespace f = fields::node;
  if (node.ancestors.empty() && TextField(node.extra, f::kDevices).empty()) return out.Raw(node.extra);
  std::string doc;
  absl::flat_hash_set<std::string_view> docs = {""};
  absl::flat_hash_set<std::string_view> keys;
  const Node* placed = nullptr;  // Whose devices it runs on.
  for (const Node* source : LineageOf(node)) {
    if (const std::string_view text = TextField(source->extra, f::kDocString); docs.insert(text).second) {
      doc.append(doc.empty() ? "" : "\n").append(text);
    }
    Scanner scanner(source->extra);
    for (WireField field; scanner.Next(field);) {
      if (field.tag == Delimited(f::kDevices)) {
        if (placed == nullptr) placed = source;
        if (placed == source) WriteDevices(node, field.payload, names, out);
      } else if (field.tag == Delimited(f::kMetadata)) {
        if (keys.insert(TextField(field.payload, fields::entry::kKey)).second || source == &node)
          out.Raw(field.whole);
      } else if (field.tag != Delimited(f::kDocString) && source == &node) {
        out.Raw(field.whole);
      }
    }
  }
  out.StringIfAny(f::kDocString, doc);
}

}  // namespace onnxfold
