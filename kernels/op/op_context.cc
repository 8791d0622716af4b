#include "kernels/op/op_context.h"

#include "kernels/evaluation/evaluator.h"

namespace onnxfold {

OpContext::OpContext(const Call& call, const OpDef& definition, const FoldOptions& options,
                     Evaluator* evaluator, Inference& result)
    : call_(call), definition_(definition), options_(options), evaluator_(evaluator), result_(result) {
  result_.outputs.resize(call.output_count);
}

ExprPool& OpContext::exprs() const { return evaluator_->model().exprs; }

std::string_view OpContext::Save(std::string_view text) const { return evaluator_->model().arena.Save(text); }

const Fact& OpContext::in(int i) const {
  static const Fact kOmitted;
  return has_input(i) ? *call_.inputs[i] : kOmitted;
}

const Attribute* OpContext::Find(std::string_view name, AttributeType type) {
  const Attribute* attribute = FindAttribute(call_.attributes, name);
  if (attribute == nullptr || attribute->type == type) return attribute;
  malformed_ = absl::InvalidArgumentError(Cat("its attribute '", name, "' has the wrong type"));
  return nullptr;
}

int64_t OpContext::Int(std::string_view name, int64_t otherwise) {
  const Attribute* attribute = Find(name, AttributeType::kInt);
  return attribute != nullptr ? attribute->i : otherwise;
}

float OpContext::Float(std::string_view name, float otherwise) {
  const Attribute* attribute = Find(name, AttributeType::kFloat);
  return attribute != nullptr ? attribute->f : otherwise;
}

std::string_view OpContext::String(std::string_view name, std::string_view otherwise) {
  const Attribute* attribute = Find(name, AttributeType::kString);
  return attribute != nullptr ? attribute->s : otherwise;
}

std::span<const int64_t> OpContext::IntList(std::string_view name) {
  const Attribute* attribute = Find(name, AttributeType::kInts);
  return attribute != nullptr ? attribute->ints : std::span<const int64_t>();
}

std::span<const float> OpContext::FloatList(std::string_view name) {
  const Attribute* attribute = Find(name, AttributeType::kFloats);
  return attribute != nullptr ? attribute->floats : std::span<const float>();
}

std::span<const std::string_view> OpContext::StringList(std::string_view name) {
  const Attribute* attribute = Find(name, AttributeType::kStrings);
  return attribute != nullptr ? attribute->strings : std::span<const std::string_view>();
}

Tensor OpContext::TensorAttribute(std::string_view name) {
  const Attribute* attribute = Find(name, AttributeType::kTensor);
  return attribute != nullptr && !attribute->tensors.empty() ? attribute->tensors[0]->tensor : Tensor();
}

Graph* OpContext::Subgraph(std::string_view name) {
  const Attribute* attribute = Find(name, AttributeType::kGraph);
  return attribute != nullptr && !attribute->graphs.empty() ? attribute->graphs[0] : nullptr;
}

ListOperand<Ints> OpContext::IntOperand(int input, std::string_view name) {
  if (!name.empty() && HasAttribute(name)) {
    const std::span<const int64_t> values = IntList(name);
    return {.present = true, .known = true, .values = {values.begin(), values.end()}};
  }
  if (!has_input(input)) return {};
  std::optional<Ints> values = in(input).IntConstants();
  if (!values) return {.present = true};
  return {.present = true, .known = true, .values = *std::move(values)};
}

ListOperand<Exprs> OpContext::ExprOperand(int input, std::string_view name) {
  if (const ListOperand<Ints> list = IntOperand(input, name); list.known || !list.present) {
    return {.present = list.present, .known = list.known, .values = ToExprs(list.values)};
  }
  if (std::optional<Exprs> elements = in(input).IntElements()) {
    return {.present = true, .known = true, .values = *std::move(elements)};
  }
  const int64_t count = in(input).StaticCount();
  if (count < 0 || count > kMaxElements) return {.present = true};
  return {.present = true, .known = true, .values = Exprs(count)};
}

Expr OpContext::IntScalar(int input) const {
  if (in(input).StaticCount() != 1) return Expr::Unknown();
  const std::optional<Exprs> elements = in(input).IntElements();
  return elements ? elements->front() : Expr::Unknown();
}

std::optional<double> OpContext::RealScalar(int input) const {
  const Tensor& tensor = in(input).constant;
  if (!tensor || tensor.count() != 1) return std::nullopt;
  if (!IsFloat(tensor.dtype()) && !IsIntegerOrBool(tensor.dtype())) return std::nullopt;
  double value = 0;
  ConvertElements(tensor.dtype(), tensor.Read().data(), DType::kDouble, &value, 1);
  return value;
}

absl::StatusOr<int> OpContext::Axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) return Invalid(Cat("axis ", axis, " is out of range for rank ", rank));
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

absl::StatusOr<Ints> OpContext::Axes(std::span<const int64_t> axes, int rank) {
  if (std::ssize(axes) > std::min(rank, 2 * kMaxRank)) {
    return Invalid(Cat(axes.size(), " axes are too many for rank ", rank));
  }
  Ints normalised;
  for (const int64_t given : axes) {
    ASSIGN_OR_RETURN(const int axis, Axis(given, rank));
    if (std::ranges::count(normalised, axis) > 0) return Invalid(Cat("axis ", given, " is repeated"));
    normalised.push_back(axis);
  }
  return normalised;
}

