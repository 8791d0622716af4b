#include "plugin/cli/units.h"

#include <array>
#include <cmath>

#include "absl/strings/str_format.h"

namespace onnxfold::cli {

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1024) return absl::StrFormat("%d B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return absl::StrFormat("%.1f %s", size, kUnits[unit]);
}

std::string FormatSeconds(double seconds) {
  return seconds < 1 ? absl::StrFormat("%.1f ms", seconds * 1000) : absl::StrFormat("%.2f s", seconds);
}

std::string FormatChange(int64_t before, int64_t after) {
  if (before == after) return "";
  if (before == 0) return "new";
  const double percent = 100 * static_cast<double>(after - before) / static_cast<double>(before);
  // Rounding toward zero keeps -100% for what is wholly gone.
  if (std::abs(percent) >= 1) return absl::StrFormat("%+.0f%%", std::trunc(percent));
  return std::abs(percent) >= 0.1 ? absl::StrFormat("%+.1f%%", percent) : "";
}

std::string FormatCount(int64_t count, std::string_view noun) {
  return absl::StrFormat("%d %s%s", count, noun, count == 1 ? "" : "s");
}

}  // namespace onnxfold::cli
