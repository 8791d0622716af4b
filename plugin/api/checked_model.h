// What the command's --check found of one model. This is not part of the library's interface.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "onnxfold/report.h"

namespace onnxfold {

struct CheckedModel {
  bool passed() const { return report && !report->changed && report->unmet.empty(); }

  std::string file;
  std::optional<Report> report;
  Error error;  // Why there is no report.
};

// A Report that lists the models. Its other fields are those of an only model, or else the totals.
Result<std::string> CheckToJson(std::span<const CheckedModel> models);

}  // namespace onnxfold
