// Recognises the files that are often mistaken for ONNX models.
#pragma once

#include <string_view>

#include "proto/form.h"

namespace onnxfold {

// What a file that failed to load as `form` is, and what to do about it. Empty if that is not known.
std::string_view ExplainForeignFile(std::string_view bytes, FileForm form);

}  // namespace onnxfold
