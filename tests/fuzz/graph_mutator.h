// Random edits to a model that leave it loadable, though seldom meaningful.
#pragma once

#include <string>
#include <string_view>

namespace onnxfold {

// From one serialised ModelProto to another. Now and then it starts anew, with one node of any op.
std::string MutateModel(std::string_view model, unsigned seed);

}  // namespace onnxfold
