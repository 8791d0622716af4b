// What a run did, and what it left.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/diagnostic.h"

namespace onnxfold {

struct StepCount {
  std::string name;
  int64_t count = 0;  // Of the edits that it made.
  double seconds = 0;
};

// Nodes that stayed for one reason.
struct Leftover {
  std::string reason;  // "`seq` may be 0"
  std::string hint;    // A flag that would remove them, or empty.
  std::string op;
  std::vector<std::string> nodes;
};

class Node;

// An edit that a rule proposed at a node which is still there.
struct DeclinedEdit {
  std::string_view rule;
  std::string_view check;
  std::string detail;
  const Node* root = nullptr;
};

// How far the best match of a user's rule got.
struct NearMiss {
  int nodes = -1;  // Of the pattern that it matched.
  int stage = 0;   // How many of the steps that follow the last node it passed.
  std::string reason;
  std::string root;
};

struct RunLog {
  std::vector<StepCount> passes;  // In the pipeline's order.
  std::vector<StepCount> rules;   // Those that fired, with the driver's own steps.
  std::vector<DeclinedEdit> declined;
  std::vector<Diagnostic> diagnostics;
  std::vector<std::string> warnings;
  std::vector<std::string> assumptions;              // The user's, as they were recorded.
  std::vector<std::string> hints;                    // Flags that would remove many more nodes.
  std::vector<Leftover> leftovers;                   // With Settings::explain.
  std::map<std::string_view, NearMiss> near_misses;  // By rule, with Settings::explain.
  // A value's name in the file, and a rule that replaced it or changed its producer, in order of time.
  // Both views live as long as the model and the pipeline.
  std::vector<std::pair<std::string_view, std::string_view>> touched;
  int64_t visits = 0;       // Of the driver to a node.
  bool is_batched = false;  // --dynamic-batch has been applied.
};

}  // namespace onnxfold
