// Looks for a counter-example to a rule, by computing both sides on many small instances.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "ir/schemas.h"
#include "kernels/op/registry.h"
#include "passes/patterns/form.h"

namespace onnxfold::patterns {

struct Finding {
  enum Verdict : uint8_t { kHolds, kRefuted, kNotChecked };

  Verdict verdict = kHolds;
  int64_t instances = 0;  // On which the two sides were compared.
  std::string detail;     // The counter-example, in lines, or why there is no verdict.
};

struct CheckerSetup {
  const Registry& ops;
  std::function<std::unique_ptr<Schemas>(Model&)> make_schemas;  // May be empty.
  int64_t instances = 6000;  // For each form, where they are easy to find.
};

Finding CheckForm(const Form& form, const CheckerSetup& setup);

}  // namespace onnxfold::patterns
