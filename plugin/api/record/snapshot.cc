#include "plugin/api/record/snapshot.h"

#include "ir/text.h"
#include "plugin/api/record/describe.h"
#include "proto/fields.h"
#include "proto/wire.h"
#include "proto/write/names.h"

namespace onnxfold {

std::string FullOpName(const OpType& op) { return Cat(op.domain, op.domain.empty() ? "" : "::", op.name); }

Snapshot::Snapshot(const Model& model, const Journal& journal) : journal_(journal) {
  for (const Graph* root : model.RootGraphs()) {
    AddGraph(*root, ValueNames(*root), root == model.graph ? "" : Cat("function ", root->function->name));
  }
}

std::vector<int> Snapshot::IndicesOf(std::span<Value* const> values, const ValueNames& names) {
  std::vector<int> indices;
  for (const Value* value : values) {
    if (value == nullptr) {
      indices.push_back(Journal::kNone);
      continue;
    }
    const auto [entry, is_new] = indices_.try_emplace(value, static_cast<int>(values_.size()));
    const bool is_stored = value->role != ValueRole::kResult && value->role != ValueRole::kInput;
    if (is_new) values_.push_back({value, std::string(names[value]), is_stored});
    indices.push_back(entry->second);
  }
  return indices;
}

void Snapshot::AddGraph(const Graph& graph, const ValueNames& names, std::string_view label) {
  const int index = graph_count_++;
  graphs_.Object([&] {
    graphs_.Key("label").Text(label);
    graphs_.Key("owner").Number(journal_.IdOf(graph.owner));
    graphs_.Key("inputs").Numbers(IndicesOf(graph.inputs, names));
    graphs_.Key("outputs").Numbers(IndicesOf(graph.output_values(), names));
  });
  const NodeNames node_names(graph);
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
    AddNode(*node, index, node_names[node], names);
    for (const Attribute& attribute : node->attributes) {
      for (const Graph* subgraph : attribute.graphs) AddGraph(*subgraph, names, attribute.name);
    }
  }
}

void Snapshot::AddNode(const Node& node, int graph, std::string_view name, const ValueNames& names) {
  const int id = journal_.IdOf(&node);
  const std::string& shown = node_names_[id] = name.empty() ? names[node.output()] : name;
  JsonWriter& json = nodes_;
  json.Object([&] {
    json.Key("id").Number(id);
    json.Key("op").Text(FullOpName(*node.op));
    json.Key("name").Text(shown);
    json.Key("graph").Number(graph);
    json.Key("inputs").Numbers(IndicesOf(node.inputs(), names));
    json.Key("outputs").Numbers(IndicesOf(node.outputs(), names));
    if (!node.attributes.empty()) {
      json.Key("attributes").Objects(node.attributes, [&](const Attribute& attribute) {
        json.Key("name").Text(attribute.name);
        json.Key("text").Text(AttributeText(attribute));
      });
    }
    const std::string_view doc = TextField(node.extra, fields::node::kDocString);
    if (!doc.empty()) json.Key("doc").Text(Shortened(doc));
  });
}

void Snapshot::Write(JsonWriter& json) const {
  json.Object([&] {
    json.Key("graphs").Array([&] { json.Raw(graphs_.text()); });
    json.Key("nodes").Array([&] { json.Raw(nodes_.text()); });
    json.Key("values").Objects(values_, [&](const NamedValue& named) {
      const Fact& fact = journal_.FactOf(*named.value);
      json.Key("name").Text(named.name);
      json.Key("type").Text(TypeText(fact, named.value->declared));
      if (named.is_stored) json.Key("stored").Bool(true);
      if (const std::string contents = ContentsText(fact); !contents.empty())
        json.Key("holds").Text(contents);
    });
  });
}

}  // namespace onnxfold
