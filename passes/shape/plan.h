// Shape computations that are planned and priced before any of them is added to the graph.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "passes/edit/rewriter.h"

namespace onnxfold {

// A node, with its result: one that the graph has, or one that it could have.
struct Piece {
  using Inputs = absl::InlinedVector<Piece*, 2>;
  enum class Kind : uint8_t {
    kGiven,     // A value that stays whatever is planned.
    kConstant,  // Of `numbers`.
    kOld,       // A node that stays only if the plan uses it.
    kNew,       // Of `op`, with `numbers` for its attributes.
  };

  Kind kind = Kind::kNew;
  std::string_view op;
  Inputs inputs;
  Ints numbers;
  Value* value = nullptr;
  // What an int64 scalar or vector holds. Empty for any other value.
  Exprs elements;
  int rank = 1;

  int price = 0;
  bool adopted = false;  // The plan uses it, so it is free for later uses.
  uint32_t visit = 0;
  Piece* group = nullptr;
};

class Plan {
 public:
  static constexpr int kNodePrice = 1000;
  // Of two plans with as many nodes, the one that every runtime can run is better.
  static constexpr int kForeignNodePrice = kNodePrice + 1;
  static constexpr int kUnaffordable = 128 * kNodePrice;

  Piece* Given(Value* value);
  Piece* Constant(const Ints& numbers, int rank);
  Piece* Old(Value* value, Piece::Inputs inputs, int price);
  // Equal calls give the same piece.
  Piece* New(std::string_view op, Piece::Inputs inputs, Ints numbers, Exprs elements, int rank);
  // A ConstantOfShape, for a scalar of up to 8 bytes.
  Piece* Fill(Piece* shape, const Tensor& scalar);

  // Of all that it needs and that is not yet adopted, up to kUnaffordable, which is also that of null.
  int Price(Piece* piece);
  // Calls `adopted` for each piece that the plan did not use before. The new pieces that it still does not
  // use are forgotten: most are never needed, and would fill the memory.
  void Adopt(Piece* piece, absl::FunctionRef<void(Piece&)> adopted);
  // Adds the new nodes that it needs, at the rewriter's position.
  static Value* Emit(Rewriter& rewriter, Piece& piece);

  std::deque<Piece>& pieces() { return pieces_; }

 private:
  std::deque<Piece> pieces_;
  absl::flat_hash_map<const Value*, Piece*> given_;
  absl::flat_hash_map<std::tuple<std::string_view, Piece::Inputs, Ints, int>, Piece*> made_;
  std::vector<Piece*> drafts_;  // New since the last adoption.
  std::vector<Piece*> spare_;
  std::vector<Piece*> pending_;
  uint32_t visit_ = 0;
};

}  // namespace onnxfold
