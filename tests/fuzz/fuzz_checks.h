// What must hold for any input, besides that the sanitizers stay silent.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>

#include "onnxfold/onnxfold.h"
#include "proto/model_io.h"

namespace onnxfold {

inline std::string_view AsText(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline void Require(bool holds, std::string_view claim, std::string_view detail = {}) {
  if (holds) return;
  std::cerr << "Does not hold: " << claim << "\n" << detail << "\n";
  std::abort();
}

// Each bit turns on one option.
inline Options OptionsFromBits(uint64_t bits) {
  Options options;
  options.threads = 1;
  for (bool* flag :
       {&options.exact, &options.fold_dequantize, &options.inline_functions, &options.no_reshape_zero,
        &options.lower_dialects, &options.freeze_initializers, &options.explain, &options.memory}) {
    *flag = (bits & 1) != 0;
    bits >>= 1;
  }
  return options;
}

// A run refuses its input as bad, or gives a model that loads.
inline void CheckSimplifies(std::string_view model, const Options& options) {
  std::string result;
  const Result<Report> report = SimplifyBytes(model, result, options);
  if (!report.ok()) {
    Require(report.error().kind != Error::Kind::kInternal, "no input is an internal error",
            report.error().message);
    return;
  }
  const auto loaded = LoadModelFromBytes(result);
  Require(loaded.ok(), "the result loads", loaded.status().ToString());
}

// Under the default options, or under those that the model's size picks.
inline void CheckSimplifies(std::string_view model) {
  CheckSimplifies(model, OptionsFromBits(model.size() % 2 == 0 ? 0 : model.size() / 2));
}

}  // namespace onnxfold
