#include "passes/shape/plan.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace onnxfold {
namespace {

void DescribeContents(Piece& piece) {
  if (piece.value == nullptr) return;
  const Fact& fact = piece.value->fact;
  piece.rank = fact.rank();
  if (fact.dtype == DType::kInt64 && fact.rank() <= 1) piece.elements = fact.elements;
}

}  // namespace

Piece* Plan::Given(Value* value) {
  Piece*& piece = given_[value];
  if (piece == nullptr) {
    piece = &pieces_.emplace_back(Piece{.kind = Piece::Kind::kGiven, .value = value, .adopted = true});
    DescribeContents(*piece);
  }
  return piece;
}

Piece* Plan::Constant(const Ints& numbers, int rank) {
  Piece*& piece = made_[{std::string_view(), Piece::Inputs(), numbers, rank}];
  if (piece == nullptr) {
    piece = &pieces_.emplace_back(Piece{.kind = Piece::Kind::kConstant,
                                        .numbers = numbers,
                                        .elements = ToExprs(numbers),
                                        .rank = rank,
                                        .adopted = true});
  }
  return piece;
}

Piece* Plan::Old(Value* value, Piece::Inputs inputs, int price) {
  Piece& piece = pieces_.emplace_back(
      Piece{.kind = Piece::Kind::kOld, .inputs = std::move(inputs), .value = value, .price = price});
  DescribeContents(piece);
  return &piece;
}

Piece* Plan::New(std::string_view op, Piece::Inputs inputs, Ints numbers, Exprs elements, int rank) {
  if (std::ranges::count(inputs, nullptr) > 0) return nullptr;
  Piece*& piece = made_[{op, inputs, numbers, rank}];
  if (piece == nullptr) {
    if (spare_.empty()) spare_.push_back(&pieces_.emplace_back());
    piece = drafts_.emplace_back(spare_.back());
    spare_.pop_back();
    *piece = {.op = op,
              .inputs = std::move(inputs),
              .numbers = std::move(numbers),
              .elements = std::move(elements),
              .rank = rank,
              .price = kNodePrice};
  }
  return piece;
}

Piece* Plan::Fill(Piece* shape, const Tensor& scalar) {
  int64_t bits = 0;
  std::memcpy(&bits, scalar.Read().data(), ElementWidth(scalar.dtype()));
  return New("ConstantOfShape", {shape}, {static_cast<int64_t>(scalar.dtype()), bits}, {}, 0);
}

int Plan::Price(Piece* piece) {
  if (piece == nullptr) return kUnaffordable;
  if (piece->adopted) return 0;
  ++visit_;
  int price = 0;
  pending_.assign(1, piece);
  while (!pending_.empty() && price < kUnaffordable) {
    Piece& next = *pending_.back();
    pending_.pop_back();
    if (std::exchange(next.visit, visit_) == visit_) continue;
    price += next.price;
    for (Piece* input : next.inputs) {
      if (!input->adopted) pending_.push_back(input);
    }
  }
  return std::min(price, kUnaffordable);
}

void Plan::Adopt(Piece* piece, absl::FunctionRef<void(Piece&)> adopted) {
  std::vector<Piece*> pending = {piece};
  while (!pending.empty()) {
    Piece& next = *pending.back();
    pending.pop_back();
    if (std::exchange(next.adopted, true)) continue;
    adopted(next);
    pending.insert(pending.end(), next.inputs.begin(), next.inputs.end());
  }
  for (Piece* draft : drafts_) {
    if (draft->adopted) continue;
    made_.erase({draft->op, draft->inputs, draft->numbers, draft->rank});
    spare_.push_back(draft);
  }
  drafts_.clear();
}

Value* Plan::Emit(Rewriter& rewriter, Piece& piece) {
  if (piece.value != nullptr) return piece.value;
  if (piece.kind == Piece::Kind::kConstant) {
    const Tensor vector = Tensor::Vector(piece.numbers);
    return rewriter.Constant(piece.rank == 0 ? vector.Reshaped({}) : vector);
  }
  // Pieces are emitted in the order of adoption, so this goes no deeper than one operand's own pieces.
  absl::InlinedVector<Value*, 4> inputs;
  for (Piece* input : piece.inputs) inputs.push_back(Emit(rewriter, *input));
  if (piece.op == "Unsqueeze" || piece.op == "Squeeze") {
    piece.value = rewriter.EmitWithAxes(piece.op, inputs[0], {0});
    return piece.value;
  }
  absl::InlinedVector<Attribute, 2> attributes;
  if (piece.op == "Concat") attributes = {IntAttribute("axis", 0)};
  if (piece.op == "Cast") attributes = {IntAttribute("to", piece.numbers[0])};
  if (piece.op == "ConstantOfShape") {
    const Tensor value = Tensor::Copy(DTypeFromCode(piece.numbers[0]), Ints{1}, &piece.numbers[1]);
    const std::array<const StoredTensor*, 1> stored = {
        rewriter.model().arena.New<StoredTensor>(StoredTensor{value})};
    return piece.value = rewriter.Emit(
               piece.op, inputs, {{.name = "value", .type = AttributeType::kTensor, .tensors = stored}});
  }
  if (piece.op == "Shape" && !piece.numbers.empty()) {
    attributes = {IntAttribute("start", piece.numbers[0]), IntAttribute("end", piece.numbers[1])};
  }
  piece.value = rewriter.Emit(piece.op, inputs, attributes);
  return piece.value;
}

}  // namespace onnxfold
