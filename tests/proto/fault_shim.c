// Preloaded into the command. At file operation number FAULT_AT, counted from the first file that is
// created, it raises the signal FAULT_SIGNAL, or without one fails as on a full disk.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int operations = -1;

static int Fails(void) {
  if (operations < 0 || operations++ != atoi(getenv("FAULT_AT"))) return 0;
  dprintf(STDOUT_FILENO, "fault\n");
  const int signal_number = atoi(getenv("FAULT_SIGNAL"));
  if (signal_number != 0) raise(signal_number);
  errno = ENOSPC;
  return signal_number == 0;
}

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int open(const char* path, int flags, ...) {
  if ((flags & O_CREAT) == 0) return NEXT(open)(path, flags);
  va_list rest;
  va_start(rest, flags);
  const int mode = va_arg(rest, int);
  va_end(rest);
  if (operations < 0) operations = 0;
  return Fails() ? -1 : NEXT(open)(path, flags, mode);
}

ssize_t write(int file, const void* bytes, size_t size) {
  return file > STDERR_FILENO && Fails() ? -1 : NEXT(write)(file, bytes, size);
}

int fsync(int file) { return Fails() ? -1 : NEXT(fsync)(file); }
int rename(const char* from, const char* to) { return Fails() ? -1 : NEXT(rename)(from, to); }

// A full disk does not stop a removal.
int unlink(const char* path) {
  Fails();
  return NEXT(unlink)(path);
}
