// What a rule proposes, and how it may be declined.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "ir/graph.h"

namespace onnxfold {

// How far the new values may be from the old ones. Each is weaker than the one before.
enum class Numerics : uint8_t {
  kExact,
  kSpecialValues,  // The same numbers, but a zero may change its sign, and a NaN may be passed over.
  kRounds,         // A float's last bits may move.
};

// What a user may ask for, and is then no reason to decline. Nothing waives a check of validity.
enum Waiver : uint8_t {
  kWaiveNumerics = 1 << 0,
  kWaiveQuantization = 1 << 1,
  kWaiveGrowth = 1 << 2,
  kWaiveRuntime = 1 << 3,
  kWaiveAll = 0xF,        // For a lowering, without which the model is of no use to whoever asked for it.
  kWaiveTarget = 1 << 4,  // Also for a lowering: an avoided op that it adds is lowered in its turn.
};

struct Edit {
  struct Replacement {
    Value* old;
    Value* value;
  };
  // A node that is edited in place, with what it had before.
  struct Change {
    Node* node;
    absl::InlinedVector<Value*, 4> inputs;
    absl::InlinedVector<Value*, 2> outputs;
    std::span<const Attribute> attributes;
  };

  bool empty() const { return replaced.empty() && changed.empty(); }

  // The proposal.
  std::vector<Replacement> replaced;
  std::vector<Change> changed;
  Numerics numerics = Numerics::kExact;
  uint8_t waivers = 0;
  bool is_fold = false;  // It stores a known result, and the store policy has weighed that.

  // What follows from it.
  std::vector<Node*> added;    // The last makes a replacement, or an operand of a changed node.
  std::vector<Node*> removed;  // Each after its users, so the first is the root of the pattern.
  std::vector<Value*> new_constants;
  std::vector<Value*> freed_constants;
};

struct Refusal {
  std::string_view check;  // Its name in the report.
  std::string detail;
};

}  // namespace onnxfold
