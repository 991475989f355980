// The parts of tools/io that the command's tests cannot reach, and those that must also hold on 32-bit Arm.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "lanewise.h"
#include "tools/io/error.h"
#include "tools/io/file.h"
#include "tools/io/npy.h"
#include "tools/io/tensor.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace lanewise::io {
namespace {

namespace fs = std::filesystem;

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kCorpus = "test/tools/fuzz/corpus";

template <typename T>
std::vector<T> elements(const Bytes& bytes) {
  const auto* first = reinterpret_cast<const T*>(bytes.data.get());
  return {first, first + (bytes.size / sizeof(T))};
}

// The fuzz target aborts if a reader breaks a promise, and ASan sees a read past these exactly sized buffers.
TEST(Readers, SurviveTheCorpusCutShortOrWithAByteChanged) {
  size_t files = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(kCorpus)) {
    const auto whole = elements<uint8_t>(map_file(entry.path()));
    EXPECT_EQ(LLVMFuzzerTestOneInput(whole.data(), whole.size()), 0);
    for (size_t i = 0; i < whole.size(); ++i) {
      const std::vector<uint8_t> cut(whole.data(), whole.data() + i);
      std::vector<uint8_t> changed = whole;
      changed[i] = '9';
      EXPECT_EQ(LLVMFuzzerTestOneInput(cut.data(), cut.size()), 0);
      EXPECT_EQ(LLVMFuzzerTestOneInput(changed.data(), changed.size()), 0);
    }
    ++files;
  }
  EXPECT_GT(files, 0U);
}

TEST(Readers, UndoFortranOrderAndByteOrder) {
  const Tensor tensor = read_npy(std::string(kCorpus) + "/fortran_big_endian.npy");
  EXPECT_EQ(tensor.datatype, lw_c64);
  EXPECT_THAT(tensor.dims, ElementsAre(2, 3));
  EXPECT_THAT(elements<float>(tensor.bytes), ElementsAre(0, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0));
}

TEST(Readers, PackNibblesLowFirst) {
  const int8_t codes[] = {1, -2, 7};
  const StoredTensor stored = parse_raw(view(lw_s8, {3}, codes).bytes, lw_s8, {3});
  const Tensor packed = load(stored, lw_s4);
  EXPECT_THAT(elements<uint8_t>(packed.bytes), ElementsAre(0xE1, 0x07));
  EXPECT_THAT(elements<int8_t>(unpack_nibbles(packed).bytes), ElementsAre(1, -2, 7));
}

TEST(Shapes, AreRefusedIfTheyOverflowEvenWhenEmpty) {
  EXPECT_EQ(byte_size(lw_u8, {PTRDIFF_MAX}), size_t{PTRDIFF_MAX});
  EXPECT_THAT([] { byte_size(lw_f16, {PTRDIFF_MAX}); }, ThrowsMessage<Error>(HasSubstr("overflows")));
  EXPECT_THAT([] { byte_size(lw_u8, {0, SIZE_MAX / 2, 4}); }, ThrowsMessage<Error>(HasSubstr("overflows")));
}

TEST(Printable, KeepsTextAndEscapesWhatSteersATerminal) {
  EXPECT_EQ(printable("層 é 🙂 a\\b"), "層 é 🙂 a\\b");
  EXPECT_EQ(printable(std::string("\033[2J\n\0\x7F", 7)), R"(\x1b[2J\x0a\x00\x7f)");
  EXPECT_EQ(printable("\xC2\x9B"), R"(\xc2\x9b)");                               // C1 control
  EXPECT_EQ(printable(std::string{'\xE2', '\x80', '\xAE'}), R"(\xe2\x80\xae)");  // Right-to-left override
  EXPECT_EQ(printable("\xC0\x9B"), R"(\xc0\x9b)");                               // Overlong escape
  EXPECT_EQ(printable("\xFF\xE5\xB1"), R"(\xff\xe5\xb1)");
}

TEST(Scratch, IsZeroedAndWritablePastTheHeapLimit) {
  const auto memory = allocate_scratch(kLargestHeapBlock + 1);
  memory.get()[kLargestHeapBlock] += 7;
  EXPECT_EQ(memory.get()[0], 0);
  EXPECT_EQ(memory.get()[kLargestHeapBlock], 7);
}

TEST(OutputFile, ChangesNothingUntilItIsCommitted) {
  const fs::path folder = testing::TempDir() + "lanewise-io-" + std::to_string(getpid());
  fs::create_directory(folder);
  const std::string path = folder / "out";
  {
    OutputFile first(path);
    first.write("kept");
    EXPECT_FALSE(fs::exists(path));
    first.commit();
    OutputFile second(path);
    second.write("abandoned");
  }
  EXPECT_EQ(map_file(path).text(), "kept");
  EXPECT_EQ(fs::remove_all(folder), 2U);  // The folder and one file.
}

}  // namespace
}  // namespace lanewise::io
