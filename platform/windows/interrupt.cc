#include "platform/interrupt.h"

#include <atomic>

#include "platform/windows/system.h"

namespace onnxfold {
namespace {

// A handler can reach nothing but a global.
std::atomic<bool> interrupted = false;

BOOL WINAPI NoteEvent(DWORD event) {
  interrupted = true;
  // When the console closes, the process ends as soon as this thread returns.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

InterruptGuard::InterruptGuard() { SetConsoleCtrlHandler(NoteEvent, TRUE); }

InterruptGuard::~InterruptGuard() {
  // Removing the handler waits for one that is running.
  if (!Interrupted()) SetConsoleCtrlHandler(NoteEvent, FALSE);
  if (Interrupted()) ExitProcess(STATUS_CONTROL_C_EXIT);
}

bool InterruptGuard::Interrupted() { return interrupted; }

}  // namespace onnxfold
