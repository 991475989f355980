#include <gtest/gtest.h>

#include <memory>

#include "test/support/row_family.h"

namespace lanewise::test {
namespace {

class NormSameBits : public RowFamily {
  Operations operations_for(size_t channels) const override {
    Norm layer(lw_norm_layer);
    layer.weight = guarded_row(lw_f32, random_row(channels, 1, 0.3));
    layer.bias = guarded_row(lw_f32, random_row(channels, 0, -0.5));
    Norm rms(lw_norm_rms);
    rms.weight_type = lw_bf16;
    rms.weight = guarded_row(lw_bf16, random_row(channels, 1, 0.3));

    Operations operations;
    operations.push_back(std::make_unique<Norm>(layer));
    operations.push_back(std::make_unique<Norm>(rms));
    return operations;
  }
};
LANEWISE_ON_EVERY_ISA(NormSameBits);

TEST_P(NormSameBits, AsTheCommittedDigests) { expect_the_committed_digests("norm"); }
TEST_P(NormSameBits, AsEachRowAloneOnScalar) { expect_each_row_as_alone_on_scalar(); }
TEST_P(NormSameBits, AsTheF32ResultRoundedOnceForEveryPairOfFormats) { expect_the_f32_result_rounded_once(); }
TEST_P(NormSameBits, StridedOrInPlace) { expect_the_same_strided_or_in_place(); }
TEST_P(NormSameBits, InPlaceOnLongRows) { expect_the_same_in_place_on_long_rows(); }
TEST_P(NormSameBits, OnAnyThreads) { expect_the_same_on_any_threads(); }
TEST_P(NormSameBits, InEveryFloatMode) { expect_the_same_in_every_float_mode(); }

TEST_P(NormSameBits, InEveryFloatModeWithSubnormals) {
  const Bytes subnormals = encode_all(kF32, random_row(45, 0, 1e-39));
  EXPECT_TRUE(same_in_every_float_mode(Norm(lw_norm_rms, 1e-40F), subnormals, 1));
}

}  // namespace
}  // namespace lanewise::test
