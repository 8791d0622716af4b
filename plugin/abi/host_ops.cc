// The host's functions for an op's definition. Each checks what the plugin claims against the shapes.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/evaluation/evaluator.h"
#include "plugin/abi/plugin_call.h"

namespace onnxfold {
namespace {

Outcome HostDecline(PluginCall& /*call*/, const char* reason) { return Declined(FromAbi(reason)); }

Outcome HostInvalid(PluginCall& call, const char* rule, const char* check, const OnnxfoldField* fields,
                    size_t field_count) {
  std::vector<Diagnostic::Field> operands;
  for (const OnnxfoldField& field : std::span(fields, fields == nullptr ? 0 : field_count)) {
    operands.push_back({Cat(FromAbi(field.label)), Cat(FromAbi(field.text))});
  }
  return call.op->Invalid(Cat(FromAbi(rule)), Cat(FromAbi(check)), std::move(operands));
}

Outcome HostRequire(PluginCall& call, OnnxfoldExpr claim, const char* rule) {
  const Expr condition = FromAbi(claim);
  const Truth truth = Prove(condition);
  if (truth == Truth::kTrue || !condition.known()) return Done();
  const bool holds =
      truth != Truth::kFalse && (!call.op->call().harvest || call.op->exprs().Assume(condition));
  return holds ? Done() : call.op->Invalid(Cat(FromAbi(rule)));
}

// A node may have fewer outputs than its op, and the context drops the others.
absl::StatusOr<Fact*> OutputToSet(PluginCall& call, size_t output) {
  constexpr size_t kMostOmitted = 64;
  if (output >= call.op->output_count() + kMostOmitted) return PluginError("the node has no output ", output);
  if (std::ranges::count(call.filled_outputs, output) > 0) {
    return PluginError("it changed output ", output, " after giving its contents");
  }
  return &call.op->out(static_cast<int>(output));
}

absl::StatusOr<Fact*> OutputToFill(PluginCall& call, size_t output) {
  ASSIGN_OR_RETURN(Fact * fact, OutputToSet(call, output));
  if (!fact->has_shape()) return PluginError("it gave the contents of output ", output, " before its shape");
  call.filled_outputs.push_back(output);
  return fact;
}

Outcome HostSetShape(PluginCall& call, size_t output, int32_t type_code, const OnnxfoldExpr* dims,
                     int32_t rank) {
  ASSIGN_OR_RETURN(Fact * fact, OutputToSet(call, output));
  const DType type = DTypeFromCode(type_code);
  if (type == DType::kUndefined && type_code != 0)
    return PluginError("no element type has the code ", type_code);
  if (rank < -1 || (rank > 0 && dims == nullptr)) return PluginError("it gave no dims for rank ", rank);
  *fact = {.kind = ValueKind::kTensor, .dtype = type};
  if (rank > kMaxRank) return Declined("its result has too many axes");
  Exprs shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(call.op->exprs().AsDim(FromAbi(dims[axis])));
  if (std::ranges::any_of(shape, [](Expr dim) { return ProvenLt(dim, 0); })) {
    return call.op->Invalid(Cat("its result would have the shape ", shape));
  }
  if (const std::optional<Ints> numbers = ToInts(shape); numbers && !ElementCount(*numbers).ok()) {
    return Declined("its result's size overflows 64 bits");
  }
  fact->ranked = rank >= 0;
  fact->dims = std::move(shape);
  return Done();
}

// Arithmetic on dims is taken not to overflow int32 or int64. Arithmetic on data may.
bool HoldsWithoutWrapping(Expr element, DType type) {
  const bool holds_dims = type == DType::kInt32 || type == DType::kInt64;
  if (holds_dims && !element.is_constant() && !HasData(element)) return true;
  const Interval range = RangeOf(element);
  const bool is_bounded = element.is_constant() || NodeOfKind(element, ExprKind::kSymbol) != nullptr ||
                          (range.lo != kInt64Min && range.hi != kInt64Max);
  return is_bounded && range.Within(IntegerRange(type));
}

Outcome HostSetElements(PluginCall& call, size_t output, const OnnxfoldExpr* elements, size_t count) {
  ASSIGN_OR_RETURN(Fact * fact, OutputToFill(call, output));
  if (!IsIntegerOrBool(fact->dtype) || fact->StaticCount() != static_cast<int64_t>(count) ||
      (count > 0 && elements == nullptr)) {
    return PluginError("it gave ", count, " integers as the contents of ", *fact);
  }
  if (count > kMaxElements) return Done();
  for (const OnnxfoldExpr& given : std::span(elements, count)) {
    const Expr element = FromAbi(given);
    fact->elements.push_back(HoldsWithoutWrapping(element, fact->dtype) ? element : Expr::Unknown());
  }
  return Done();
}

Outcome CheckSameElements(const Fact& source, Expr count, const Fact& result) {
  if (source.dtype == result.dtype && !ProvenUnequal(count, Product(result.dims))) return Done();
  return PluginError("it gave ", count, " elements of ", source, " as the contents of ", result);
}

Outcome HostSetView(PluginCall& call, size_t output, const OnnxfoldValue* input) {
  ASSIGN_OR_RETURN(Fact * result, OutputToFill(call, output));
  ASSIGN_OR_RETURN(const ValueHandle* handle, call.Find(input));
  const Fact& source = *handle->fact;
  if (!source.has_shape()) return Done();
  RETURN_IF_ERROR(CheckSameElements(source, Product(source.dims), *result));
  result->splat = source.splat;
  if (source.StaticCount() < 0 || source.StaticCount() != result->StaticCount()) return Done();
  if (source.constant) result->constant = source.constant.Reshaped(*result->StaticShape());
  result->elements = source.elements;
  result->denominator = source.denominator;
  return Done();
}

// ONNX's Slice does the copying, on ends that need no clamping but for the one before index 0.
absl::StatusOr<std::vector<Tensor>> SliceOperands(const Ints& shape, const int64_t* starts,
                                                  const int64_t* steps, const int64_t* counts) {
  Ints firsts, ends, axes, strides;  // NOLINT(readability-isolate-declaration)
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t step = counts[axis] > 1 ? steps[axis] : 1;
    const __int128 last = starts[axis] + static_cast<__int128>(counts[axis] - 1) * step;
    if (step == 0 || starts[axis] < 0 || starts[axis] >= shape[axis] || last < 0 || last >= shape[axis]) {
      return PluginError("its slice leaves axis ", axis, " of ", shape, ", or has a step of 0");
    }
    const int64_t end = static_cast<int64_t>(last) + (step > 0 ? 1 : -1);
    firsts.push_back(starts[axis]);
    ends.push_back(end < 0 ? kInt64Min : end);
    axes.push_back(static_cast<int64_t>(axis));
    strides.push_back(step);
  }
  return std::vector{Tensor(), Tensor::Vector(firsts), Tensor::Vector(ends), Tensor::Vector(axes),
                     Tensor::Vector(strides)};
}

Outcome HostSetSlice(PluginCall& call, size_t output, const OnnxfoldValue* input, const int64_t* starts,
                     const int64_t* steps, const int64_t* counts) {
  ASSIGN_OR_RETURN(const ValueHandle* handle, call.Find(input));
  const Fact& source = *handle->fact;
  const std::optional<Ints> shape = source.StaticShape();
  if (!shape) return PluginError("it sliced ", source, ", whose dims are not all numbers");
  if (shape->empty()) return HostSetView(call, output, input);
  ASSIGN_OR_RETURN(Fact * result, OutputToFill(call, output));
  if (starts == nullptr || steps == nullptr || counts == nullptr)
    return PluginError("its slice lacks a list");
  const absl::StatusOr<int64_t> count = ElementCount({counts, shape->size()});
  if (!count.ok()) return PluginError("its slice's ", count.status().message());
  RETURN_IF_ERROR(CheckSameElements(source, *count, *result));
  if (*count == 0 || *count != result->StaticCount()) return Done();
  ASSIGN_OR_RETURN(std::vector<Tensor> operands, SliceOperands(*shape, starts, steps, counts));

  result->splat = source.splat;
  if (source.splat || (!source.constant && source.elements.empty())) return Done();
  Ints positions(source.elements.size());
  std::iota(positions.begin(), positions.end(), 0);
  operands[0] = source.constant ? source.constant : Tensor::FromInts(DType::kInt64, *shape, positions);
  const Tensor picked = call.op->evaluator().Compute("Slice", operands);
  if (!picked) {
    call.op->Withhold(Obstacle::kSize);
  } else if (source.constant) {
    result->constant = picked.Reshaped(*result->StaticShape());
  } else {
    for (const int64_t position : picked.ReadInts()) result->elements.push_back(source.elements[position]);
    result->denominator = source.denominator;
  }
  return Done();
}

absl::StatusOr<int32_t> HostEvaluate(PluginCall& call, int64_t work) {
  call.evaluating = call.op->Evaluate(work);
  return call.evaluating ? 1 : 0;
}

absl::StatusOr<void*> HostWrite(PluginCall& call, size_t output, int32_t type_code) {
  if (!call.evaluating) return PluginError("it wrote output ", output, " though `evaluate` had not agreed");
  ASSIGN_OR_RETURN(const Fact* fact, OutputToFill(call, output));
  const DType type = DTypeFromCode(type_code);
  const bool converts = type == DType::kFloat || type == DType::kDouble || type == DType::kInt64;
  if (fact->StaticCount() < 0 || !IsAbiNumber(fact->dtype) || (type != fact->dtype && !converts)) {
    return PluginError("it cannot write ", *fact, " as ", type);
  }
  OpContext& c = *call.op;
  const int64_t bytes = SaturatingMul(fact->StaticCount(), ElementWidth(type));
  if (!c.Fits(bytes)) return Declined("its result is too large");
  if (bytes == 0) return static_cast<void*>(&call);  // Any address that is not null: nothing goes there.
  const int i = static_cast<int>(output);
  if (type == DType::kFloat) return static_cast<void*>(c.WriteZeros<float>(i).data());
  if (type == DType::kDouble) return static_cast<void*>(c.WriteZeros<double>(i).data());
  if (type == DType::kInt64) return static_cast<void*>(c.WriteZeros<int64_t>(i).data());
  return std::memset(c.WriteRaw(i), 0, bytes);
}

}  // namespace

void FillOpFunctions(OnnxfoldHost& host) {
  constexpr auto kInOp = PluginCall::Role::kOp;
  host.decline = HostFunction<HostDecline, kInOp>::Run;
  host.invalid = HostFunction<HostInvalid, kInOp>::Run;
  host.require = HostFunction<HostRequire, kInOp>::Run;
  host.set_shape = HostFunction<HostSetShape, kInOp>::Run;
  host.set_elements = HostFunction<HostSetElements, kInOp>::Run;
  host.set_view = HostFunction<HostSetView, kInOp>::Run;
  host.set_slice = HostFunction<HostSetSlice, kInOp>::Run;
  host.evaluate = HostFunction<HostEvaluate, kInOp>::Run;
  host.write = HostFunction<HostWrite, kInOp>::Run;
}

}  // namespace onnxfold
