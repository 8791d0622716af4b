// Graphs and function bodies from their messages: names become edges, and nodes are sorted.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/text.h"
#include "proto/read/attribute_reader.h"
#include "proto/read/source.h"
#include "proto/wire.h"

namespace onnxfold {

// The fields of a FunctionProto that make up its body.
struct BodyFields {
  std::vector<std::string_view> input_names;
  std::vector<std::string_view> output_names;
  std::vector<std::string_view> nodes;
  std::vector<std::string_view> value_infos;
};

// Reads one graph, and is the scope of its names while its subgraphs are read.
class GraphReader {
 public:
  GraphReader(Source& source, Graph& graph, GraphReader* outer = nullptr)
      : source_(source), graph_(graph), outer_(outer), depth_(outer != nullptr ? outer->depth_ + 1 : 0) {}

  absl::Status ReadGraph(const Pieces& message);
  absl::Status ReadBody(const BodyFields& body);

 private:
  static constexpr uint32_t kNoProducer = UINT32_MAX;

  struct Definition {
    Value* value = nullptr;
    uint32_t producer = kNoProducer;  // An index into `nodes_`.
  };
  // A node that is not in the graph yet. Its share of each list starts where that of the one before ends.
  struct Unplaced {
    Node* node;
    size_t inputs_end;
    size_t subgraphs_end;
    size_t producers_end = 0;
  };

  absl::Status Define(Value* value, uint32_t producer = kNoProducer);
  absl::Status AddInput(std::string_view name, const DeclaredType* declared);
  absl::Status AddOutput(std::string_view name, const DeclaredType* declared);
  absl::Status AddInitializer(std::string_view message);
  absl::Status AddSparseInitializer(std::string_view message);
  absl::Status AddUnreadable(const SparseTensor* sparse);
  absl::Status AddNode(std::string_view message);
  absl::Status AddValueInfo(std::string_view message);
  absl::Status PinAnnotated(std::string_view message);
  // Of this graph alone.
  Value* Find(std::string_view name) const;
  // Searches outward, and records that the node in hand there has to follow the value's producer.
  Value* Resolve(std::string_view name);
  absl::Status ReadNodes(const std::vector<std::string_view>& messages);
  absl::Status ConnectNodes();
  absl::Status PlaceNodes();

  Source& source_;
  Graph& graph_;
  GraphReader* outer_;
  int depth_;
  absl::flat_hash_map<std::string_view, Definition, TextHash> names_;
  std::vector<Unplaced> nodes_;
  std::vector<std::string_view> input_names_;
  std::vector<UnreadGraph> subgraphs_;
  std::vector<uint32_t> producers_;
  std::vector<Attribute> attributes_;  // Of the node in hand.
};

}  // namespace onnxfold
