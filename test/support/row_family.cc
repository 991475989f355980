#include "test/support/row_family.h"

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "test/support/digest.h"
#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/rows.h"

namespace lanewise::test {
namespace {

Bytes random_rows(lw_format format, size_t count) { return encode_all(format, random_row(count, 0.3, 2)); }

}  // namespace

RowFamily::Operations RowFamily::row_operations(size_t channels, lw_format input, lw_format output) const {
  Operations operations = operations_for(channels);
  for (const auto& operation : operations) {
    operation->input = input;
    operation->output = output;
  }
  return operations;
}

void RowFamily::expect_the_committed_digests(const std::string& family) const {
  std::vector<Digest> digests(row_operations(1).size());
  for (const size_t channels : {1, 2, 3, 4, 5, 8, 15, 16, 17, 33, 64, 127, 128, 129, 384, 1031, 4500}) {
    // The widest row reaches far into exp's tail.
    const Bytes data = encode_all(kF32, random_row(2 * channels, 0.3, channels == 4500 ? 20 : 2));
    const Operations operations = row_operations(channels);
    for (size_t i = 0; i < operations.size(); i++) {
      digests[i].add(lw_f32, operations[i]->run(data, {2}).data(), 2 * channels);
    }
  }
  const Operations operations = row_operations(1);
  for (size_t i = 0; i < operations.size(); i++) {
    EXPECT_TRUE(matches_committed(family + '/' + operations[i]->name() + "/f32", digests[i]));
  }
}

// The library may take several short rows at once, so the batch is large enough for that, with a remainder.
void RowFamily::expect_each_row_as_alone_on_scalar() const {
  for (const size_t channels : channel_counts()) {
    const size_t batch_size = channels <= by_effort(130U, 16U) ? 19 : 2;
    const Bytes data = random_rows(kF32, batch_size * channels);
    for (const auto& operation : row_operations(channels)) {
      const Bytes results = operation->run(data, {batch_size});
      const ScopedIsa scalar("scalar");
      const Operator op = operation->make();
      Bytes expected;
      for (const uint8_t* row = data.data(); expected.size() < data.size(); row += channels * sizeof(float)) {
        const Bytes alone = operation->run(op, Bytes(row, row + channels * sizeof(float)));
        expected.insert(expected.end(), alone.begin(), alone.end());
      }
      ASSERT_TRUE(operation->same_outputs(data, expected, results)) << channels << " channels, on " << GetParam();
    }
  }
}

void RowFamily::expect_the_f32_result_rounded_once() const {
  for (const size_t channels : by_effort<std::vector<size_t>>({1, 5, 16, 67, 384, 1500, 9001}, {5, 150})) {
    const Operations in_f32 = row_operations(channels);
    for (const lw_format input : kNcFormats) {
      const Bytes data = random_rows(input, 2 * channels);
      for (size_t i = 0; i < in_f32.size(); i++) {
        const Row results = results_of(*in_f32[i], decode_all(input, data.data(), 2 * channels), 2);
        for (lw_format output : kNcFormats) {
          if (in_f32[i]->name() == "softmax") output.scale /= 64;  // Fine enough for probabilities.
          const Operations mixed = row_operations(channels, input, output);
          EXPECT_TRUE(mixed[i]->same_outputs(data, encode_all(output, results), mixed[i]->run(data, {2})));
        }
      }
    }
  }
}

void RowFamily::expect_the_same_strided_or_in_place() const {
  size_t turn = 0;
  for (const size_t channels : channel_counts()) {
    const size_t batch_size = channels < 100 ? by_effort(5, 2) : 2;
    if (light_effort() && channels > 200) continue;
    // F32, which may have kernels of its own, and each other pair in turn.
    for (const size_t pair : {size_t{0}, turn++ * 7 % 25}) {
      const lw_format input = kNcFormats[pair / 5];
      for (const auto& operation : row_operations(channels, input, kNcFormats[pair % 5])) {
        ASSERT_TRUE(same_in_every_placement(*operation, random_rows(input, batch_size * channels), batch_size));
      }
    }
  }
}

// Later passes over a long row must not read what an earlier one has written.
void RowFamily::expect_the_same_in_place_on_long_rows() const {
  const size_t channels = by_effort(40001, 4200);
  for (const size_t index : by_effort<std::vector<size_t>>({0, 1, 2, 3, 4}, {2})) {
    const lw_format format = kNcFormats[index];
    const Bytes data = random_rows(format, channels);
    for (const auto& operation : row_operations(channels, format, format)) {
      EXPECT_TRUE(
          operation->same_outputs(data, operation->run(data), operation->run(data, {1, 0, 0, Guard::kAfter, true})));
    }
  }
}

void RowFamily::expect_the_same_on_any_threads() const {
  if (light_effort() && GetParam() != available_isas().back()) GTEST_SKIP() << "on the best ISA, with light effort";
  const size_t total = by_effort(300000, 70000);
  for (const size_t batch_size : by_effort<std::vector<size_t>>({1, 3, 301, 30011}, {101})) {
    const size_t channels = total / batch_size;
    const lw_format format = batch_size == 3 ? kBf16 : kF32;
    const Bytes data = random_rows(format, batch_size * channels);
    for (const auto& operation : row_operations(channels, format, format)) {
      EXPECT_TRUE(same_on_threads(*operation, data, {batch_size, 3, 1}));
    }
  }
}

void RowFamily::expect_the_same_in_every_float_mode() const {
  constexpr size_t kChannels = 45;
  for (const lw_format format : kNcFormats) {
    for (const auto& operation : row_operations(kChannels, format, format)) {
      EXPECT_TRUE(same_in_every_float_mode(*operation, random_rows(format, 2 * kChannels), 2));
    }
  }
}

}  // namespace lanewise::test
