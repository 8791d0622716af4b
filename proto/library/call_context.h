// One node with the facts about its inputs, as ONNX's schemas want to see it.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/schemas.h"
#include "onnx/defs/schema.h"

namespace onnxfold {

// Null for a local function, and for a version of a domain that ONNX does not know.
const ONNX_NAMESPACE::OpSchema* FindSchema(const OpType& op);

class CallContext final : public ONNX_NAMESPACE::InferenceContext,
                          public ONNX_NAMESPACE::FunctionBodyBuildContext {
 public:
  using TypeProto = ONNX_NAMESPACE::TypeProto;

  // False if the call has a subgraph, or an input of unknown type. Throws if it breaks the schema.
  bool Describe(const Schemas::Call& call, const ONNX_NAMESPACE::OpSchema& schema);
  std::vector<Fact> OutputFacts() const;

  const ONNX_NAMESPACE::AttributeProto* getAttribute(const std::string& name) const override;
  size_t getNumInputs() const override { return inputs_.size(); }
  size_t getNumOutputs() const override { return outputs_.size(); }
  const TypeProto* getInputType(size_t index) const override;
  const TypeProto* getInputType(int index) const override;
  bool hasInput(size_t index) const override { return index < inputs_.size() && inputs_[index].has_value(); }
  bool hasInput(int index) const override { return hasInput(static_cast<size_t>(index)); }
  bool hasOutput(size_t index) override { return std::as_const(*this).hasOutput(static_cast<int>(index)); }
  bool hasOutput(int index) const override;
  const ONNX_NAMESPACE::TensorProto* getInputData(size_t index) const override;
  TypeProto* getOutputType(size_t index) override { return &outputs_.at(index); }
  ONNX_NAMESPACE::GraphInferencer* getGraphAttributeInferencer(const std::string& /*name*/) override {
    return nullptr;
  }
  const ONNX_NAMESPACE::SparseTensorProto* getInputSparseData(size_t /*index*/) const override {
    return nullptr;
  }
  const ONNX_NAMESPACE::TensorShapeProto* getSymbolicInput(size_t /*index*/) const override {
    return nullptr;
  }

 private:
  struct Input {
    TypeProto type;
    std::optional<ONNX_NAMESPACE::TensorProto> data;
  };

  bool DescribeInput(const Fact& fact, Input& input);
  Fact FactOf(const TypeProto& type) const;

  ONNX_NAMESPACE::NodeProto node_;
  std::vector<std::optional<Input>> inputs_;
  std::vector<TypeProto> outputs_;
  // A symbolic dim goes to ONNX as a name, which is its index here.
  std::vector<Expr> symbols_;
};

}  // namespace onnxfold
