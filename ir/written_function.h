// A function of a rule file, with what messages and manuals need of its text.
#pragma once

#include <string_view>

#include "ir/model.h"

namespace onnxfold {

struct WrittenFunction {
  const Function* function = nullptr;  // Each of its nodes has its line for a name.
  std::string_view doc;
  int line = 0;  // 0 if it did not come from text.
};

}  // namespace onnxfold
