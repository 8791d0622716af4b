#include "kernels/numeric/types.h"

namespace onnxfold::numeric {

Outcome RequireOneType(OpContext& c, int first, int end) {
  for (int i = first + 1; i < end; ++i) {
    if (c.has_input(i) && c.in(i).dtype != c.in(first).dtype) {
      return c.Invalid("the operands must have one element type");
    }
  }
  return Done();
}

Outcome RequireAllInputs(OpContext& c) {
  for (int i = 0; i < c.input_count(); ++i) {
    if (!c.has_input(i)) return c.Invalid("no input may be omitted");
  }
  return Done();
}

Outcome RequireFloat(const OpContext& c) {
  return IsFloat(c.in(0).dtype) ? Done() : Declined("it is defined for floats only");
}

absl::StatusOr<DType> TypeAttribute(OpContext& c, std::string_view name, DType otherwise) {
  const int64_t code = c.Int(name, 0);
  const DType type = code == 0 ? otherwise : DTypeFromCode(code);
  if (type == DType::kUndefined) return Declined(Cat("`", name, "` names no known element type"));
  return type;
}

void SetTypeLike(OpContext& c, int output, DType type, const Fact& like) {
  if (like.has_shape()) {
    c.SetShape(output, type, like.dims);
  } else {
    c.out(output).kind = ValueKind::kTensor;
    c.out(output).dtype = type;
  }
}

}  // namespace onnxfold::numeric
