// Tensors whose element counts do not fit in 32 bits.
#include <gtest/gtest.h>
#include <lanewise.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "test/quantize/checker.h"
#include "test/support/effort.h"

namespace lanewise::test {
namespace {

constexpr size_t kWindow = size_t{4} << 20;

// Gigabytes of addresses that cost two windows of memory. The last window is its own; all before it are one.
class FoldedMemory {
 public:
  explicit FoldedMemory(size_t windows) : size_(windows * kWindow) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
    if (file == nullptr || ftruncate(fileno(file.get()), kWindow) != 0) throw std::bad_alloc();
    data_ = map(nullptr, size_, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    for (size_t i = 0; i + 1 < windows; i++)
      map(data_ + i * kWindow, kWindow, MAP_SHARED | MAP_FIXED, fileno(file.get()));
  }
  FoldedMemory(const FoldedMemory&) = delete;
  FoldedMemory& operator=(const FoldedMemory&) = delete;
  ~FoldedMemory() { munmap(data_, size_); }

  uint8_t* data() const { return data_; }

 private:
  static uint8_t* map(void* address, size_t size, int flags, int descriptor) {
    void* pages = mmap(address, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    return static_cast<uint8_t*>(pages);
  }

  size_t size_;
  uint8_t* data_;
};

TEST(HugeTensors, QuantizeReachesTheLastElement) {
  if (light_effort() || sizeof(size_t) < 8) GTEST_SKIP() << "needs full effort and 64-bit addresses";
  constexpr size_t kColumns = 128;
  constexpr size_t kLastRow = size_t{1} << 31;  // The offset of the last 128 codes.
  const std::vector<float> ones(kColumns, 1);
  const float scale = 0.5F;
  const Dims dims{kLastRow / kColumns + 1, kColumns};
  const FoldedMemory codes(kLastRow / kWindow + 1);

  Operator op;
  ASSERT_TRUE(succeeds(create({Direction::kQuantize, per_tensor(), lw_convention_pytorch}, lw_f32, lw_s8, op.out())));
  ASSERT_TRUE(succeeds(lw_reshape_quantize_nd(op, Layout(dims, {0, 1}).get(), nullptr, Layout(dims).get())));
  ASSERT_TRUE(succeeds(lw_setup_quantize_nd(op, ones.data(), &scale, nullptr, codes.data())));
  ASSERT_TRUE(succeeds(run_here(op)));

  const std::vector<uint8_t> twos(kWindow, 2);
  EXPECT_EQ(std::memcmp(codes.data(), twos.data(), kWindow), 0);
  EXPECT_EQ(std::memcmp(codes.data() + kLastRow, twos.data(), kColumns), 0);
  EXPECT_EQ(codes.data()[kLastRow + kColumns], 0);
}

}  // namespace
}  // namespace lanewise::test
