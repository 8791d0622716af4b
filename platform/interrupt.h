// Holds back Ctrl-C and its kin while there are temporary files to remove.
#pragma once

namespace onnxfold {

// Outside its lifetime such a signal ends the process at once. Within it, the signal is noted, and
// ends the process when the guard is destroyed.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

  static bool Interrupted();
};

}  // namespace onnxfold
