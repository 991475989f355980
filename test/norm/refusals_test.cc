// What only the norms refuse. The rest is in test/runtime/nc_arguments_test.cc.
#include <gtest/gtest.h>

#include "test/support/rows.h"

namespace lanewise::test {
namespace {

TEST(NormRefuses, FlagsThatDoNotApply) {
  for (int bit = 0; bit < 32; bit++) {
    Norm norm(lw_norm_layer);
    norm.flags = 1U << bit;
    EXPECT_TRUE(invalid(creating(norm), {"lw_create_norm_nc", "flags"})) << bit;
  }
}

TEST(NormRefuses, AnUnknownKind) {
  for (const int kind : {-1, 2}) {
    EXPECT_TRUE(invalid(creating(Norm(static_cast<lw_norm_kind>(kind))), {"lw_create_norm_nc", "kind"}));
  }
}

TEST(NormRefuses, AnEpsilonThatIsNegativeOrNotFinite) {
  for (const double epsilon : {-1e-5, kInfinity, kNan}) {
    EXPECT_TRUE(invalid(creating(Norm(lw_norm_rms, static_cast<float>(epsilon))), {"lw_create_norm_nc", "epsilon"}));
  }
}

TEST(NormRefuses, AWeightTypeThatIsNotF32F16OrBf16) {
  for (const lw_datatype type :
       {lw_datatype_undefined, lw_f64, lw_s8, lw_qs8, lw_f8e5m2, static_cast<lw_datatype>(99)}) {
    Norm norm(lw_norm_layer);
    norm.weight_type = type;
    EXPECT_TRUE(invalid(creating(norm), {"lw_create_norm_nc", "weight_type"})) << type;
  }
}

TEST(NormRefuses, AWeightOrBiasInsideTheOutput) {
  const Norm norm(lw_norm_layer);
  const Operator op = norm.make();
  const float input[8] = {};
  float output[8] = {};
  ASSERT_TRUE(succeeds(norm.reshape(op, {2, 4, 4, 4})));
  EXPECT_TRUE(invalid(lw_setup_norm_nc(op, input, output, nullptr, output), {"lw_setup_norm_nc", "weight", "overlap"}));
  EXPECT_TRUE(
      invalid(lw_setup_norm_nc(op, input, nullptr, output + 4, output), {"lw_setup_norm_nc", "bias", "overlap"}));
  EXPECT_TRUE(succeeds(lw_setup_norm_nc(op, input, input, input + 2, output)));
}

// Bytes can address such a row, but floats cannot.
TEST(NormRefuses, AWeightThatIsTooLargeOnlyIfItIsGiven) {
  Norm norm(lw_norm_rms);
  norm.input = norm.output = {lw_qs8, 1, 0};
  const Operator op = norm.make();
  constexpr size_t kChannels = PTRDIFF_MAX / 2;
  ASSERT_TRUE(succeeds(norm.reshape(op, {0, kChannels, kChannels, kChannels})));
  EXPECT_TRUE(succeeds(lw_setup_norm_nc(op, nullptr, nullptr, nullptr, nullptr)));
  const float weight = 1;
  EXPECT_TRUE(invalid(lw_setup_norm_nc(op, nullptr, &weight, nullptr, nullptr), {"weight", "overflows"}));
}

}  // namespace
}  // namespace lanewise::test
