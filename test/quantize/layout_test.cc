// Policies, axes, shapes, strides, tiles and threads, against the reference.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "test/quantize/checker.h"
#include "test/quantize/reference.h"
#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/random_tensor.h"
#include "test/support/threads.h"

namespace lanewise::test {
namespace {

class QuantizationLayouts : public testing::TestWithParam<Direction> {
 protected:
  void check_random_cases(int count, size_t elements) {
    for (int seed = 0; seed < count; seed++) {
      Random random(elements * 10000 + seed);
      ASSERT_TRUE(random_case_matches(random, GetParam(), elements)) << "seed " << seed;
    }
  }

  Random random_{1};
};
INSTANTIATE_TEST_SUITE_P(, QuantizationLayouts, testing::ValuesIn(kDirections),
                         [](const auto& direction) { return std::string(name_of(direction.param)); });

TEST_P(QuantizationLayouts, TinyRandomCases) { check_random_cases(by_effort(1000, 100), 24); }
TEST_P(QuantizationLayouts, SmallRandomCases) { check_random_cases(by_effort(1200, 100), 300); }
TEST_P(QuantizationLayouts, RandomCasesOfManyBlocks) { check_random_cases(by_effort(250, 12), 7000); }
TEST_P(QuantizationLayouts, RandomCasesOfManyTasks) { check_random_cases(by_effort(12, 1), 220000); }

TEST_P(QuantizationLayouts, RowsOfEveryLength) {
  for (const lw_datatype code : {lw_s8, lw_u4}) {
    for (const lw_scheme& scheme : matrix_schemes(4, code)) {
      for (size_t columns = 1; columns <= 65; columns += by_effort(1, 16)) {
        ASSERT_TRUE(matches_on_random_values(random_, {GetParam(), scheme}, lw_f32, code, {5, columns}));
      }
    }
  }
}

TEST_P(QuantizationLayouts, VeryNarrowAndVeryLongRows) {
  const size_t length = by_effort(20001, 1501);
  for (const lw_scheme& scheme : matrix_schemes(32, lw_s8)) {
    ASSERT_TRUE(matches_on_random_values(random_, {GetParam(), scheme}, lw_f32, lw_s8, {length, 3}));
    ASSERT_TRUE(matches_on_random_values(random_, {GetParam(), scheme}, lw_f32, lw_s8, {3, length}));
  }
}

TEST_P(QuantizationLayouts, EmptyTensors) {
  for (const lw_scheme& scheme : matrix_schemes(2, lw_u8)) {
    for (const Dims& dims : {Dims{0, 5}, Dims{5, 0}, Dims{0, 3, 3}}) {
      ASSERT_TRUE(matches_on_random_values(random_, {GetParam(), scheme}, lw_f32, lw_u8, dims));
    }
  }
}

TEST(Quantize, OfNoElementsReturnsAtOnceHoweverManyChannelsThereAre) {
  const Layout empty({SIZE_MAX >> 14, 0}), repeated({SIZE_MAX >> 14}, {0});
  const lw_scheme scheme{lw_per_channel, 0, 0, lw_f32, lw_s32};
  const lw_tensor input{plain(lw_f32), *empty.get(), nullptr}, output{plain(lw_s8), *empty.get(), nullptr};
  const float scale = 1;
  const int32_t zero_point = 0;
  EXPECT_TRUE(succeeds(lw_run_quantize_nd(&scheme, lw_convention_onnx, &input, repeated.get(), &scale, &zero_point,
                                          &output, nullptr, 0, nullptr)));
}

TEST_P(QuantizationLayouts, NullScaleLayoutIsDenseAndOneOperatorTakesShapeAfterShape) {
  for (const lw_scheme& scheme : matrix_schemes(4, lw_s32)) {
    const Quantizer quantizer{GetParam(), scheme};
    Operator op;
    for (const Dims& dims : {Dims{2, 3}, Dims{3, 50, 70}, Dims{9, 1}}) {
      const Operands operands = make_operands(quantizer, lw_f32, lw_s8, dims);
      const auto& [input, scales, zero_points, expected] = operands;
      const Tensor output = expected.blank();
      if (op.get() == nullptr) {
        ASSERT_TRUE(succeeds(create(quantizer, input.type(), output.type(), op.out())));
      }
      ASSERT_TRUE(succeeds(reshape(GetParam(), op, input.layout().get(), nullptr, output.layout().get())));
      ASSERT_TRUE(succeeds(setup(GetParam(), op, input.data(), scales.data(), zero_points->data(), output.data())));
      // Each run reads the scales anew, and keeps nothing from the last.
      for (int run = 0; run < 2; run++) {
        fill_inputs(random_, quantizer, operands);
        ASSERT_TRUE(succeeds(run_here(op)));
        compute_reference(quantizer, operands);
        ASSERT_TRUE(same_elements(output, expected));
      }
    }
  }
}

TEST_P(QuantizationLayouts, QuantizedTypesMeanTheirCodes) {
  for (const auto& [quantized, code] : {std::pair{lw_qs8, lw_s8}, std::pair{lw_qu8, lw_u8}}) {
    for (const lw_datatype zero_points : {quantized, code}) {
      EXPECT_TRUE(
          matches_on_random_values(random_, {GetParam(), per_token(-1, zero_points)}, lw_f32, quantized, {3, 40}));
    }
  }
}

// Runs tasks one by one, and notes whether two tasks of one parallel loop change the same byte.
class ByteWatcher {
 public:
  explicit ByteWatcher(const GuardedBuffer& memory) : memory_(memory) {}

