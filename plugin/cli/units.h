// Sizes, counts and times as people write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onnxfold::cli {

std::string FormatBytes(int64_t bytes);
std::string FormatSeconds(double seconds);
// "-42%", "+3%", or "" for no change.
std::string FormatChange(int64_t before, int64_t after);
// "1 node", "2 nodes".
std::string FormatCount(int64_t count, std::string_view noun);

}  // namespace onnxfold::cli
