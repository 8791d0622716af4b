#include "ir/dtype.h"

#include <array>

namespace onnxfold {
namespace {

enum Family : uint8_t { kOther, kSigned, kUnsigned, kReal };

struct TypeInfo {
  std::string_view name;
  int bits;
  Family family;
};

constexpr std::array<TypeInfo, 29> kTypes = {{
    {"undefined", 0, kOther},     {"float", 32, kReal},      {"uint8", 8, kUnsigned},
    {"int8", 8, kSigned},         {"uint16", 16, kUnsigned}, {"int16", 16, kSigned},
    {"int32", 32, kSigned},       {"int64", 64, kSigned},    {"string", 8 * sizeof(std::string_view), kOther},
    {"bool", 8, kOther},          {"float16", 16, kReal},    {"double", 64, kReal},
    {"uint32", 32, kUnsigned},    {"uint64", 64, kUnsigned}, {"complex64", 64, kOther},
    {"complex128", 128, kOther},  {"bfloat16", 16, kReal},   {"float8e4m3fn", 8, kReal},
    {"float8e4m3fnuz", 8, kReal}, {"float8e5m2", 8, kReal},  {"float8e5m2fnuz", 8, kReal},
    {"uint4", 4, kUnsigned},      {"int4", 4, kSigned},      {"float4e2m1", 4, kReal},
    {"float8e8m0", 8, kReal},     {"uint2", 2, kUnsigned},   {"int2", 2, kSigned},
    {"float6e2m3", 6, kReal},     {"float6e3m2", 6, kReal},
}};

const TypeInfo& Info(DType type) { return kTypes[static_cast<size_t>(type)]; }

}  // namespace

DType DTypeFromCode(int64_t code) {
  return code > 0 && code < static_cast<int64_t>(kTypes.size()) ? static_cast<DType>(code)
                                                                : DType::kUndefined;
}

std::string_view DTypeName(DType type) { return Info(type).name; }
int BitWidth(DType type) { return Info(type).bits; }
bool IsSignedInteger(DType type) { return Info(type).family == kSigned; }
bool IsUnsignedInteger(DType type) { return Info(type).family == kUnsigned; }
bool IsFloat(DType type) { return Info(type).family == kReal; }

}  // namespace onnxfold