  lw_status run(lw_operator_t op) {
    const lw_executor executor{parallel_for, this};
    return lw_run_operator_on(op, &executor);
  }
  size_t shared_bytes() const { return shared_bytes_; }

 private:
  static void parallel_for(void* self, size_t count, void (*task)(void*, size_t), void* context) {
    auto& watcher = *static_cast<ByteWatcher*>(self);
    const uint8_t* now = watcher.memory_.data();
    const size_t size = watcher.memory_.size();
    const std::vector<uint8_t> original(now, now + size);
    for (size_t index = 0; index < count; index++) {
      const std::vector<uint8_t> before(now, now + size);
      task(context, index);
      const uint8_t* first = original.data();
      const uint8_t* last = before.data();
      for (size_t i = 0; i < size; i++) watcher.shared_bytes_ += now[i] != last[i] && last[i] != first[i] ? 1 : 0;
    }
  }

  const GuardedBuffer& memory_;
  size_t shared_bytes_ = 0;
};

TEST_P(QuantizationLayouts, TasksNeverShareAByteOfAPackedTensor) {
  const Dims dims{by_effort<size_t>(467, 301), by_effort<size_t>(431, 233)};
  for (const lw_scheme& scheme : matrix_schemes(7, lw_s4)) {
    if (light_effort() && scheme.policy != lw_per_token) continue;
    const Quantizer quantizer{GetParam(), scheme};
    const Operands operands = make_operands(quantizer, lw_f32, lw_s4, dims);
    fill_inputs(random_, quantizer, operands);
    ASSERT_TRUE(matches_reference(quantizer, operands));
    if (GetParam() == Direction::kDequantize) continue;

    for (const Tensor& packed : {operands.output, *operands.zero_points}) {
      std::fill_n(packed.memory().data(), packed.memory().size(), GuardedBuffer::kFill);
      ByteWatcher watcher(packed.memory());
      ASSERT_TRUE(succeeds(run_quantizer(quantizer, operands, [&](lw_operator_t op) { return watcher.run(op); })));
      EXPECT_EQ(watcher.shared_bytes(), 0U) << "policy " << scheme.policy << ", axis " << scheme.axis;
    }
  }
}

TEST(Dequantize, MayWorkInPlaceOnWideCodes) {
  Random random(2);
  for (const lw_scheme& scheme : matrix_schemes(8, lw_s32)) {
    const Quantizer quantizer{Direction::kDequantize, scheme};
    const Operands operands = make_operands(quantizer, lw_f32, lw_f32, {37, 67});
    fill_inputs(random, quantizer, operands);
    compute_reference(quantizer, operands);
    Operands in_place = operands;
    const auto compute = [&](const Runner& run) {
      in_place.input = in_place.output = operands.input.copy_as(operands.input.layout());
      return run_quantizer(quantizer, in_place, run);
    };
    EXPECT_TRUE(on_every_path(compute, [&] { return same_elements(in_place.output, operands.output); }));
  }
}

TEST(DynamicQuantize, TakesTheOneTokenOfADecodeStep) {
  Random random(1);
  for (const lw_convention convention : {lw_convention_onnx, lw_convention_pytorch, lw_convention_tflite}) {
    for (const lw_datatype zero_points : {kSymmetric, lw_s8, lw_u8, lw_s32}) {
      const Quantizer quantizer{Direction::kDynamic, per_token(-1, zero_points), convention};
      for (const size_t length : {1, 64, 577})
        EXPECT_TRUE(
            matches_on_random_values(random, quantizer, lw_f32, zero_points == lw_u8 ? lw_u8 : lw_s8, {1, length}));
    }
  }
}

TEST(DynamicQuantize, WritesIntoASliceOfACache) {
  Random random(3);
  const Quantizer quantizer{Direction::kDynamic, per_token(-1, lw_s8)};
  const Operands cache = make_operands(quantizer, lw_f16, lw_s8, {4, 9, 64});  // Heads, positions, channels.
  fill_inputs(random, quantizer, cache);
  EXPECT_TRUE(matches_reference(quantizer, cache, {4, 1, 64}));
}

TEST(AscendQuantize, TileByTileEqualsOneCall) {
  Random random(4);
  const Dims shape{2, 3, 21, 75};
  const Dims tile{1, 2, 8, 32};
  for (ptrdiff_t rank = 1; rank <= 4; rank++) {
    for (int axis = -1; axis >= -std::min<ptrdiff_t>(rank, 2); axis--) {
      for (const auto& [code, zero_points] : {std::pair{lw_s8, kSymmetric}, std::pair{lw_u8, lw_f32}}) {
        const Quantizer quantizer{Direction::kQuantize, per_token(axis, zero_points), lw_convention_multiplier};
        const Operands operands = make_operands(quantizer, lw_f32, code, Dims(shape.end() - rank, shape.end()));
        fill_inputs(random, quantizer, operands);
        EXPECT_TRUE(matches_reference(quantizer, operands));
        EXPECT_TRUE(gives(quantizer, operands, Dims(tile.end() - rank, tile.end())));
      }
    }
  }
}

TEST(AscendDequantize, TakesEveryPolicyWithAndWithoutAnOffset) {
  Random random(5);
  for (const lw_datatype code : {lw_s32, lw_f32}) {
    for (const lw_datatype offset : {kSymmetric, lw_f32}) {
      for (const lw_scheme& scheme : matrix_schemes(32, offset)) {
        for (const lw_datatype real : kRealTypes) {
          EXPECT_TRUE(matches_on_random_values(random, {Direction::kDequantize, scheme}, real, code,
                                               {by_effort(70U, 33U), 40}));
        }
      }
    }
  }
}

TEST(ScaleShape, FollowsThePolicy) {
  const auto shape_of = [](const lw_scheme& scheme, const Dims& dims) {
    size_t rank = 0;
    size_t shape[LW_MAX_RANK] = {};
    EXPECT_TRUE(succeeds(lw_scale_shape(&scheme, Layout(dims).get(), &rank, shape)));
    EXPECT_EQ(Dims(shape, shape + rank), scale_dims(scheme, dims));
    return Dims(shape, shape + rank);
  };
  const Dims dims{2, 5, 7};
  EXPECT_EQ(shape_of(per_tensor(), dims), Dims{});
  EXPECT_EQ(shape_of(per_channel(-1), dims), Dims{7});
  EXPECT_EQ(shape_of(per_channel(1), dims), Dims{5});
  EXPECT_EQ(shape_of(per_token(-1), dims), (Dims{2, 5}));
  EXPECT_EQ(shape_of(per_token(-2), dims), (Dims{2, 7}));
  EXPECT_EQ(shape_of(per_token(0), {7}), Dims{});
  EXPECT_EQ(shape_of(per_group(-1, 3), dims), (Dims{2, 5, 3}));
  EXPECT_EQ(shape_of(per_group(-2, 5), dims), (Dims{2, 1, 7}));
  EXPECT_EQ(shape_of(per_group(-1, SIZE_MAX), dims), (Dims{2, 5, 1}));
  EXPECT_EQ(shape_of(per_group(0, 4), {0, 3}), (Dims{0, 3}));
}

}  // namespace
}  // namespace lanewise::test
