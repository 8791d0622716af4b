#include "ir/utf8.h"

#include <gtest/gtest.h>

namespace onnxfold {
namespace {

TEST(Utf8, CharactersOfEveryLengthStay) {
  const std::string text = "a é 模 \U0010FFFF";
  EXPECT_EQ(AsUtf8(text), text);
  EXPECT_EQ(AsPrintable(text), text);
  EXPECT_EQ(AsUtf8(std::string("\n\0\x1b", 3)), std::string("\n\0\x1b", 3));
}

TEST(Utf8, EachByteOfAFaultIsReplaced) {
  // A stray tail, a cut character, overlong forms, a surrogate, and one past the last character.
  for (const std::string fault : {"\x80", "\xe6\xa8", "\xc0\xaf", "\xe0\x80\xaf", "\xf0\x80\x80\xaf",
                                  "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    std::string replaced = "é";
    for (size_t i = 0; i < fault.size(); ++i) replaced += "\uFFFD";
    EXPECT_EQ(AsUtf8("é" + fault + "z"), replaced + "z");
    EXPECT_EQ(AsPrintable(fault).size(), 4 * fault.size());
  }
}

TEST(Utf8, ControlsAndReorderingMarksAreNotPrintable) {
  EXPECT_EQ(AsPrintable("a\n\x7f\xc2\x9b\xe2\x80\x8fz"), R"(a\x0a\x7f\xc2\x9b\xe2\x80\x8fz)");
}

}  // namespace
}  // namespace onnxfold
