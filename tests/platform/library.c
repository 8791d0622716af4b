// A library for the tests to load.
#ifndef _WIN32
__attribute__((visibility("default")))
#endif
int Twice(int number) {
  return 2 * number;
}
