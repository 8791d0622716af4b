#include "plugin/cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "plugin/cli/escape.h"

namespace onnxfold::cli {
namespace {

std::string_view EnvironmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool IsTerminal(int descriptor) { return isatty(descriptor) == 1 && EnvironmentValue("TERM") != "dumb"; }

bool ColourAllowed() { return EnvironmentValue("NO_COLOR").empty(); }

}  // namespace

Console::Console()
    : output_to_terminal_(IsTerminal(STDOUT_FILENO)),
      errors_to_terminal_(IsTerminal(STDERR_FILENO)),
      next_draw_(Clock::now() + std::chrono::seconds(1)) {}

bool Console::colour() const {
  return (output_is_data_ ? errors_to_terminal_ : output_to_terminal_) && ColourAllowed();
}

void Console::Print(std::string_view text) {
  ClearProgress();
  std::FILE* stream = output_is_data_ ? stderr : stdout;
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

void Console::Warn(std::string_view message) { Say("warning", 33, message); }

void Console::Fail(std::string_view message) { Say("error", 31, message); }

void Console::Say(const char* label, int colour, std::string_view message) {
  ClearProgress();
  const std::string text = EscapeForTerminal(message);
  if (errors_to_terminal_ && ColourAllowed()) {
    std::fprintf(stderr, "onnxfold: \x1b[1;%dm%s:\x1b[0m %s\n", colour, label, text.c_str());
  } else {
    std::fprintf(stderr, "onnxfold: %s: %s\n", label, text.c_str());
  }
}

void Console::ShowProgress(std::string_view step, int64_t done, int64_t total) {
  if (!errors_to_terminal_ || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + std::chrono::milliseconds(100);
  constexpr int kCells = 30;
  const double share =
      total > 0 ? std::clamp(static_cast<double>(done) / static_cast<double>(total), 0.0, 1.0) : 0;
  const std::string filled(static_cast<size_t>(share * kCells), '#');
  std::fprintf(stderr, "\r[%-*s] %3.0f%% %.30s\x1b[K", kCells, filled.c_str(), share * 100,
               EscapeForTerminal(step).c_str());
  bar_visible_ = true;
}

void Console::ClearProgress() {
  if (bar_visible_) std::fputs("\r\x1b[K", stderr);
  bar_visible_ = false;
}

}  // namespace onnxfold::cli
