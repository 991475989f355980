#include <gtest/gtest.h>

#include <memory>

#include "test/support/row_family.h"

namespace lanewise::test {
namespace {

class SoftmaxSameBits : public RowFamily {
  Operations operations_for(size_t /*channels*/) const override {
    Operations operations;
    operations.push_back(std::make_unique<Softmax>(0, 1.7F));
    operations.push_back(std::make_unique<Softmax>(LW_FLAG_LOG_SOFTMAX));
    return operations;
  }
};
LANEWISE_ON_EVERY_ISA(SoftmaxSameBits);

TEST_P(SoftmaxSameBits, AsTheCommittedDigests) { expect_the_committed_digests("softmax"); }
TEST_P(SoftmaxSameBits, AsEachRowAloneOnScalar) { expect_each_row_as_alone_on_scalar(); }
TEST_P(SoftmaxSameBits, AsTheF32ResultRoundedOnceForEveryPairOfFormats) { expect_the_f32_result_rounded_once(); }
TEST_P(SoftmaxSameBits, StridedOrInPlace) { expect_the_same_strided_or_in_place(); }
TEST_P(SoftmaxSameBits, InPlaceOnLongRows) { expect_the_same_in_place_on_long_rows(); }
TEST_P(SoftmaxSameBits, OnAnyThreads) { expect_the_same_on_any_threads(); }
TEST_P(SoftmaxSameBits, InEveryFloatMode) { expect_the_same_in_every_float_mode(); }

TEST_P(SoftmaxSameBits, InEveryFloatModeWithSubnormals) {
  const Bytes subnormals = encode_all(kF32, random_row(45, 0, 1e-39));
  EXPECT_TRUE(same_in_every_float_mode(Softmax(0, 1e38F), subnormals, 1));
  EXPECT_TRUE(same_in_every_float_mode(Softmax(0, 1e-39F), encode_all(kF32, random_row(45, 0, 1e37)), 1));
}

}  // namespace
}  // namespace lanewise::test
