// A harness that tests nothing passes everything, so these test the harness.
#include "test/unary/operator_tester.h"

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "test/support/effort.h"
#include "test/unary/checks.h"
#include "test/unary/parameter_sets.h"

namespace lanewise::test {
namespace {

using Settings = UnaryOperatorTester::Settings;

// Knows square's true result, except for one call.
class MistakenTester : public UnaryOperatorTester {
 public:
  explicit MistakenTester(size_t mistaken_call)
      : UnaryOperatorTester(UnaryFunction(lw_unary_square)), calls_left_(mistaken_call) {}

  double reference(double x) const override { return calls_left_-- == 0 ? -1 : x * x; }
  Tolerance tolerance(lw_datatype /*type*/) const override { return {/*ulps=*/1}; }
  lw_range input_range() const override { return {1.5, 1.5}; }

 private:
  mutable size_t calls_left_;
};

TEST(UnaryOperatorTester, NamesTheBatchChannelAndInputOfAFailure) {
  const auto last_is_wrong = [](void (UnaryOperatorTester::*test)() const) {
    (MistakenTester(3 * 7 - 1).batch_size(3).channels(7).input_stride(9).*test)();
  };
  EXPECT_NONFATAL_FAILURE(last_is_wrong(&UnaryOperatorTester::TestF32), "batch 2, channel 6, input 1.5");
  EXPECT_NONFATAL_FAILURE(last_is_wrong(&UnaryOperatorTester::TestRunF32), "batch 2, channel 6, input 1.5");
  EXPECT_NONFATAL_FAILURE(last_is_wrong(&UnaryOperatorTester::TestF16), "batch 2, channel 6, input 1.5");
  EXPECT_NONFATAL_FAILURE(last_is_wrong(&UnaryOperatorTester::TestBF16), "batch 2, channel 6, input 1.5");
  EXPECT_NONFATAL_FAILURE(last_is_wrong(&UnaryOperatorTester::TestQS8), "batch 2, channel 6, input");
  EXPECT_NONFATAL_FAILURE(last_is_wrong(&UnaryOperatorTester::TestQU8), "batch 2, channel 6, input");
}

TEST(UnaryOperatorTester, RunsEveryIteration) {
  MistakenTester(8).channels(4).iterations(2).TestF32();
  EXPECT_NONFATAL_FAILURE(MistakenTester(8).channels(4).iterations(3).TestF32(), "batch 0, channel 0");
}

TEST(UnaryOperatorTester, NoticesAWriteBetweenRows) {
  const auto overrun = [](const Shape& shape, const void* /*input*/, void* output) {
    static_cast<float*>(output)[shape.channels] = 0;
    return lw_status_success;
  };
  EXPECT_THROW(run_placed(kF32, kF32, sample_inputs(kF32, 6), {2, 0, 1}, overrun), std::runtime_error);
}

std::vector<Settings> settings_of(const ParameterSet& set, lw_datatype type) {
  KindTester tester(lw_unary_abs);
  std::vector<Settings> visited;
  set.sweep(tester, type, [&] { visited.push_back(tester.settings()); });
  return visited;
}

TEST(ParameterSets, ShapesSweepChannelsFrom1To100) {
  for (const ParameterSet& set : shape_sets()) {
    std::set<size_t> channels;
    for (const Settings& settings : settings_of(set, lw_f32)) channels.insert(settings.channels);
    ASSERT_EQ(channels.size(), by_effort(100U, 2U)) << set.name;
    EXPECT_EQ(*channels.begin(), 1U) << set.name;
    EXPECT_EQ(*channels.rbegin(), 100U) << set.name;
  }
}

TEST(ParameterSets, QuantizationSweepsFromEndToEnd) {
  using Field = double (*)(const Settings&);
  const std::map<std::string, Field> fields = {
      {"qmin", [](const Settings& s) -> double { return s.qmin.value(); }},
      {"qmax", [](const Settings& s) -> double { return s.qmax.value(); }},
      {"input_zero_point", [](const Settings& s) -> double { return s.input_zero_point.value(); }},
      {"output_zero_point", [](const Settings& s) -> double { return s.output_zero_point.value(); }},
      {"input_scale", [](const Settings& s) -> double { return s.input_scale; }},
      {"output_scale", [](const Settings& s) -> double { return s.output_scale; }}};
  for (const ParameterSet& set : quantization_sets()) {
    for (const lw_datatype type : {lw_qs8, lw_qu8}) {
      std::set<double> values;
      for (const Settings& settings : settings_of(set, type)) values.insert(fields.at(set.name)(settings));
      const bool scale = std::string(set.name).find("scale") != std::string::npos;
      ASSERT_GE(values.size(), by_effort(20U, 2U)) << set.name;
      EXPECT_EQ(*values.begin(), scale ? 0.01F : lowest_value(type)) << set.name;
      EXPECT_EQ(*values.rbegin(), scale ? 100 : highest_value(type)) << set.name;
    }
  }
}

}  // namespace
}  // namespace lanewise::test
