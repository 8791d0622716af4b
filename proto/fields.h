// The field numbers of ONNX's messages, as onnx.proto assigns them.
#pragma once

#include <cstdint>

namespace onnxfold::fields {

namespace model {
inline constexpr uint32_t kIrVersion = 1, kDocString = 6, kGraph = 7, kOpset = 8, kMetadata = 14,
                          kTraining = 20, kFunction = 25;
}
namespace opset {
inline constexpr uint32_t kDomain = 1, kVersion = 2;
}
namespace entry {
inline constexpr uint32_t kKey = 1, kValue = 2;
}
namespace function {
inline constexpr uint32_t kName = 1, kInput = 4, kOutput = 5, kAttributeName = 6, kNode = 7, kOpset = 9,
                          kDomain = 10, kAttributeDefault = 11, kValueInfo = 12, kOverload = 13;
}
namespace graph {
inline constexpr uint32_t kNode = 1, kName = 2, kInitializer = 5, kInput = 11, kOutput = 12, kValueInfo = 13,
                          kAnnotation = 14, kSparseInitializer = 15;
}
namespace annotation {
inline constexpr uint32_t kTensorName = 1, kParameter = 2;
}
namespace node {
inline constexpr uint32_t kInput = 1, kOutput = 2, kName = 3, kOp = 4, kAttribute = 5, kDomain = 7,
                          kDocString = 6, kOverload = 8, kMetadata = 9, kDevices = 10;
}
namespace devices {
inline constexpr uint32_t kSharding = 2;
// Of that message.
inline constexpr uint32_t kTensorName = 1;
}  // namespace devices
namespace attribute {
inline constexpr uint32_t kName = 1, kFloat = 2, kInt = 3, kString = 4, kTensor = 5, kGraph = 6, kFloats = 7,
                          kInts = 8, kStrings = 9, kTensors = 10, kGraphs = 11, kType = 20, kReference = 21,
                          kSparseTensor = 22, kSparseTensors = 23;
}
namespace tensor {
inline constexpr uint32_t kDims = 1, kType = 2, kSegment = 3, kFloatData = 4, kInt32Data = 5, kStringData = 6,
                          kInt64Data = 7, kName = 8, kRawData = 9, kDoubleData = 10, kUint64Data = 11,
                          kExternalData = 13, kLocation = 14;
}
namespace sparse {
inline constexpr uint32_t kValues = 1, kIndices = 2, kDims = 3;
}
namespace value_info {
inline constexpr uint32_t kName = 1, kType = 2;
}
namespace type {
inline constexpr uint32_t kTensor = 1, kSequence = 4, kMap = 5, kOpaque = 7, kSparseTensor = 8, kOptional = 9;
// Of the messages that those hold.
inline constexpr uint32_t kElement = 1, kShape = 2;
}  // namespace type
namespace shape {
inline constexpr uint32_t kDim = 1;
}
namespace dim {
inline constexpr uint32_t kNumber = 1, kName = 2;
}

}  // namespace onnxfold::fields
