// The messages that hold no graph: tensors, types and plain attributes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ir/graph.h"
#include "proto/write/encoder.h"

namespace onnxfold {

struct ExternalPlace {
  std::string location;
  int64_t offset = 0;
};

// Says where a tensor's data goes, if not into the model. Strings are not asked about.
using Placement = std::function<std::optional<ExternalPlace>(const Tensor&)>;

// Each function writes the fields of one message, without a tag or a length around them.
class MessageWriter {
 public:
  MessageWriter(Encoder& out, Placement placement) : out_(out), placement_(std::move(placement)) {}

  // `origin` is the message that the tensor came from, or null.
  void WriteTensor(std::string_view name, const Tensor& tensor, const StoredTensor* origin,
                   bool stays_inline = false);
  // One whose element type is newer than those known here.
  void WriteOpaqueTensor(std::string_view name, const StoredTensor& stored);
  void WriteSparseTensor(std::string_view name, const SparseTensor& sparse);
  void WriteType(const DeclaredType& type);
  void WriteValueInfo(std::string_view name, const DeclaredType* type);
  void WriteEntry(std::string_view key, std::string_view value);
  // `write_graph` writes the fields of a GraphProto.
  void WriteAttribute(const Attribute& attribute, absl::FunctionRef<void(const Graph&)> write_graph);

 private:
  void WriteTensorData(const Tensor& tensor, const StoredTensor* origin, bool stays_inline);
  bool WriteVarintsIfShorter(const Tensor& tensor);
  void WriteTensorType(const DeclaredType& type);

  Encoder& out_;
  Placement placement_;
};

// Whether there is enough of it to make a valid TypeProto.
bool IsWritable(const DeclaredType& type);

}  // namespace onnxfold
