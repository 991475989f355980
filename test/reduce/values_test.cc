// The results of each reduction, over any axes and layouts.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <string>
#include <vector>

#include "test/reduce/checker.h"
#include "test/reference/kinds.h"
#include "test/support/digest.h"
#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/random_cases.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

using ReduceKind = testing::TestWithParam<lw_reduce_kind>;
INSTANTIATE_TEST_SUITE_P(, ReduceKind, testing::ValuesIn(reduce_kinds()),
                         [](const auto& kind) { return std::string(lw_reduce_name(kind.param)); });

// `count` reductions of `length` elements, which are either a matrix's rows or its columns.
testing::AssertionResult matches_as_rows_and_columns(Random& random, lw_reduce_kind kind, const ReduceFormats& formats,
                                                     size_t count, size_t length) {
  const Tensor rows(formats.input, Dims{count, length}, random.pick(kGuards));
  fill_for_reduction(random, rows, count);
  const ReduceCall of_rows(kind, rows, {formats.output, Dims{count, 1}});
  const Tensor expected = reference(of_rows);
  if (auto result = writes(of_rows, {expected}); !result || count == 1) return result;
  const Tensor columns = rows.permuted({1, 0}).copy_as(Dims{length, count}, random.pick(kGuards));
  return writes(ReduceCall(kind, columns, {formats.output, Dims{1, count}}), {expected});
}

TEST(Reduce, TakesAnyTypesAxesAndStrides) {
  EXPECT_TRUE(on_random_cases(1800, 150, [](Random& random, const Dims& dims) {
    const lw_reduce_kind kind = random.one_in(4) ? lw_reduce_sum : random.pick(reduce_kinds());
    const ReduceFormats formats = random_formats(random, kind);
    const bool reduces_all = random.one_in(8);
    Dims kept = dims;
    for (size_t& size : kept) {
      if ((size != 0 || reduces_nothing(kind)) && (reduces_all || random.one_in(2))) size = 1;
    }
    const Tensor input = random_placement(random, formats.input, dims, Role::kInput);
    return matches_on_random_values(random,
                                    {kind, input, random_placement(random, formats.output, kept, Role::kOutput)});
  }));
}

TEST_P(ReduceKind, GivesAColumnTheBitsOfARowAtEveryLength) {
  Random random(GetParam());
  Dims lengths = by_effort<Dims>({255, 256, 257, 511, 513, 1023, 1025, 2047, 2048, 2049, 4097, 8193}, {1100});
  for (size_t length = 1; length <= 140; length += by_effort(length < 70 ? 1 : 7, 23)) lengths.push_back(length);
  for (const size_t length : lengths) {
    const size_t count = length > 1000 ? random.pick({2, 9}) : random.pick({2, 3, 8, 17, 35, 70});
    ASSERT_TRUE(matches_as_rows_and_columns(random, GetParam(), random_formats(random, GetParam()), count, length));
  }
}

// Kernels take neighbouring rows in groups: a register's worth along, and several hundred across.
TEST_P(ReduceKind, TakesManyRowsAtOnce) {
  Random random(200 + GetParam());
  for (const size_t length : by_effort<Dims>({2, 3, 4, 5, 9, 23, 24, 49, 64, 130, 300}, {3, 70})) {
    const size_t count = by_effort<size_t>(random.pick({512, 531, 1100}), length == 3 ? 531 : 35);
    ASSERT_TRUE(matches_as_rows_and_columns(random, GetParam(), random_formats(random, GetParam()), count, length));
  }
}

// The plain instructions of x86 take the zeros for equal, and lose some NaNs.
TEST(Reduce, FindsTheOneOtherZeroOrNanOfALongRow) {
  for (const lw_reduce_kind kind : {lw_reduce_min, lw_reduce_max}) {
    const double better_zero = kind == lw_reduce_min ? -0.0 : 0.0;
    for (const double needle : {better_zero, kNan, -kNan}) {
      const size_t length = by_effort(150, 70);
      const Tensor input = Tensor(lw_f32, Dims{length, length}).fill({-better_zero});
      for (size_t n = 0; n < length; n++) input.set(n * length + n, needle);
      for (const Dims& kept : {Dims{length, 1}, Dims{1, length}}) {
        const Tensor expected = Tensor(lw_f32, kept).fill({needle});
        EXPECT_TRUE(writes(ReduceCall(kind, input, expected.blank()), {expected}));
      }
    }
  }
}

