// Counts what a model holds, so that a report can compare it before and after.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "absl/functional/function_ref.h"
#include "ir/model.h"
#include "onnxfold/report.h"

namespace onnxfold {

struct Census {
  explicit Census(const Model& model);

  Report::Size size;
  std::map<std::string, int64_t> ops;
  // Of the structure, whatever the order of the nodes and the names of the values inside.
  size_t fingerprint = 0;
};

// Fills in the report's sizes, its ops and whether anything changed.
void CompareCensuses(const Census& before, const Census& after, Report& report);

// Each tensor that an initializer is stored as.
void ForEachStoredTensor(const Value& initializer, absl::FunctionRef<void(const Tensor&)> visit);

}  // namespace onnxfold
