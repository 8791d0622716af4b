// The host's functions that any callback may call.
#include <new>

#include "kernels/formats/convert.h"
#include "plugin/abi/plugin_call.h"

namespace onnxfold {
namespace {

Expr ApplyAbiOperation(int32_t operation, Expr a, Expr b) {
  switch (operation) {
    case ONNXFOLD_ADD:
      return a + b;
    case ONNXFOLD_SUB:
      return a - b;
    case ONNXFOLD_MUL:
      return a * b;
    case ONNXFOLD_FLOOR_DIV:
      return FloorDiv(a, b);
    case ONNXFOLD_FLOOR_MOD:
      return FloorMod(a, b);
    case ONNXFOLD_MIN:
      return Min(a, b);
    case ONNXFOLD_MAX:
      return Max(a, b);
    case ONNXFOLD_BROADCAST:
      return Broadcast(a, b);
    case ONNXFOLD_EQUAL:
      return Eq(a, b);
    case ONNXFOLD_LESS_EQUAL:
      return Le(a, b);
    default:
      return Expr::Unknown();
  }
}

// These three have no call to fail, and knowing nothing is always sound.
OnnxfoldExpr HostCompute(int32_t operation, OnnxfoldExpr a, OnnxfoldExpr b) try {
  return ToAbi(ApplyAbiOperation(operation, FromAbi(a), FromAbi(b)));
} catch (const std::bad_alloc&) {
  return ToAbi(Expr::Unknown());
}

OnnxfoldExpr HostSelect(OnnxfoldExpr condition, OnnxfoldExpr if_true, OnnxfoldExpr if_false) try {
  return ToAbi(Select(FromAbi(condition), FromAbi(if_true), FromAbi(if_false)));
} catch (const std::bad_alloc&) {
  return ToAbi(Expr::Unknown());
}

int32_t HostProve(OnnxfoldExpr condition) try {
  const Truth truth = Prove(FromAbi(condition));
  if (truth == Truth::kUnknown) return ONNXFOLD_UNPROVEN;
  return truth == Truth::kTrue ? ONNXFOLD_PROVEN : ONNXFOLD_DISPROVEN;
} catch (const std::bad_alloc&) {
  return ONNXFOLD_UNPROVEN;
}

Outcome HostFail(PluginCall& /*call*/, const char* message) { return PluginError(FromAbi(message)); }

const char* HostToText(OnnxfoldCall* handle, OnnxfoldExpr expr) {
  auto& call = static_cast<PluginCall&>(*handle);
  const char* text = "";
  call.Serve(PluginCall::Role::kAny, [&] {
    text = call.Keep(ToString(FromAbi(expr)));
    return Done();
  });
  return text;
}

absl::StatusOr<const OnnxfoldAttribute*> HostAttribute(PluginCall& call, const OnnxfoldNode* node,
                                                       const char* name, int32_t type) {
  ASSIGN_OR_RETURN(const NodeHandle* handle, call.Find(node));
  const Attribute* found = FindAttribute(handle->source_attributes, FromAbi(name));
  if (found == nullptr) return static_cast<const OnnxfoldAttribute*>(nullptr);
  if (static_cast<int32_t>(found->type) != type) {
    return absl::InvalidArgumentError(Cat("the attribute '", found->name, "' has the wrong type"));
  }
  return &handle->attributes[found - handle->source_attributes.data()];
}

absl::StatusOr<int64_t> HostOpset(PluginCall& call, const OnnxfoldNode* node, const char* domain) {
  ASSIGN_OR_RETURN(const NodeHandle* handle, call.Find(node));
  if (handle->node != nullptr) return handle->node->graph()->OpsetVersion(FromAbi(domain));
  if (call.op->op().domain == FromAbi(domain)) return call.op->opset();
  const Node* place = call.op->call().node;
  return place == nullptr ? 0 : place->graph()->OpsetVersion(FromAbi(domain));
}

absl::StatusOr<const void*> HostAcquire(PluginCall& call, const OnnxfoldValue* value, int32_t type_code) {
  ASSIGN_OR_RETURN(const ValueHandle* handle, call.Find(value));
  const Tensor& tensor = handle->fact->constant;
  const DType type = DTypeFromCode(type_code);
  if (!tensor) return PluginError("it acquired a value that is not constant");
  if (!IsAbiNumber(tensor.dtype()) || !IsAbiNumber(type)) {
    return PluginError("it acquired ", tensor.dtype(), " as ", type, ", and both must be numbers");
  }
  Bytes bytes = tensor.Read();
  if (tensor.dtype() != type || tensor.count() == 0) {
    Buffer converted(std::max<size_t>(tensor.count(), 1) * ElementWidth(type));
    if (!ConvertElements(tensor.dtype(), bytes.data(), type, converted.data(), tensor.count())) {
      if (call.op != nullptr) return Declined(Cat("an input holds a number that is no ", type));
      return PluginError("it acquired a constant that holds a number that is no ", type);
    }
    bytes = std::move(converted).Freeze();
  }
  const void* elements = bytes.data();
  call.acquired[elements].push_back(std::move(bytes));
  return elements;
}

Outcome HostRelease(PluginCall& call, const void* elements) {
  const auto found = call.acquired.find(elements);
  if (found == call.acquired.end() || found->second.empty()) {
    return PluginError("it released elements that it does not hold");
  }
  found->second.pop_back();
  return Done();
}

}  // namespace

void FillCommonFunctions(OnnxfoldHost& host) {
  constexpr auto kAnywhere = PluginCall::Role::kAny;
  host.unknown = ToAbi(Expr::Unknown());
  host.fail = HostFunction<HostFail, kAnywhere>::Run;
  host.compute = HostCompute;
  host.select = HostSelect;
  host.prove = HostProve;
  host.to_text = HostToText;
  host.attribute = HostFunction<HostAttribute, kAnywhere>::Run;
  host.opset = HostFunction<HostOpset, kAnywhere>::Run;
  host.acquire = HostFunction<HostAcquire, kAnywhere>::Run;
  host.release = HostFunction<HostRelease, kAnywhere>::RunQuietly;
}

}  // namespace onnxfold
