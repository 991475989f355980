// The formats, shapes and pointers that unary operators, softmax and the norms take and refuse alike.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>

#if SIZE_MAX > UINT32_MAX && !defined(_WIN32)
#include <sys/mman.h>
#endif

#include "test/support/row_operations.h"
#include "test/support/unary_operation.h"

namespace lanewise::test {
namespace {

class NcArguments : public testing::TestWithParam<std::string> {
 protected:
  static std::unique_ptr<NcOperation> operation_of(lw_format input, lw_format output) {
    std::unique_ptr<NcOperation> operation;
    if (GetParam() == "unary") operation = std::make_unique<UnaryOperation>(UnaryFunction(lw_unary_exp), input, output);
    if (GetParam() == "softmax") operation = std::make_unique<Softmax>();
    if (GetParam() == "norm") operation = std::make_unique<Norm>(lw_norm_rms);
    operation->input = input;
    operation->output = output;
    return operation;
  }

  void expect_refused_on_either_side(lw_format format, std::string_view cause) const {
    EXPECT_TRUE(invalid(operation_of(format, kF32)->create(Operator().out()), {create_, "input", cause}))
        << describe(format);
    EXPECT_TRUE(invalid(operation_of(kF32, format)->create(Operator().out()), {create_, "output", cause}))
        << describe(format);
  }

  lw_status reshape(const Shape& shape) const { return operation_->reshape(op_, shape); }
  lw_status setup(const void* input, void* output) const { return operation_->setup(op_, input, output); }