TEST(Sum, OfNegativeZerosIsPositiveInEveryLayout) {
  for (const size_t length : {16, 49, 128, 300}) {
    const Tensor input = Tensor(lw_f32, Dims{length, length + 64}).fill({-0.0});
    for (const Dims& kept : {Dims{length, 1}, Dims{1, length + 64}}) {
      const Tensor expected = Tensor(lw_f32, kept).fill({0.0});
      EXPECT_TRUE(writes(ReduceCall(lw_reduce_sum, input, expected.blank()), {expected}));
    }
  }
}

// Up to 65,536 codes are summed in 32 bits and pass through F32, which holds them only just.
TEST(Sum, OfCodesIsExactAtTheEndsOfTheirRange) {
  for (const size_t length : by_effort<Dims>({257, 65536, 65537, 70001}, {257})) {
    for (const int32_t zero_point : {-128, 127}) {
      const Tensor rows = Tensor(lw_format{lw_qs8, 1, zero_point}, Dims{17, length}).fill({-1.0 - zero_point});
      const Tensor expected = Tensor(lw_f32, Dims{17, 1}).fill({(zero_point < 0 ? 255.0 : -255.0) * length});
      EXPECT_TRUE(writes(ReduceCall(lw_reduce_sum, rows, expected.blank()), {expected}));
      EXPECT_TRUE(writes(ReduceCall(lw_reduce_sum, rows.view({{17, length}, {1, 17}}), expected.blank()), {expected}));
    }
  }
}

// Long reductions are cut into parts, which threads share.
TEST_P(ReduceKind, GivesALongColumnTheBitsOfARow) {
  Random random(100 + GetParam());
  for (const size_t length : by_effort<Dims>({16385, 32768, 70001}, {17000})) {
    ASSERT_TRUE(matches_as_rows_and_columns(random, GetParam(), random_formats(random, GetParam()), 2, length));
  }
}

// Each row has its one decisive element at another position, and a second one later that must not count.
TEST_P(ReduceKind, FindsOneElementAtEveryPosition) {
  const size_t length = by_effort(150, 37);
  const bool seeks_zero = GetParam() == lw_reduce_all;
  const double needle = seeks_zero ? 0 : (GetParam() == lw_reduce_min || GetParam() == lw_reduce_argmin ? -9 : 9);
  for (const lw_datatype type : {lw_f32, lw_f16, lw_bf16, lw_qs8, lw_bool, lw_s8, lw_s16, lw_s32, lw_s64}) {
    for (const lw_datatype output : {type, lw_s64, lw_bool}) {
      if (!is_valid(GetParam(), type, output)) continue;
      const Tensor input = Tensor(unit_format(type), Dims{length, length}).fill({seeks_zero ? 1.0 : 0.0});
      for (size_t n = 0; n < length; n++) {
        const double value = is_float(type) && n % 3 == 0 && !seeks_zero ? kNan : needle;
        input.set(n * length + n, value);
        if (n % 2 == 0) input.set(n * length + (n + length) / 2, value);
      }
      ASSERT_TRUE(matches_reference({GetParam(), input, {unit_format(output), Dims{length, 1}}}));
      ASSERT_TRUE(matches_reference({GetParam(), input, {unit_format(output), Dims{1, length}}}));
      break;
    }
  }
}

