// An output depends on its input and the parameters, and on nothing else.
#include <gtest/gtest.h>

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "test/support/digest.h"
#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/threads.h"
#include "test/unary/checks.h"

namespace lanewise::test {
namespace {

// Between them, every pair of formats and several costs.
std::vector<UnaryOperation> every_pair() {
  constexpr lw_unary_kind kKinds[] = {lw_unary_convert, lw_unary_negate, lw_unary_sigmoid, lw_unary_leaky_relu};
  std::vector<UnaryOperation> operations;
  for (const lw_format input : kNcFormats) {
    for (const lw_format output : kNcFormats) {
      operations.emplace_back(UnaryFunction(kKinds[operations.size() % std::size(kKinds)]), input, output);
      if (operations.size() % 7 == 0) operations.back().range = {1, 5};
    }
  }
  return operations;
}

Bytes repeated(const Bytes& pattern, size_t times) {
  Bytes bytes(pattern.size() * times);
  for (size_t i = 0; i < times; i++) std::memcpy(&bytes[i * pattern.size()], pattern.data(), pattern.size());
  return bytes;
}

Bytes slice(lw_format format, const Bytes& bytes, size_t first, size_t count) {
  const uint8_t* begin = bytes.data() + bytes_of(format.datatype, first);
  return {begin, begin + bytes_of(format.datatype, count)};
}

using UnarySameBits = IsaTest;
LANEWISE_ON_EVERY_ISA(UnarySameBits);

TEST_P(UnarySameBits, AsTheCommittedDigests) {
  for (const lw_format format : kFloatFormats) {
    const size_t count = format.datatype == lw_f32 ? 2048 : 1024;
    const Bytes data = sample_inputs(format, count);
    for (const UnaryFunction& function : unary_functions()) {
      const Bytes results = UnaryOperation(function, format, format).run(data);
      EXPECT_TRUE(matches_committed("unary/" + std::string(function.name()) + '/' + describe(format),
                                    Digest().add(format.datatype, results.data(), count)));
    }
  }
}

// A slice that ends at a guard page starts at every alignment in turn.
TEST_P(UnarySameBits, AtAnyLengthPositionAndAlignment) {
  const size_t total = by_effort(200, 48);
  for (const lw_format format : kFloatFormats) {
    const Bytes data = sample_inputs(format, total);
    for (const UnaryFunction& function : unary_functions()) {
      for (const uint32_t flags : {0U, LW_FLAG_FAST_MATH}) {
        const UnaryOperation operation(function, format, format, flags);
        const Operator op = operation.make();
        const Bytes whole = operation.run(op, data);
        for (size_t length = 1; length < total; length += by_effort(1, 34)) {
          const size_t first = length * 7 % (total - length + 1);
          const Bytes part = slice(format, data, first, length);
          ASSERT_TRUE(operation.same_outputs(part, slice(format, whole, first, length), operation.run(op, part)));
        }
      }
    }
  }
}

TEST_P(UnarySameBits, StridedOrInPlaceForEveryKind) {
  for (const lw_format format : kNcFormats) {
    const Bytes data = sample_inputs(format, by_effort(5 * 83, 2 * 7));
    for (const UnaryFunction& function : unary_functions()) {
      EXPECT_TRUE(same_in_every_placement(UnaryOperation(function, format, format), data, by_effort(5, 2)));
    }
  }
}

// From narrow rows, which the library may pack together, to wide ones, which it cuts into blocks.
TEST_P(UnarySameBits, StridedOrInPlaceForEveryPairOfFormats) {
  const auto channel_counts =
      by_effort<std::vector<size_t>>({1, 2, 3, 7, 15, 16, 17, 33, 64, 255, 1024, 4099}, {3, 1100});
  for (const size_t channels : channel_counts) {
    const size_t batch_size = 2 + by_effort(5000, 100) / channels;
    for (const UnaryOperation& operation : every_pair()) {
      EXPECT_TRUE(
          same_in_every_placement(operation, sample_inputs(operation.input, batch_size * channels), batch_size));
    }
  }
}

TEST_P(UnarySameBits, InEveryFloatMode) {
  for (const lw_format format : kFloatFormats) {
    const Bytes data = sample_inputs(format, by_effort(1000, 30));
    for (const UnaryFunction& function : unary_functions()) {
      EXPECT_TRUE(same_in_every_float_mode(UnaryOperation(function, format, format), data, 1));
    }
  }
  for (const UnaryOperation& operation : every_pair()) {
    EXPECT_TRUE(same_in_every_float_mode(operation, sample_inputs(operation.input, by_effort(1000, 30)), 1));
  }
}

// A flushing mode would see these parameters and limits as zero, and a directed one round the limits differently.
TEST_P(UnarySameBits, InEveryFloatModeWithDelicateParameters) {
  const Bytes data = sample_inputs(kF32, 100);
  for (const UnaryFunction& function : {UnaryFunction(lw_unary_clamp, clamp_params(-1e-40F, 1e-41F)),
                                        UnaryFunction(lw_unary_leaky_relu, leaky_relu_params(1e-40F))}) {
    EXPECT_TRUE(same_in_every_float_mode(UnaryOperation(function, kF32, kF32), data, 1));
  }
  for (const lw_format output : kFloatFormats) {
    for (const lw_range range : {lw_range{-0.1, 0.3}, lw_range{-1e-39, 1e-39}}) {
      UnaryOperation operation(UnaryFunction(lw_unary_negate), kF32, output);
      operation.range = range;
      EXPECT_TRUE(same_in_every_float_mode(operation, data, 1));
    }
  }
}

TEST_P(UnarySameBits, OnAnyThreads) {
  constexpr size_t kPeriod = 1009;
  const size_t periods = by_effort(3 * 167, 3 * 47);
  const Placement placements[] = {{1}, {3, 5, 2}, {periods, 1, 0}, {kPeriod, 0, 3}};
  const std::vector<UnaryOperation> operations = every_pair();
  for (size_t i = 0; i < operations.size(); i += by_effort(1, 12)) {
    const Bytes data = repeated(sample_inputs(operations[i].input, kPeriod), periods);
    EXPECT_TRUE(same_on_threads(operations[i], data, placements[(i + i / 4) % std::size(placements)]));
  }
}

TEST_P(UnarySameBits, InOneShot) {
  const ThreadPool pool = make_pool(2);
  for (const UnaryOperation& operation : every_pair()) {
    const Bytes data = repeated(sample_inputs(operation.input, 101), by_effort(3000, 3));
    const Bytes results =
        run_placed(operation.input, operation.output, data, {3, 2, 5}, operation.one_shot(pool.get()));
    EXPECT_TRUE(operation.same_outputs(data, operation.run(data), results));
  }
}

// An output far larger than the cache is stored in another way. This one's rows start and end unaligned.
TEST_P(UnarySameBits, FarBeyondTheCache) {
  if (light_effort() || GetParam() == "scalar") GTEST_SKIP() << "for vector ISAs, with full effort";
  const ThreadPool pool = make_pool(2);
  const UnaryFunction function(lw_unary_leaky_relu);
  const std::pair<UnaryOperation, Placement> runs[] = {{{function, kF32, kF32}, {1}},
                                                       {{function, kF16, kF32}, {3, 0, 1}},
                                                       {{function, kBf16, kBf16}, {1, 0, 0, Guard::kAfter, true}}};
  for (const auto& [operation, placement] : runs) {
    const Bytes pattern = sample_inputs(operation.input, 3 * 1367);
    const size_t times = (size_t{64} << 20) / bytes_of(operation.output.datatype, 3 * 1367) | 1;
    const Bytes data = repeated(pattern, times);
    const Bytes results =
        run_placed(operation.input, operation.output, data, placement, operation.one_shot(pool.get()));
    EXPECT_TRUE(operation.same_outputs(data, repeated(operation.run(pattern), times), results));
  }
}

}  // namespace
}  // namespace lanewise::test
