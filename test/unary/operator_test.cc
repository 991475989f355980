// Every kind, on every ISA, through every parameter set.
#include <gtest/gtest.h>

#include <string>
#include <tuple>

#include "test/support/isa.h"
#include "test/unary/operator_tester.h"
#include "test/unary/parameter_sets.h"

namespace lanewise::test {
namespace {

using ShapeCase = std::tuple<lw_unary_kind, std::string, ParameterSet>;

std::string case_name(const testing::TestParamInfo<ShapeCase>& info) {
  const auto& [kind, isa, set] = info.param;
  return std::string(lw_unary_name(kind)) + '_' + isa + '_' + set.name;
}

auto crossed_with(const std::vector<ParameterSet>& sets) {
  return testing::Combine(testing::ValuesIn(unary_kinds()), testing::ValuesIn(available_isas()),
                          testing::ValuesIn(sets));
}

class UnaryShapes : public testing::TestWithParam<ShapeCase> {
 protected:
  static void sweep(lw_datatype type, void (UnaryOperatorTester::*test)() const) {
    const auto& [kind, isa, set] = GetParam();
    const ScopedIsa scope(isa);
    KindTester tester(kind);
    set.sweep(tester, type, [&] {
      if (!HasFailure()) (tester.*test)();
    });
  }
};
INSTANTIATE_TEST_SUITE_P(, UnaryShapes, crossed_with(shape_sets()), case_name);

TEST_P(UnaryShapes, F32) { sweep(lw_f32, &UnaryOperatorTester::TestF32); }
TEST_P(UnaryShapes, RunF32) { sweep(lw_f32, &UnaryOperatorTester::TestRunF32); }
TEST_P(UnaryShapes, F16) { sweep(lw_f16, &UnaryOperatorTester::TestF16); }
TEST_P(UnaryShapes, BF16) { sweep(lw_bf16, &UnaryOperatorTester::TestBF16); }
TEST_P(UnaryShapes, QS8) { sweep(lw_qs8, &UnaryOperatorTester::TestQS8); }
TEST_P(UnaryShapes, QU8) { sweep(lw_qu8, &UnaryOperatorTester::TestQU8); }

using UnaryQuantization = UnaryShapes;
INSTANTIATE_TEST_SUITE_P(, UnaryQuantization, crossed_with(quantization_sets()), case_name);

TEST_P(UnaryQuantization, QS8) { sweep(lw_qs8, &UnaryOperatorTester::TestQS8); }
TEST_P(UnaryQuantization, QU8) { sweep(lw_qu8, &UnaryOperatorTester::TestQU8); }

}  // namespace
}  // namespace lanewise::test
