// Standard output and standard error: messages, colour and the progress bar.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace onnxfold::cli {

class Console {
 public:
  Console();

  // From now on Print goes to standard error.
  void LeaveOutputToData() { output_is_data_ = true; }
  bool output_is_terminal() const { return output_to_terminal_; }

  // Of what Print takes.
  bool colour() const;

  // To standard output, as it is.
  void Print(std::string_view text);
  // To standard error, escaped.
  void Warn(std::string_view message);
  void Fail(std::string_view message);

  // Draws a bar on standard error if that is a terminal, once the run has taken a second.
  void ShowProgress(std::string_view step, int64_t done, int64_t total);
  void ClearProgress();

 private:
  using Clock = std::chrono::steady_clock;

  void Say(const char* label, int colour, std::string_view message);

  const bool output_to_terminal_;
  const bool errors_to_terminal_;
  Clock::time_point next_draw_;
  bool bar_visible_ = false;
  bool output_is_data_ = false;
};

}  // namespace onnxfold::cli