// Plain F32 sums miss the bound here, most of all when the terms are equal.
TEST(Sum, KeepsItsBoundAndItsBitsPastAMillionElements) {
  const size_t length = by_effort<size_t>((1 << 20) + 77, 40001);
  Random random(1);
  const Tensor columns(lw_f32, Dims{length, 2});
  auto* values = static_cast<float*>(columns.data());
  for (size_t i = 0; i < length; i++) {
    values[2 * i] = 0.1F;
    values[2 * i + 1] = static_cast<float>(random.normal());
  }
  EXPECT_TRUE(matches_reference({lw_reduce_sum, columns, {lw_f32, Dims{1, 2}}}));
  // One reduction, through two axes that cannot be merged.
  EXPECT_TRUE(matches_reference({lw_reduce_mean, columns.permuted({1, 0}), {lw_f32, Dims{1, 1}}}));
}

// The output for one row of stored values.
testing::AssertionResult reduces_to(lw_reduce_kind kind, const Tensor& row, lw_datatype output, double result) {
  const Tensor expected = Tensor(output, Dims{1}).fill({result});
  return writes(ReduceCall(kind, row, expected.blank()), {expected});
}

Tensor row_of(lw_datatype type, const std::vector<double>& values) {
  return Tensor(type, Dims{values.size()}).fill(values);
}

TEST(Sum, OfIntegersIsExactUntilS64Wraps) {
  const size_t length = by_effort(300000, 70000);
  for (const lw_datatype type : {lw_s8, lw_u8, lw_s16, lw_s32, lw_bool}) {
    const double value = lowest_value(type) < 0 ? lowest_value(type) : highest_value(type);
    EXPECT_TRUE(reduces_to(lw_reduce_sum, Tensor(type, Dims{length}).fill({value}), lw_s64, value * length));
  }
  EXPECT_TRUE(reduces_to(lw_reduce_sum, row_of(lw_s64, {0x1p62, 0x1p62, 0x1p62}), lw_s64, -0x1p62));
}

TEST(Sum, OfOneRepeatedElementIsTheSameWhenThreadsShareIt) {
  const size_t length = by_effort(1 << 20, 40000);
  const Tensor repeated = Tensor(lw_s32, Layout({length}, {0})).fill({3});
  EXPECT_TRUE(reduces_to(lw_reduce_sum, repeated, lw_s64, 3.0 * length));
}

TEST(Sum, IsAnF32ResultNarrowedOnce) {
  EXPECT_TRUE(reduces_to(lw_reduce_sum, Tensor(lw_f16, Dims{4096}).fill({1}), lw_f16, 4096));
  EXPECT_TRUE(reduces_to(lw_reduce_mean, row_of(lw_f16, {60000, 60000}), lw_f16, 60000));
  EXPECT_TRUE(reduces_to(lw_reduce_sum, row_of(lw_f16, {60000, 60000}), lw_f16, kInfinity));
}

TEST(Reduce, TreatsZerosAndNanAsStated) {
  for (const lw_datatype type : {lw_f32, lw_f16, lw_bf16}) {
    EXPECT_TRUE(reduces_to(lw_reduce_sum, row_of(type, {-0.0}), type, 0.0));
    EXPECT_TRUE(reduces_to(lw_reduce_sum, row_of(type, {-0.0, -0.0}), type, 0.0));
    EXPECT_TRUE(reduces_to(lw_reduce_sum, row_of(type, {kInfinity, 1, -kInfinity}), type, kNan));
    EXPECT_TRUE(reduces_to(lw_reduce_min, row_of(type, {0.0, -0.0, 0.0}), type, -0.0));
    EXPECT_TRUE(reduces_to(lw_reduce_max, row_of(type, {-0.0, 0.0, -0.0}), type, 0.0));
    EXPECT_TRUE(reduces_to(lw_reduce_max, row_of(type, {kInfinity, kNan, 1}), type, kNan));
    EXPECT_TRUE(reduces_to(lw_reduce_argmin, row_of(type, {1, 0.0, -0.0}), lw_s64, 1));
    EXPECT_TRUE(reduces_to(lw_reduce_argmax, row_of(type, {-1, -0.0, 0.0}), lw_s64, 1));
    EXPECT_TRUE(reduces_to(lw_reduce_argmax, row_of(type, {-kInfinity, -kInfinity}), lw_s64, 0));
    EXPECT_TRUE(reduces_to(lw_reduce_argmax, row_of(type, {kInfinity, 2, kNan, kNan}), lw_s64, 2));
    EXPECT_TRUE(reduces_to(lw_reduce_all, row_of(type, {kNan, ulp(type, 0)}), lw_bool, 1));
    EXPECT_TRUE(reduces_to(lw_reduce_any, row_of(type, {-0.0, 0.0}), lw_bool, 0));
  }
}

