// What only softmax refuses. The rest is in test/runtime/nc_arguments_test.cc.
#include <gtest/gtest.h>

#include "test/support/rows.h"

namespace lanewise::test {
namespace {

TEST(SoftmaxRefuses, AMultiplierThatIsNotPositiveAndFinite) {
  for (const double multiplier : {0.0, -0.0, -1.0, kInfinity, kNan}) {
    EXPECT_TRUE(
        invalid(creating(Softmax(0, static_cast<float>(multiplier))), {"lw_create_softmax_nc", "input_multiplier"}));
  }
}

TEST(SoftmaxRefuses, FlagsThatDoNotApply) {
  for (int bit = 0; bit < 32; bit++) {
    const uint32_t flag = 1U << bit;
    if (flag == LW_FLAG_LOG_SOFTMAX || flag == LW_FLAG_ZERO_MASKED_ROWS) continue;
    EXPECT_TRUE(invalid(creating(Softmax(flag)), {"lw_create_softmax_nc", "flags"})) << bit;
  }
}

}  // namespace
}  // namespace lanewise::test
