// Each bad call gets its status, and a message that names the call and the cause.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>

#include "test/support/operator.h"
#include "test/support/tensor.h"

namespace lanewise::test {
namespace {

constexpr const char* kCreate = "lw_create_precision_compare_nd";
constexpr const char* kReshape = "lw_reshape_precision_compare_nd";
constexpr const char* kSetup = "lw_setup_precision_compare_nd";
constexpr lw_format kF32 = plain(lw_f32);
constexpr lw_tolerance kLoose{1, 1, 1};

class CompareRefusal : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(succeeds(create(kF32, kF32))); }

  lw_status create(lw_format golden, lw_format actual, const lw_tolerance* tolerance = nullptr, uint32_t flags = 0) {
    return lw_create_precision_compare_nd(golden, actual, tolerance, flags, op_.out());
  }
  lw_status reshape(const Layout& golden, const Layout& actual) {
    return lw_reshape_precision_compare_nd(op_, golden.get(), actual.get());
  }
  lw_status setup(const void* golden, const void* actual, uint32_t* verdict) {
    return lw_setup_precision_compare_nd(op_, golden, actual, verdict, nullptr);
  }

  Operator op_;
  const Layout four_{Dims{4}};
  uint32_t data_[4] = {};
  uint32_t verdict_ = 77;
};

TEST_F(CompareRefusal, DifferentFormatsWithNoTolerance) {
  EXPECT_TRUE(invalid(create(kF32, plain(lw_f16)), {kCreate, "f32", "f16", "tolerance"}));
  EXPECT_TRUE(invalid(create({lw_qs8, 1, 0}, plain(lw_s8)), {kCreate, "tolerance"}));
  EXPECT_TRUE(invalid(create({lw_qs8, 1, 0}, {lw_qs8, 2, 0}), {kCreate, "tolerance"}));
  EXPECT_TRUE(invalid(create({lw_qs8, 1, 0}, {lw_qs8, 1, 1}), {kCreate, "tolerance"}));
}

TEST_F(CompareRefusal, BadFormatsAndFlags) {
  for (const lw_format format : {plain(lw_datatype_undefined), plain(static_cast<lw_datatype>(99)), plain(lw_c64),
                                 plain(lw_qs8), lw_format{lw_qu8, 1, 256}, lw_format{lw_u8, 1, 0}}) {
    EXPECT_TRUE(invalid(create(format, kF32, &kLoose), {kCreate, "golden"}));
    EXPECT_TRUE(invalid(create(kF32, format, &kLoose), {kCreate, "actual"}));
  }
  EXPECT_TRUE(invalid(create(plain(lw_c64), plain(lw_c64), &kLoose), {kCreate, "c64"}));
  EXPECT_TRUE(invalid(create(kF32, kF32, nullptr, LW_FLAG_SATURATE), {kCreate, "flags"}));
}

TEST_F(CompareRefusal, NegativeOrNanTolerances) {
  for (const double bad : {-1e-300, -double{INFINITY}, double{NAN}}) {
    const lw_tolerance tolerances[] = {{bad, 0, 0}, {0, bad, 0}, {0, 0, bad}};
    EXPECT_TRUE(invalid(create(kF32, kF32, &tolerances[0]), {kCreate, "absolute"}));
    EXPECT_TRUE(invalid(create(kF32, kF32, &tolerances[1]), {kCreate, "relative"}));
    EXPECT_TRUE(invalid(create(kF32, kF32, &tolerances[2]), {kCreate, "ulps"}));
  }
}

TEST_F(CompareRefusal, DifferentShapes) {
  for (const Dims& dims : {Dims{}, Dims{1}, Dims{5}, Dims{0}, Dims{1, 4}, Dims{2, 2}}) {
    EXPECT_TRUE(invalid(reshape(four_, dims), {kReshape, "shape"}));
    EXPECT_TRUE(invalid(reshape(dims, four_), {kReshape, "shape"}));
  }
  EXPECT_TRUE(invalid(reshape(Dims{0, 2}, Dims{0, 3}), {kReshape, "shape"}));
}

TEST_F(CompareRefusal, RankNineAndSizesThatOverflow) {
  EXPECT_TRUE(invalid(reshape(Dims(9, 1), four_), {kReshape, "golden.rank", "9"}));
  EXPECT_TRUE(invalid(reshape(four_, Dims(9, 1)), {kReshape, "actual.rank", "9"}));
  const Layout repeated({SIZE_MAX / 2, 3}, {0, 0});
  EXPECT_TRUE(invalid(reshape(repeated, repeated), {kReshape, "overflow"}));
}