Outcome OpContext::RequireEqual(Expr a, Expr b, std::string_view what) {
  if (a == b || !a.known() || !b.known()) return Done();
  const bool holds = !ProvenUnequal(a, b) && (!call_.harvest || exprs().AssumeEqual(a, b));
  return holds ? Done() : Fails(Cat(what, " must be equal, but are ", a, " and ", b));
}

Outcome OpContext::RequireLe(Expr a, Expr b, std::string_view what) {
  if (!a.known() || !b.known() || ProvenLe(a, b)) return Done();
  const bool holds = !ProvenLt(b, a) && (!call_.harvest || exprs().AssumeLe(a, b));
  return holds ? Done() : Fails(Cat(what, ": ", a, " must be at most ", b));
}

Outcome OpContext::RequireRank(int input, int least, int most) {
  const int rank = in(input).rank();
  if (!in(input).has_shape()) return Declined("an input's rank is not known");
  if (rank >= least && rank <= most) return Done();
  const std::string wanted = least == most  ? Cat(least)
                             : rank < least ? Cat("at least ", least)
                                            : Cat("at most ", most);
  return Invalid(Cat("input ", input, " must have rank ", wanted, ", but has rank ", rank));
}

absl::StatusOr<Exprs> OpContext::BroadcastShapes(std::span<const Expr> a, std::span<const Expr> b) {
  if (a.size() < b.size()) std::swap(a, b);
  Exprs dims(a.begin(), a.end());
  for (size_t i = 0; i < b.size(); ++i) {
    Expr& dim = dims[a.size() - b.size() + i];
    const Expr left = dim;
    const Expr right = b[i];
    if (left == right || right == 1) continue;
    if (left == 1) {
      dim = right;
      continue;
    }
    if (!left.known() || !right.known()) {
      dim = Expr::Unknown();
      continue;
    }
    const bool left_fixed = ProvenUnequal(left, 1);
    const bool right_fixed = ProvenUnequal(right, 1);
    if (left_fixed && right_fixed) {
      RETURN_IF_ERROR(RequireEqual(left, right, "dims that are broadcast and are not 1"));
      dim = right.is_constant() ? right : left;
      continue;
    }
    // A table cut to the length n is min(n, limit). Past a limit above 1 the two would clash.
    const auto is_cut_to = [&](Expr table, Expr length) {
      const ExprNode* minimum = NodeOfKind(table, ExprKind::kMin);
      if (minimum == nullptr || minimum->terms.size() != 2) return false;
      const bool first = minimum->operand(0) == length;
      return (first || minimum->operand(1) == length) && ProvenLe(2, minimum->operand(first ? 1 : 0));
    };
    if (const bool cut_right = is_cut_to(right, left); cut_right || is_cut_to(left, right)) {
      dim = cut_right ? left : right;
      const ExprNode& table = *(cut_right ? right : left).node();
      const Expr limit = table.operand(table.operand(0) == dim ? 1 : 0);
      RETURN_IF_ERROR(RequireLe(dim, limit, "a length and the table that is cut to it"));
      continue;
    }
    dim = Broadcast(left, right);
  }
  return dims;
}

Outcome OpContext::Invalid(std::string rule, std::string check, std::vector<Diagnostic::Field> operands) {
  if (operands.empty()) {
    constexpr int kMostListed = 8;
    for (int i = 0; i < std::min(input_count(), kMostListed); ++i) {
      if (has_input(i)) operands.push_back({Cat("input ", i), ToString(in(i))});
    }
  }
  Outcome outcome = absl::FailedPreconditionError(rule);
  result_.diagnostic = std::make_unique<Diagnostic>(Diagnostic{.op = std::string(op().name),
                                                               .check = std::move(check),
                                                               .rule = std::move(rule),
                                                               .operands = std::move(operands)});
  return outcome;
}

Outcome OpContext::Fails(std::string rule) {
  result_.fails = true;
  return Invalid(std::move(rule));
}

Fact& OpContext::out(int i) {
  if (i < output_count()) return result_.outputs[i];
  while (i >= touched_output_count()) omitted_.push_back(std::make_unique<Fact>());
  return *omitted_[i - output_count()];
}

Fact& OpContext::SetShape(int i, DType type, Exprs dims) {
  Fact& fact = out(i);
  fact.kind = ValueKind::kTensor;
  fact.ranked = true;
  fact.dtype = type;
  fact.dims = std::move(dims);
  return fact;
}

Expr OpContext::DataDim(int output, int axis) {
  if (is_recipe()) return Expr::Unknown();
  const Value* before = call_.in_place ? call_.node->output(output) : nullptr;
  if (before != nullptr && before->fact.has_shape() && axis < before->fact.rank()) {
    const Expr dim = Resolve(before->fact.dims[axis]);
    if (dim.is_constant() || (dim.known() && dim.node()->scope <= exprs().scope())) return dim;
  }
  return exprs().NewDim();
}

int64_t OpContext::Count(int input) const {
  const int64_t count = in(input).StaticCount();
  return count < 0 ? kInt64Max : count;
}

int64_t OpContext::OutCount(int output) {
  const int64_t count = out(output).StaticCount();
  return count < 0 ? kInt64Max : count;
}

Outcome OpContext::Run() {
  Outcome outcome = definition_.kernel(*this);
  const bool keeps_contents = IsDeclined(outcome) && malformed_.ok();
  if (!malformed_.ok()) outcome = malformed_;
  if (outcome.ok()) outcome = FreezeWritten();
  if (!outcome.ok() && !keeps_contents) {
    for (Fact& fact : result_.outputs) fact.ClearContents();
  }
  return outcome;
}

}  // namespace onnxfold
