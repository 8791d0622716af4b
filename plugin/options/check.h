// The one check of the options, whichever way they came in. What needs the model is checked where it is used.
#pragma once

#include "plugin/options/option_field.h"

namespace onnxfold {

Status CheckOptions(const text::Options& options);

}  // namespace onnxfold
