#include "proto/write/messages.h"

#include <bit>

#include "ir/text.h"
#include "proto/fields.h"
#include "proto/tensor_fields.h"

namespace onnxfold {

bool IsWritable(const DeclaredType& type) {
  return !type.encoded.empty() || (type.dtype != DType::kUndefined && type.kind != ValueKind::kUnknown &&
                                   type.kind != ValueKind::kOther);
}

bool MessageWriter::WriteVarintsIfShorter(const Tensor& tensor) {
  const Ints values = tensor.ReadInts();
  int64_t size = 0;
  for (const uint64_t value : values) size += static_cast<int64_t>(std::bit_width(value | 1) + 6) / 7;
  if (size >= tensor.file_bytes()) return false;
  out_.Nest(TypedField(tensor.dtype()), [&] {
    for (const int64_t value : values) out_.RawVarint(value);
  });
  return true;
}

void MessageWriter::WriteTensorData(const Tensor& tensor, const StoredTensor* origin, bool stays_inline) {
  namespace f = fields::tensor;
  if (tensor.dtype() == DType::kString) {
    const Bytes strings = tensor.Read();
    for (const std::string_view text : strings.As<std::string_view>()) out_.String(f::kStringData, text);
    return;
  }
  if (const std::optional<ExternalPlace> place =
          placement_ && !stays_inline ? placement_(tensor) : std::nullopt) {
    out_.Nest(f::kExternalData, [&] { WriteEntry("location", place->location); });
    out_.Nest(f::kExternalData, [&] { WriteEntry("offset", Cat(place->offset)); });
    out_.Nest(f::kExternalData, [&] { WriteEntry("length", Cat(tensor.file_bytes())); });
    out_.Int(f::kLocation, 1);
    return;
  }
  // As raw_data, a table of small integers that came as varints could grow eightfold.
  const bool had_varints = origin != nullptr && origin->tensor.range() == nullptr &&
                           IsInteger(tensor.dtype()) && BitWidth(tensor.dtype()) > 8 &&
                           tensor.file_bytes() > kTinyTensorBytes;
  if (!had_varints || !WriteVarintsIfShorter(tensor)) out_.Data(f::kRawData, tensor);
}

void MessageWriter::WriteTensor(std::string_view name, const Tensor& tensor, const StoredTensor* origin,
                                bool stays_inline) {
  for (const int64_t dim : tensor.dims()) out_.Int(fields::tensor::kDims, dim);
  out_.Int(fields::tensor::kType, static_cast<int64_t>(tensor.dtype()));
  out_.StringIfAny(fields::tensor::kName, name);
  WriteTensorData(tensor, origin, stays_inline);
  if (origin != nullptr) out_.Raw(origin->extra);
}

void MessageWriter::WriteOpaqueTensor(std::string_view name, const StoredTensor& stored) {
  out_.String(fields::tensor::kName, name);
  out_.Raw(stored.extra);
}

void MessageWriter::WriteSparseTensor(std::string_view name, const SparseTensor& sparse) {
  // ONNX's checker cannot read external indices.
  MessageWriter inside(out_, nullptr);
  out_.Nest(fields::sparse::kValues, [&] { inside.WriteTensor(name, sparse.values.tensor, &sparse.values); });
  if (const StoredTensor& indices = sparse.indices; indices.tensor) {
    out_.Nest(fields::sparse::kIndices, [&] { inside.WriteTensor(indices.name, indices.tensor, &indices); });
  }
  for (const int64_t dim : sparse.dims) out_.Int(fields::sparse::kDims, dim);
  out_.Raw(sparse.extra);
}

void MessageWriter::WriteTensorType(const DeclaredType& type) {
  const auto write_dim = [&](const DeclaredDim& dim) {
    if (dim.form == DeclaredDim::kNumber) out_.Int(fields::dim::kNumber, dim.number);
    if (dim.form == DeclaredDim::kName) out_.String(fields::dim::kName, dim.name);
    out_.Raw(dim.extra);
  };
  out_.Nest(fields::type::kTensor, [&] {
    out_.Int(fields::type::kElement, static_cast<int64_t>(type.dtype));
    if (!type.ranked) return;
    out_.Nest(fields::type::kShape, [&] {
      for (const DeclaredDim& dim : type.dims) out_.Nest(fields::shape::kDim, [&] { write_dim(dim); });
    });
  });
}

void MessageWriter::WriteType(const DeclaredType& type) {
  namespace f = fields::type;
  if (!type.encoded.empty()) {
    out_.Raw(type.encoded);
    return;
  }
  if (type.kind == ValueKind::kTensor) {
    WriteTensorType(type);
  } else {
    out_.Nest(type.kind == ValueKind::kSequence ? f::kSequence : f::kOptional,
              [&] { out_.Nest(f::kElement, [&] { WriteTensorType(type); }); });
  }
  out_.Raw(type.type_extra);
}

void MessageWriter::WriteValueInfo(std::string_view name, const DeclaredType* type) {
  out_.String(fields::value_info::kName, name);
  if (type == nullptr) return;
  if (IsWritable(*type)) out_.Nest(fields::value_info::kType, [&] { WriteType(*type); });
  out_.Raw(type->extra);
}

void MessageWriter::WriteEntry(std::string_view key, std::string_view value) {
  out_.String(fields::entry::kKey, key);
  out_.String(fields::entry::kValue, value);
}

void MessageWriter::WriteAttribute(const Attribute& attribute,
                                   absl::FunctionRef<void(const Graph&)> write_graph) {
  namespace f = fields::attribute;
  const AttributeType type = attribute.type;
  out_.String(f::kName, attribute.name);
  if (attribute.reference.empty()) {
    if (type == AttributeType::kFloat) out_.Float(f::kFloat, attribute.f);
    if (type == AttributeType::kInt) out_.Int(f::kInt, attribute.i);
    if (type == AttributeType::kString) out_.String(f::kString, attribute.s);
  }
  for (const float value : attribute.floats) out_.Float(f::kFloats, value);
  for (const int64_t value : attribute.ints) out_.Int(f::kInts, value);
  for (const std::string_view text : attribute.strings) out_.String(f::kStrings, text);
  for (const StoredTensor* stored : attribute.tensors) {
    out_.Nest(type == AttributeType::kTensor ? f::kTensor : f::kTensors,
              [&] { WriteTensor(stored->name, stored->tensor, stored); });
  }
  for (const SparseTensor* sparse : attribute.sparse_tensors) {
    out_.Nest(type == AttributeType::kSparseTensor ? f::kSparseTensor : f::kSparseTensors,
              [&] { WriteSparseTensor(sparse->values.name, *sparse); });
  }
  for (const Graph* graph : attribute.graphs) {
    out_.Nest(type == AttributeType::kGraph ? f::kGraph : f::kGraphs, [&] { write_graph(*graph); });
  }
  if (type != AttributeType::kUndefined) out_.Int(f::kType, static_cast<int64_t>(type));
  out_.StringIfAny(f::kReference, attribute.reference);
  out_.Raw(attribute.extra);
}

}  // namespace onnxfold
