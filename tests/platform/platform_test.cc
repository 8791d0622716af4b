#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "platform/child_process.h"
#include "platform/hints.h"
#include "platform/mapped_file.h"
#include "platform/paths.h"
#include "platform/process.h"
#include "platform/shared_library.h"
#include "platform/temporary_file.h"
#include "tests/new_folder.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Files : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder_); }

  static void Write(const fs::path& path, std::string_view bytes) {
    const auto file = TemporaryFile::Create(path, ".tmp").value();
    file->Reserve(1 << 20);
    ASSERT_TRUE(file->Append(bytes).ok());
    ASSERT_TRUE(file->Close(true).ok());
    ASSERT_EQ(file->RenameToTarget(), absl::OkStatus());
    ASSERT_TRUE(SyncFolder(path.parent_path()).ok());
  }

  int64_t EntryCount() const { return std::distance(fs::directory_iterator(folder_), {}); }

  const fs::path folder_ = NewFolder();
  const fs::path path_ = folder_ / PathFromText("веса.bin");
};

TEST_F(Files, BytesComeBackAsTheyWereWritten) {
  const std::string bytes = std::string(9000, '\n') + "\r\n\x1a end";
  Write(path_, bytes);
  const auto file = MappedFile::Open(path_).value();
  file->Evict(100, 8500);
  EXPECT_EQ(file->bytes(), bytes);
  std::string end(3, ' ');
  ASSERT_TRUE(file->Read(9004, std::as_writable_bytes(std::span(end))).ok());
  EXPECT_EQ(end, "end");
}

TEST_F(Files, AMappedFileIsReplacedAndStillReadable) {
  Write(path_, "old");
  {
    const auto old = MappedFile::Open(path_).value();
    Write(path_, "newer");
    const auto newer = MappedFile::Open(path_).value();
    Write(path_, "newest");
    EXPECT_EQ(old->bytes(), "old");
    EXPECT_EQ(newer->bytes(), "newer");
    EXPECT_EQ(MappedFile::Open(path_).value()->bytes(), "newest");
  }
  EXPECT_EQ(EntryCount(), 1);
}

TEST_F(Files, AFileThatIsNotRenamedGoes) {
  EXPECT_TRUE(TemporaryFile::Create(path_, ".tmp").value()->Append("bytes").ok());
  EXPECT_EQ(EntryCount(), 0);
}

TEST_F(Files, AnEmptyFileOpens) {
  Write(path_, "");
  EXPECT_EQ(MappedFile::Open(path_).value()->bytes(), "");
}

TEST_F(Files, ErrorsNameTheFile) {
  EXPECT_THAT(MappedFile::Open(path_).status().ToString(), HasSubstr("веса.bin"));
  EXPECT_THAT(MappedFile::Open(folder_).status().ToString(), HasSubstr("not a regular file"));
  EXPECT_THAT(TemporaryFile::Create(path_ / "below", ".tmp").status().ToString(), HasSubstr("below"));
}

TEST(Paths, TextIsUtf8) {
  EXPECT_EQ(PathFromText("é模😀"), fs::path(u8"é模😀"));
  EXPECT_EQ(fs::path(u8"é模😀").string(), "é模😀");
}

TEST_F(Files, AFileHasOneRealPath) {
  Write(path_, "");
  fs::create_directory(folder_ / "aside");
  std::error_code error;
  const fs::path real = RealPath(folder_ / "aside" / ".." / path_.filename(), error);
  EXPECT_FALSE(error);
  EXPECT_EQ(real, RealPath(folder_, error) / path_.filename());
  EXPECT_EQ(RealPath(folder_ / "absent", error), fs::path());
  EXPECT_TRUE(error);
}

TEST_F(Files, ALibraryLoadsFromAnyPath) {
  fs::copy_file(TEST_LIBRARY, path_);
  const SharedLibrary library = SharedLibrary::Load(path_).value();
  EXPECT_EQ(reinterpret_cast<int (*)(int)>(library.Find("Twice"))(21), 42);
  EXPECT_EQ(library.Find("Thrice"), nullptr);
  EXPECT_FALSE(SharedLibrary::Load(folder_ / "absent").ok());
}

TEST(Hints, ChangeNoByte) {
  std::vector<std::byte> block(1 << 16, std::byte{7});
  KeepFreedMemory();
  AskForHugePages(block);
  PrefaultPages(block);
  EXPECT_THAT(block, testing::Each(std::byte{7}));
}

TEST(Process, KnowsItsSurroundings) {
  EXPECT_GT(PhysicalMemoryBytes(), 1 << 26);
  EXPECT_NE(EnvironmentVariable("PATH"), std::nullopt);
  EXPECT_EQ(EnvironmentVariable("ONNXFOLD_NOT_SET"), std::nullopt);
}

TEST(ChildProcess, AnswersAndEnds) {
  const bool is_windows = fs::path::preferred_separator == '\\';
  const auto child = ChildProcess::Start({is_windows ? "find" : "grep", "quest"}).value();
  child->Send("request\n");
  std::string reply;
  while (const std::optional<std::string> bytes = child->Receive()) reply += *bytes;
  EXPECT_THAT(reply, testing::StartsWith("request"));
  EXPECT_EQ(child->Wait(), "exit status 0");
}

// Matrix products rest on it where the processor has no such instruction.
TEST(FusedMultiplyAdd, RoundsOnce) {
  // Each product lies halfway between two numbers, and a tiny addend decides.
  const volatile float a = 1 + 0x1p-12F;
  EXPECT_EQ(std::fma(a, a, 0x1p-100F), 1 + 0x1p-11F + 0x1p-23F);
  EXPECT_EQ(std::fma(a, -a, 0x1p-100F), -1 - 0x1p-11F);
  const volatile double b = 1 + 0x1p-26;
  EXPECT_EQ(std::fma(b, 1 + 0x1p-27, 0x1p-900), 1 + 0x3p-27 + 0x1p-52);
  EXPECT_EQ(std::fma(b, -1 - 0x1p-27, 0x1p-900), -1 - 0x3p-27);
}

}  // namespace
}  // namespace onnxfold
