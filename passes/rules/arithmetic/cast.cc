// Casts that change nothing, or that pass through a type which holds every value.
#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// Binary digits, without the sign.
int DigitsOf(DType type) {
  switch (type) {
    case DType::kBool:
      return 1;
    case DType::kBfloat16:
      return 8;
    case DType::kFloat16:
      return 11;
    case DType::kFloat:
      return 24;
    case DType::kDouble:
      return 53;
    default:
      return BitWidth(type) - (IsSignedInteger(type) ? 1 : 0);
  }
}

bool HoldsEveryValue(DType wide, DType narrow) {
  if (!IsPlainType(wide) || !IsPlainType(narrow)) return false;
  if (IsFloat(narrow)) return wide == narrow || (IsFloat(wide) && BitWidth(wide) > BitWidth(narrow));
  if (IsSignedInteger(narrow) && !IsSignedInteger(wide) && !IsFloat(wide)) return false;
  return DigitsOf(wide) >= DigitsOf(narrow);
}

// Sound: the first Cast keeps every value, so the second sees the same number either way.
bool SimplifyCast(Rewriter& rewriter, Node& node) {
  const DType to = DTypeFromCode(IntOf(node, "to", 0));
  const DType between = node.input(0)->fact.dtype;
  // A Cast to an 8-bit float saturates infinities, even of its own type.
  if (to == between && (IsPlainType(to) || to == DType::kString))
    return rewriter.Replace(node, node.input(0));

  const Node* inner = ProducerOf(node.input(0), "Cast");
  if (inner == nullptr || inner->input(0) == nullptr || !IsPlainType(to)) return false;
  Value* source = inner->input(0);
  const DType from = source->fact.dtype;
  if (!HoldsEveryValue(between, from)) return false;
  if (from == to) return rewriter.Replace(node, source);
  // Out of range, an integer wraps and a float does not.
  if (IsFloat(between) && !IsFloat(from) && IsInteger(to) && !HoldsEveryValue(to, from)) return false;
  rewriter.SetInput(node, 0, source);
  return true;
}

// Sound: CastLike is defined as a Cast to the type of its second operand.
bool ResolveCastLike(Rewriter& rewriter, Node& node) {
  const Fact& like = node.input(1)->fact;
  if (!like.is_tensor() || like.dtype == DType::kUndefined) return false;
  std::vector<Attribute> attributes(node.attributes.begin(), node.attributes.end());
  attributes.push_back(IntAttribute("to", static_cast<int64_t>(like.dtype)));
  return rewriter.Replace(node, NamedAfter(node, rewriter.Emit("Cast", {node.input(0)}, attributes)));
}

}  // namespace

void AddCastRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "remove-lossless-cast",
       .summary = "Removes a Cast to the same type, or through one that holds every value",
       .roots = {"Cast"},
       .apply = SimplifyCast,
       .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = "resolve-castlike",
                            .summary = "Turns a CastLike whose type is known into a Cast",
                            .roots = {"CastLike"},
                            .apply = ResolveCastLike,
                            .numerics = Numerics::kExact});
}

}  // namespace onnxfold
