#include "plugin/cli/console.h"

#include <algorithm>
#include <cstdio>
#include <string>

#include "absl/strings/str_format.h"
#include "platform/process.h"
#include "plugin/cli/escape.h"

namespace onnxfold::cli {
namespace {

bool CanDrawOn(std::FILE* stream) { return IsTerminal(stream) && EnvironmentVariable("TERM") != "dumb"; }

bool ColourAllowed() { return EnvironmentVariable("NO_COLOR").value_or("").empty(); }

}  // namespace

Console::Console()
    : output_to_terminal_(CanDrawOn(stdout)),
      errors_to_terminal_(CanDrawOn(stderr)),
      next_draw_(Clock::now() + std::chrono::seconds(1)) {}

bool Console::colour() const {
  return (output_is_data_ ? errors_to_terminal_ : output_to_terminal_) && ColourAllowed();
}

void Console::Print(std::string_view text) {
  ClearProgress();
  WriteText(output_is_data_ ? stderr : stdout, text);
}

void Console::Warn(std::string_view message) { Say("warning", 33, message); }

void Console::Fail(std::string_view message) { Say("error", 31, message); }

void Console::Say(const char* label, int colour, std::string_view message) {
  ClearProgress();
  const std::string text = EscapeForTerminal(message);
  if (errors_to_terminal_ && ColourAllowed()) {
    WriteText(stderr, absl::StrFormat("onnxfold: \x1b[1;%dm%s:\x1b[0m %s\n", colour, label, text));
  } else {
    WriteText(stderr, absl::StrFormat("onnxfold: %s: %s\n", label, text));
  }
}

void Console::ShowProgress(std::string_view step, int64_t done, int64_t total) {
  if (!errors_to_terminal_ || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + std::chrono::milliseconds(100);
  constexpr int kCells = 30;
  const double share =
      total > 0 ? std::clamp(static_cast<double>(done) / static_cast<double>(total), 0.0, 1.0) : 0;
  const std::string filled(static_cast<size_t>(share * kCells), '#');
  WriteText(stderr, absl::StrFormat("\r[%-*s] %3.0f%% %.30s\x1b[K", kCells, filled, share * 100,
                                    EscapeForTerminal(step)));
  bar_visible_ = true;
}

void Console::ClearProgress() {
  if (bar_visible_) WriteText(stderr, "\r\x1b[K");
  bar_visible_ = false;
}

}  // namespace onnxfold::cli