TEST(Reduce, GivesItsIdentityForNoElements) {
  const Tensor nothing(lw_f32, Dims{0});
  EXPECT_TRUE(reduces_to(lw_reduce_sum, nothing, lw_f32, 0));
  EXPECT_TRUE(reduces_to(lw_reduce_sum, {lw_s32, Dims{0}}, lw_s64, 0));
  EXPECT_TRUE(reduces_to(lw_reduce_mean, nothing, lw_f16, kNan));
  EXPECT_TRUE(reduces_to(lw_reduce_any, nothing, lw_bool, 0));
  EXPECT_TRUE(reduces_to(lw_reduce_all, nothing, lw_bool, 1));
}

TEST(Argmax, CountsRowMajorThroughTheReducedAxesWhateverTheirStrides) {
  // Of the two 9s in the first slice, the later one comes first in memory.
  const Tensor input = Tensor(lw_f32, Layout({2, 2, 3}, {1, -6, 2})).fill({0, 0, 9, 1, 2, 3, 9, 0, 0, 4, 5, 4});
  const Tensor expected = Tensor(lw_s64, Dims{1, 2, 1}).fill({2, 4});
  EXPECT_TRUE(writes(ReduceCall(lw_reduce_argmax, input, expected.blank()), {expected}));
}

TEST(Argmax, TellsApartCodesWhoseValuesOverflowF32) {
  const Tensor row = Tensor(lw_format{lw_qs8, 0x1p126F, 0}, Dims{3}).fill({10, 20, 5});
  EXPECT_TRUE(reduces_to(lw_reduce_argmax, row, lw_s64, 1));
}

TEST(Argmax, CountsPastSixteenBits) {
  const size_t length = by_effort(1100000, 66000);
  for (const lw_datatype type : by_effort<std::vector<lw_datatype>>({lw_s8, lw_f16, lw_f32}, {lw_s8})) {
    const Tensor row = Tensor(type, Dims{length}).fill({1, 2, 3});
    for (const size_t position : {length - 300, length - 1}) row.set(position, 4);
    EXPECT_TRUE(reduces_to(lw_reduce_argmax, row, lw_s64, length - 300));
  }
}

TEST(Sum, HasTheCommittedDigests) {
  Random random(2);
  std::vector<Tensor> inputs;
  for (const size_t length : {1, 2, 3, 7, 8, 15, 16, 17, 33, 64, 127, 128, 129, 384, 1031, 4500, 40001}) {
    for (const lw_format format : {plain(lw_f32), lw_format{lw_qs8, 0.07F, -5}}) {
      fill_ordinary(random, inputs.emplace_back(format, Dims{length > 5000 ? 1U : 3U, length}));
    }
  }
  for (const std::string& name : available_isas()) {
    const ScopedIsa isa(name);
    for (const lw_reduce_kind kind : {lw_reduce_sum, lw_reduce_mean}) {
      Digest digests[2];
      for (size_t i = 0; i < inputs.size(); i++) {
        const Tensor output = outputs_of(ReduceCall(kind, inputs[i], {lw_f32, Dims{inputs[i].dims()[0], 1}}))[0];
        digests[i % 2].add(lw_f32, output.data(), output.size());
      }
      EXPECT_TRUE(matches_committed("reduce/" + std::string(lw_reduce_name(kind)) + "/f32", digests[0]));
      EXPECT_TRUE(matches_committed("reduce/" + std::string(lw_reduce_name(kind)) + "/qs8", digests[1]));
    }
  }
}

}  // namespace
}  // namespace lanewise::test
