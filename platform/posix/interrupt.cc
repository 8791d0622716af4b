#include "platform/interrupt.h"

#include <atomic>
#include <csignal>

namespace onnxfold {
namespace {

// A signal handler can reach nothing but a global.
std::atomic<int> pending_signal = 0;

void NoteSignal(int number) { pending_signal = number; }

// Leaves alone a signal that the caller ignores, as nohup does.
void SwapHandlers(void (*from)(int), void (*to)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != from) continue;
    action.sa_handler = to;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

InterruptGuard::InterruptGuard() { SwapHandlers(SIG_DFL, NoteSignal); }

InterruptGuard::~InterruptGuard() {
  SwapHandlers(NoteSignal, SIG_DFL);
  if (Interrupted()) std::raise(pending_signal);
}

bool InterruptGuard::Interrupted() { return pending_signal != 0; }

}  // namespace onnxfold
