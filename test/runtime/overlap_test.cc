// Setup refuses an output just if it shares a byte with its input, whatever their strides.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstdint>
#include <set>

#include "test/support/effort.h"
#include "test/support/operator.h"
#include "test/support/random.h"
#include "test/support/tensor.h"

namespace lanewise::test {
namespace {

std::set<const char*> bytes_of_view(const char* data, const Layout& layout, ptrdiff_t element_size) {
  std::set<const char*> bytes;
  const Strides strides = layout.strides();
  Dims index(strides.size());
  do {
    const char* element = data;
    for (size_t i = 0; i < index.size(); i++) element += static_cast<ptrdiff_t>(index[i]) * strides[i] * element_size;
    for (ptrdiff_t i = 0; i < element_size; i++) bytes.insert(element + i);
  } while (advance(index, layout.dims()));
  return bytes;
}

TEST(Overlap, IsFoundBetweenAnyTwoViews) {
  alignas(4) static char memory[4096];
  Random random(1);
  size_t counts[2] = {};
  for (int round = 0; round < by_effort(20000, 1000); round++) {
    const Dims dims = {1 + random.below(3), 1 + random.below(4), 1 + random.below(4)};
    const auto any_layout = [&] {
      return Layout(dims, {random.between(-40, 40), random.between(-12, 12), random.between(-3, 3)});
    };
    const Layout from = any_layout(), to = any_layout();
    Operator op;
    require(lw_create_unary_nd(lw_unary_convert, nullptr, plain(lw_f16), plain(lw_f32), nullptr, 0, op.out()));
    if (lw_reshape_unary_nd(op, from.get(), to.get()) != lw_status_success) continue;  // The output overlaps itself.

    char* const output = memory + sizeof(memory) / 2;
    const char* const input = output + ptrdiff_t{2} * random.between(-30, 30);
    const std::set<const char*> written = bytes_of_view(output, to, 4);
    bool overlaps = false;
    for (const char* byte : bytes_of_view(input, from, 2)) overlaps |= written.count(byte) != 0;
    const lw_status status = lw_setup_unary_nd(op, input, output);
    ASSERT_TRUE(overlaps ? invalid(status, {"output overlaps input"}) : succeeds(status)) << "round " << round;
    counts[overlaps ? 1 : 0]++;
  }
  EXPECT_GT(counts[0], 100U);
  EXPECT_GT(counts[1], 100U);
}

TEST(Overlap, IsFoundBetweenLongPaddedRows) {
  constexpr size_t kRows = 20000, kChannels = 4, kStride = 9;
  const Tensor memory(lw_f32, Dims{kRows + 1, kStride});
  auto* const data = static_cast<float*>(memory.data());
  Operator op;
  require(lw_create_unary_nc(lw_unary_abs, nullptr, plain(lw_f32), plain(lw_f32), nullptr, 0, op.out()));
  require(lw_reshape_unary_nc(op, kRows, kChannels, kStride, kStride));
  for (size_t offset = 0; offset <= kStride; offset++) {
    const bool is_valid = offset == 0 || (offset >= kChannels && offset + kChannels <= kStride);
    const lw_status status = lw_setup_unary_nc(op, data, data + offset);
    EXPECT_TRUE(is_valid ? succeeds(status) : invalid(status, {"overlaps"})) << offset;
  }
}

}  // namespace
}  // namespace lanewise::test
