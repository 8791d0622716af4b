// Read before each of ONNX's files. Its parser turns to these four for a number that underflows, and the C
// library that MinGW links with lacks them.
#include <clocale>
#include <cstdlib>

#define _create_locale(category, name) reinterpret_cast<_locale_t>(1)
#define _free_locale(locale) (void)0
#define _strtof_l(text, end, locale) std::strtof(text, end)
#define _strtod_l(text, end, locale) std::strtod(text, end)

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#ifndef NOMINMAX
#define NOMINMAX
#endif