  const std::string create_ = "lw_create_" + GetParam() + "_nc";
  const std::string reshape_ = "lw_reshape_" + GetParam() + "_nc";
  const std::string setup_ = "lw_setup_" + GetParam() + "_nc";
  const std::unique_ptr<NcOperation> operation_ = operation_of(kF32, kF32);
  const Operator op_ = operation_->make();
};
INSTANTIATE_TEST_SUITE_P(, NcArguments, testing::Values("unary", "softmax", "norm"),
                         [](const testing::TestParamInfo<std::string>& family) { return family.param; });

TEST_P(NcArguments, OtherTypesAreRefusedByName) {
  for (const lw_datatype type : {lw_datatype_undefined, lw_f64, lw_c64, lw_c128, lw_bool, lw_s8, lw_u8, lw_s16, lw_u16,
                                 lw_s32, lw_u32, lw_s64, lw_u64, lw_s4, lw_u4, lw_f8e4m3fn, lw_f8e5m2}) {
    expect_refused_on_either_side(plain(type), lw_datatype_name(type));
  }
  for (const int type : {-1, 99})
    expect_refused_on_either_side(plain(static_cast<lw_datatype>(type)), std::to_string(type));
}

TEST_P(NcArguments, AScaleOutsideItsLimitsIsRefused) {
  for (const lw_datatype type : {lw_qs8, lw_qu8}) {
    for (const double scale : {0.0, -1.0, 0x1.fffffcp-127, 0x1.000002p126, kInfinity, kNan}) {
      expect_refused_on_either_side({type, static_cast<float>(scale), 0}, "scale");
    }
    EXPECT_TRUE(succeeds(operation_of({type, 0x1p-126F, 0}, {type, 0x1p126F, 0})->create(Operator().out())));
  }
}

TEST_P(NcArguments, AZeroPointOutsideItsTypeIsRefused) {
  for (const int32_t zero_point : {INT32_MIN, -129, 128})
    expect_refused_on_either_side({lw_qs8, 1, zero_point}, "zero_point");
  for (const int32_t zero_point : {-1, 256, INT32_MAX})
    expect_refused_on_either_side({lw_qu8, 1, zero_point}, "zero_point");
}

TEST_P(NcArguments, AFloatFormatWithAScaleOrZeroPointIsRefused) {
  for (const lw_format format : kFloatFormats) {
    expect_refused_on_either_side({format.datatype, 1, 0}, "scale");
    expect_refused_on_either_side({format.datatype, std::nanf(""), 0}, "scale");
    expect_refused_on_either_side({format.datatype, 0, 1}, "zero_point");
  }
}

TEST_P(NcArguments, AStrideBelowChannelsIsRefusedWhateverTheBatch) {
  for (const size_t batch_size : {0, 1, 2}) {
    EXPECT_TRUE(invalid(reshape({batch_size, 8, 7, 8}), {reshape_, "input_stride", "7"}));
    EXPECT_TRUE(invalid(reshape({batch_size, 8, 8, 0}), {reshape_, "output_stride"}));
  }
}

TEST_P(NcArguments, ASizeThatOverflowsIsRefused) {
  constexpr size_t kRoot = size_t{1} << (4 * sizeof(size_t));
  constexpr size_t kTooManyFloats = SIZE_MAX / 4 + 1;
  const Shape shapes[] = {{kRoot, kRoot, kRoot, kRoot}, {1, kTooManyFloats, kTooManyFloats, kTooManyFloats},
                          {kTooManyFloats, 1, 1, 1},    {2, 1, SIZE_MAX, 1},
                          {3, 1, 1, SIZE_MAX / 2 + 1},  {2, 1, 1, kTooManyFloats}};
  for (const Shape& shape : shapes) EXPECT_TRUE(invalid(reshape(shape), {reshape_, "overflow"})) << &shape - shapes;
}

TEST_P(NcArguments, MissingDataIsRefused) {
  float value = 0;
  ASSERT_TRUE(succeeds(reshape({1, 1, 1, 1})));
  EXPECT_TRUE(missing(setup(nullptr, &value), {setup_, "input"}));
  EXPECT_TRUE(missing(setup(&value, nullptr), {setup_, "output"}));
}

TEST_P(NcArguments, EmptyTensorsNeedNoDataAndWriteNothing) {
  const GuardedBuffer buffer(64);
  for (const Shape& shape : {Shape{0, 4, 4, 4}, Shape{3, 0, 0, 0}, Shape{3, 0, 2, 5}, Shape{0, 0, 0, 0}}) {
    ASSERT_TRUE(succeeds(reshape(shape)));
    ASSERT_TRUE(succeeds(setup(nullptr, nullptr)));
    EXPECT_TRUE(succeeds(on_this_thread(op_)));
    ASSERT_TRUE(succeeds(setup(buffer.data(), buffer.data() + 4)));
    EXPECT_TRUE(succeeds(on_this_thread(op_)));
  }
  EXPECT_TRUE(buffer.untouched());
}

TEST_P(NcArguments, DenseTensorsMayCoincideOrTouchButNotOverlap) {
  float memory[24] = {};
  ASSERT_TRUE(succeeds(reshape({2, 4, 4, 4})));
  for (int offset = -8; offset <= 8; offset++) {
    const lw_status status = setup(memory + 8, memory + 8 + offset);
    EXPECT_TRUE(offset % 8 == 0 ? succeeds(status) : invalid(status, {setup_, "overlap"})) << offset;
  }
}

TEST_P(NcArguments, InPlaceNeedsEqualElementSizes) {
  float memory[8] = {};
  for (const auto& operation : {operation_of(kF32, kF16), operation_of(kF16, kF32)}) {
    const Operator op = operation->make();
    ASSERT_TRUE(succeeds(operation->reshape(op, {2, 4, 4, 4})));
    EXPECT_TRUE(invalid(operation->setup(op, memory, memory), {setup_, "overlap"}));
  }
}

// Runs three rows that lie `stride` floats apart in memory, with each output row right after its input row.
void expect_interleaved_rows_work(const NcOperation& operation, float* memory, size_t stride) {
  constexpr size_t kRows = 3, kChannels = 5, kRowBytes = kChannels * sizeof(float);
  const Bytes data = encode_all(kF32, {1, 2, 3, 4, 5, -1, 0, 1, 0.5, 2, 3, 3, -2, 1, 0});
  for (size_t n = 0; n < kRows; n++) std::memcpy(memory + n * stride, &data[n * kRowBytes], kRowBytes);
  const Operator op = operation.make();
  ASSERT_TRUE(succeeds(operation.reshape(op, {kRows, kChannels, stride, stride})));
  ASSERT_TRUE(succeeds(operation.setup(op, memory, memory + kChannels)));
  ASSERT_TRUE(succeeds(on_this_thread(op)));
  Bytes results(data.size());
  for (size_t n = 0; n < kRows; n++) {
    EXPECT_EQ(std::memcmp(reinterpret_cast<const uint8_t*>(memory + n * stride), &data[n * kRowBytes], kRowBytes), 0);
    std::memcpy(&results[n * kRowBytes], memory + n * stride + kChannels, kRowBytes);
  }
  EXPECT_TRUE(operation.same_outputs(data, operation.run(data, {kRows}), results));
}

TEST_P(NcArguments, InterleavedViewsAreValid) {
  float memory[30] = {};
  expect_interleaved_rows_work(*operation_, memory, 10);
}

#if SIZE_MAX > UINT32_MAX && !defined(_WIN32)
TEST_P(NcArguments, OffsetsPast32BitsWork) {
  constexpr size_t kStride = (size_t{1} << 31) + 3;
  constexpr size_t kBytes = (2 * kStride + 10) * sizeof(float);
  // Only the three pages that hold a row are ever given memory.
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "this system does not lend 16 GB of addresses";
  expect_interleaved_rows_work(*operation_, static_cast<float*>(memory), kStride);
  munmap(memory, kBytes);
}
#endif

}  // namespace
}  // namespace lanewise::test
