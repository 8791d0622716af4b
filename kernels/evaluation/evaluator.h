// Applies operators to facts: through a kernel, a function's body or ONNX's own inference.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/model.h"
#include "ir/schemas.h"
#include "kernels/op/call.h"
#include "kernels/op/registry.h"
#include "kernels/op/signature.h"

namespace onnxfold {

// Scalar operations that one fold may take, besides a few for each byte that it reads.
inline constexpr int64_t kMaxFoldWork = int64_t{1} << 31;

class RangeQuery;
struct ValueRange;

// One for each run.
class Evaluator {
 public:
  // `schemas` may be null.
  Evaluator(Model& model, const Registry& registry, Schemas* schemas, const FoldOptions& options);

  Inference Apply(const Call& call);
  // An op of ONNX's newest opset on constants, for a rule or a kernel that builds on another kernel.
  // Large results are recipes. Null if it is declined or invalid.
  Tensor Compute(std::string_view op, std::span<const Tensor> inputs,
                 std::span<const Attribute> attributes = {});

  const OpDef* Find(const OpType& op);
  // Null for an op that ONNX does not define in that opset.
  const Signature* SignatureOf(const OpType& op);
  // Of the whole model, as it was loaded.
  int64_t constant_bytes() const { return constant_bytes_; }
  Model& model() const { return model_; }
  Schemas* schemas() const { return schemas_; }
  const FoldOptions& options() const { return options_; }

  // Takes from the work that the whole run may do. False, taking nothing, if too little is left.
  bool Spend(int64_t work);
  bool ran_out_of_work() const { return ran_out_; }
  // Bounds the nesting of interpreted bodies. Each true answer is paired with a Leave.
  bool Descend();
  void Leave() { --nesting_; }

  // The bytes that one result, made from that many bytes of the model's constants, may take in memory.
  int64_t SizeLimit(int64_t source_bytes) const;

  // Merges in `before`, an earlier fact about the same value, gives the dims and elements that are
  // still unknown symbols, and puts the contents in their canonical form.
  void Complete(Fact& fact, const Fact* before);

 private:
  void RunKernel(const Call& call, const OpDef& definition, Inference& result);
  void FoldSplats(const Call& call, const OpDef& definition, Inference& result);
  void NarrowResults(const Call& call, Inference& result);
  void InferBySchema(const Call& call, Inference& result);
  void FoldByBody(const Call& call, Inference& result);
  void CallFunction(const Call& call, Inference& result);

  Model& model_;
  const Registry& registry_;
  Schemas* schemas_;
  FoldOptions options_;
  std::vector<std::optional<const OpDef*>> definitions_;                       // By OpType::index.
  std::vector<std::optional<ValueRange (*)(const RangeQuery&)>> range_rules_;  // Likewise.
  absl::flat_hash_map<const OpType*, std::unique_ptr<const Signature>> signatures_;
  int64_t constant_bytes_ = 0;
  int64_t memory_bytes_;
  int64_t work_left_;
  int64_t nested_work_left_ = 0;  // For all that one node of the model's own graphs has interpreted.
  int nesting_ = 0;
  bool ran_out_ = false;
};

}  // namespace onnxfold
