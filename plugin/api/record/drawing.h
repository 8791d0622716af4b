// What the HTML report shows beyond the public members of Report.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxfold/report.h"

namespace onnxfold {
inline namespace api {

struct Drawing {
  // An input or an output, with its type in each model that has it.
  struct Port {
    std::string name;
    std::string before;
    std::string after;
  };

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  int64_t opset_before = 0;
  int64_t opset_after = 0;
  std::string doc;
  std::string json;  // A Recording of web/report/recording.ts.
};

}  // namespace api
}  // namespace onnxfold
