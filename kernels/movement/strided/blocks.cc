// Ops that permute axes: Transpose, and DepthToSpace and SpaceToDepth, which split them first.
#include <numeric>

#include "kernels/movement/contents.h"
#include "kernels/movement/dims.h"
#include "kernels/movement/families.h"
#include "kernels/movement/transfer.h"

namespace onnxfold::movement {
namespace {

StridedPlan PermutingPlan(const Ints& shape, const Ints& permutation) {
  const Placement source = RowMajor(shape);
  StridedPlan plan;
  for (const int64_t axis : permutation) {
    plan.box.push_back(shape[axis]);
    plan.from.strides.push_back(source.strides[axis]);
  }
  plan.to = RowMajor(plan.box);
  return plan;
}

// Whether only dims of 1 change places, so that no element moves.
bool KeepsElementOrder(std::span<const Expr> dims, const Ints& permutation) {
  int64_t last = -1;
  for (const int64_t axis : permutation) {
    if (dims[axis] == 1) continue;
    if (axis < last) return false;
    last = axis;
  }
  return true;
}

Outcome Transpose(OpContext& c) {
  const Fact& input = c.in(0);
  Ints permutation(input.rank());
  std::iota(permutation.rbegin(), permutation.rend(), 0);
  if (c.HasAttribute("perm")) {
    const std::span<const int64_t> listed = c.IntList("perm");
    if (!std::ranges::is_permutation(listed, permutation)) {
      return c.Invalid(Cat("perm ", listed, " is no permutation of ", input.rank(), " axes"));
    }
    permutation.assign(listed.begin(), listed.end());
  }
  Exprs dims;
  for (const int64_t axis : permutation) dims.push_back(input.dims[axis]);
  if (KeepsElementOrder(input.dims, permutation)) return SetView(c, std::move(dims));

  c.SetShape(0, input.dtype, std::move(dims));
  CarryContents(c, 0, [&](const Exprs& position) {
    Exprs origin(position.size());
    for (size_t axis = 0; axis < position.size(); ++axis) origin[permutation[axis]] = position[axis];
    return origin;
  });
  TransferStrided(c, [&] { return PermutingPlan(c.Shape(0), permutation); });
  return Done();
}

struct BlockLayout {
  int64_t size = 1;
  bool channel_first = false;  // In the depth axis, the channel varies more slowly than the block.
};

absl::StatusOr<BlockLayout> ReadBlockLayout(OpContext& c) {
  constexpr int64_t kMaxBlock = int64_t{1} << 31;
  RETURN_IF_ERROR(c.RequireRank(0, 4));
  const int64_t size = c.Int("blocksize", 0);
  const std::string_view mode = c.String("mode", "DCR");
  if (size < 1 || size > kMaxBlock) return c.Invalid(Cat("blocksize ", size, " is out of range"));
  if (mode != "DCR" && mode != "CRD") return c.Invalid(Cat("mode ", mode, " is neither DCR nor CRD"));
  return BlockLayout{size, mode == "CRD"};
}

absl::StatusOr<Expr> DivideIntoBlocks(OpContext& c, Expr dim, int64_t block) {
  RETURN_IF_ERROR(c.RequireEqual(FloorMod(dim, block), 0, "the remainder of a dim by the block, and 0"));
  return FloorDiv(dim, block);
}

Outcome DepthToSpace(OpContext& c) {
  ASSIGN_OR_RETURN(const BlockLayout layout, ReadBlockLayout(c));
  const Exprs& dims = c.in(0).dims;
  const int64_t block = layout.size;
  ASSIGN_OR_RETURN(const Expr channels, DivideIntoBlocks(c, dims[1], block * block));
  c.SetShape(0, c.in(0).dtype, {dims[0], channels, dims[2] * block, dims[3] * block});
  TransferStrided(c, [&] {
    const Ints in = c.Shape(0);
    const int64_t depth = channels.value();
    return layout.channel_first
               ? PermutingPlan({in[0], depth, block, block, in[2], in[3]}, {0, 1, 4, 2, 5, 3})
               : PermutingPlan({in[0], block, block, depth, in[2], in[3]}, {0, 3, 4, 1, 5, 2});
  });
  return Done();
}

Outcome SpaceToDepth(OpContext& c) {
  ASSIGN_OR_RETURN(const BlockLayout layout, ReadBlockLayout(c));
  const Exprs& dims = c.in(0).dims;
  const int64_t block = layout.size;
  ASSIGN_OR_RETURN(const Expr height, DivideIntoBlocks(c, dims[2], block));
  ASSIGN_OR_RETURN(const Expr width, DivideIntoBlocks(c, dims[3], block));
  c.SetShape(0, c.in(0).dtype, {dims[0], dims[1] * (block * block), height, width});
  TransferStrided(c, [&] {
    const Ints blocked{dims[0].value(), dims[1].value(), height.value(), block, width.value(), block};
    return PermutingPlan(blocked, layout.channel_first ? Ints{0, 1, 3, 5, 2, 4} : Ints{0, 3, 5, 1, 2, 4});
  });
  return Done();
}

}  // namespace

void RegisterBlockOps(Registry& registry) {
  constexpr OpSpec kSpec{.traits = kCopies | kKeepsType};
  registry.Add("Transpose", Transpose, kSpec);
  registry.Add("DepthToSpace", DepthToSpace, {.traits = kSpec.traits | kPerSample});
  registry.Add("SpaceToDepth", SpaceToDepth, {.traits = kSpec.traits | kPerSample});
}

}  // namespace onnxfold::movement