TEST_F(CompareRefusal, StridesOnPackedTensors) {
  ASSERT_TRUE(succeeds(create(plain(lw_s4), plain(lw_s4))));
  EXPECT_TRUE(invalid(reshape(four_, {{4}, {2}}), {kReshape, "dense"}));
}

TEST_F(CompareRefusal, NullPointers) {
  EXPECT_TRUE(missing(lw_create_precision_compare_nd(kF32, kF32, nullptr, 0, nullptr), {kCreate, "op_out"}));
  EXPECT_TRUE(missing(lw_reshape_precision_compare_nd(nullptr, four_.get(), four_.get()), {kReshape, "op"}));
  EXPECT_TRUE(missing(lw_reshape_precision_compare_nd(op_, nullptr, four_.get()), {kReshape, "golden"}));
  EXPECT_TRUE(missing(lw_reshape_precision_compare_nd(op_, four_.get(), nullptr), {kReshape, "actual"}));
  ASSERT_TRUE(succeeds(reshape(four_, four_)));
  EXPECT_TRUE(missing(setup(nullptr, data_, &verdict_), {kSetup, "golden"}));
  EXPECT_TRUE(missing(setup(data_, nullptr, &verdict_), {kSetup, "actual"}));
  EXPECT_TRUE(missing(setup(data_, data_, nullptr), {kSetup, "verdict_out"}));
  ASSERT_TRUE(succeeds(reshape(Dims{0}, Dims{0})));
  EXPECT_TRUE(missing(setup(nullptr, nullptr, nullptr), {kSetup, "verdict_out"}));
}

TEST_F(CompareRefusal, AVerdictInsideAnInput) {
  ASSERT_TRUE(succeeds(reshape(four_, four_)));
  EXPECT_TRUE(invalid(setup(data_, data_, &data_[2]), {kSetup, "overlap"}));
}

TEST_F(CompareRefusal, MisalignedOrNestedResults) {
  ASSERT_TRUE(succeeds(reshape(four_, four_)));
  alignas(lw_compare_report) char memory[2 * sizeof(lw_compare_report)] = {};
  const auto setup_at = [&](size_t verdict, size_t report) {
    return lw_setup_precision_compare_nd(op_, data_, data_, reinterpret_cast<uint32_t*>(memory + verdict),
                                         reinterpret_cast<lw_compare_report*>(memory + report));
  };
  constexpr size_t kEnd = 8 + sizeof(lw_compare_report);
  for (const size_t verdict : {1, 2, 3}) EXPECT_TRUE(invalid(setup_at(verdict, 8), {kSetup, "verdict_out", "aligned"}));
  for (size_t report = 9; report < 8 + alignof(lw_compare_report); report++) {
    EXPECT_TRUE(invalid(setup_at(0, report), {kSetup, "report_out", "aligned"}));
  }
  for (const size_t verdict : {size_t{8}, size_t{20}, kEnd - 4}) {
    EXPECT_TRUE(invalid(setup_at(verdict, 8), {kSetup, "verdict_out", "overlaps", "report_out"}));
  }
  EXPECT_TRUE(succeeds(setup_at(4, 8)));
  EXPECT_TRUE(succeeds(setup_at(kEnd, 8)));
}

TEST_F(CompareRefusal, StepsOutOfOrder) {
  EXPECT_TRUE(out_of_order(setup(data_, data_, &verdict_), {kSetup, "reshape"}));
  ASSERT_TRUE(succeeds(reshape(four_, four_)));
  ASSERT_TRUE(succeeds(setup(data_, data_, &verdict_)));
  ASSERT_NE(reshape(four_, Dims{5}), lw_status_success);
  EXPECT_TRUE(out_of_order(lw_run_operator(op_, nullptr), {"lw_run_operator"}));
  EXPECT_EQ(verdict_, 77U);
}

TEST_F(CompareRefusal, AnOperatorOfAnotherFamily) {
  ASSERT_TRUE(succeeds(lw_create_binary_nd(lw_binary_add, nullptr, kF32, kF32, kF32, nullptr, 0, op_.out())));
  EXPECT_TRUE(invalid(reshape(four_, four_), {kReshape, "binary"}));
  EXPECT_TRUE(invalid(setup(data_, data_, &verdict_), {kSetup, "binary"}));
}

}  // namespace
}  // namespace lanewise::test
