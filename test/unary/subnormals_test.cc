// Unary functions and softmax cause no subnormal arithmetic, which some CPUs are slow at.
#ifdef __x86_64__

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <vector>

#include "test/support/isa.h"
#include "test/support/random.h"
#include "test/support/row_operations.h"
#include "test/support/subnormals.h"
#include "test/support/unary_operation.h"

namespace lanewise::test {
namespace {

bool meets_a_subnormal(const NcOperation& operation, const std::vector<double>& inputs) {
  bool met = false;
  operation.run(operation.make(), encode_all(operation.input, inputs), {},
                [&](lw_operator_t op) { return run_watching_for_subnormals(op, &met); });
  return met;
}

class NoSubnormals : public IsaTest {
  void SetUp() override {
    if (!meets_a_subnormal(UnaryOperation(UnaryFunction(lw_unary_square), kF32, kF32), {1e-20})) {
      GTEST_SKIP() << "this emulator does not keep the flags";
    }
  }
};
LANEWISE_ON_EVERY_ISA(NoSubnormals);

TEST_P(NoSubnormals, InAnyUnaryKind) {
  for (const lw_unary_kind kind : unary_kinds()) {
    for (const lw_format format : {kF32, kBf16}) {
      Random random(1);
      std::vector<double> inputs = {0.0, -0.0, kInfinity, -kInfinity, kNan};
      for (int exponent = -118; exponent < 127; exponent++) {
        for (int i = 0; i < 64; i++) {
          const double x = round_to(format, std::ldexp(random.uniform(1, 2), exponent) * (i % 2 == 0 ? 1 : -1));
          if (!UnaryFunction(kind).must_be_subnormal(x)) inputs.push_back(x);
        }
      }
      for (const uint32_t flags : {0U, uint32_t{LW_FLAG_FAST_MATH}}) {
        EXPECT_FALSE(meets_a_subnormal(UnaryOperation(UnaryFunction(kind), format, format, flags), inputs))
            << lw_unary_name(kind) << " of " << describe(format) << ", flags " << flags;
      }
    }
  }
}

// Scores from 80 to 88 below the maximum are left out: their probabilities may be subnormal.
TEST_P(NoSubnormals, InSoftmax) {
  std::vector<double> row = {0, -kInfinity, -FLT_MAX};
  for (int exponent = -118; exponent < 127; exponent++) row.push_back(-std::ldexp(1.1, exponent));
  EXPECT_FALSE(meets_a_subnormal(Softmax(), row));
  EXPECT_FALSE(meets_a_subnormal(Softmax(LW_FLAG_LOG_SOFTMAX), row));
}

}  // namespace
}  // namespace lanewise::test

#endif
