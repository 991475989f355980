// The stated bound on long rows, where one running sum would break it. The bits are the same on every path, so the best
// ISA stands for all. --gtest_output=json shows the errors.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "test/attention/calls.h"
#include "test/attention/reference.h"
#include "test/support/effort.h"

namespace lanewise::test {
namespace {

void expect_bound(const std::string& name, const Call& call) {
  const AttentionErrors errors = errors_of(outputs_of(call), expected_rows(call));
  EXPECT_LT(errors.output, kAttentionBound) << name;
  EXPECT_LT(errors.log_sum, kAttentionBound) << name;
  testing::Test::RecordProperty(name, (testing::Message() << errors.output << " " << errors.log_sum).GetString());
}

// Four rows, as the heads of one query and as the queries of one head.
void expect_bound_for_one_and_several(const std::string& name, Call call) {
  const std::string keys = "_" + std::to_string(call[Call::kKey].dims()[2]);
  expect_bound(name + keys + "_several", call);
  for (const Call::Index i : {Call::kQuery, Call::kOutput}) call[i] = call[i].permuted({0, 2, 1, 3});
  expect_bound(name + keys + "_one", call);
}

TEST(AttentionBound, HoldsUpTo32768Keys) {
  for (const size_t keys : by_effort<Dims>({8, 100, 4096, 32768}, {32768})) {
    const Call call = normal_call({1, 1, 1, 4, keys, by_effort<size_t>(keys < 10000 ? 64 : 16, 2)});
    expect_bound_for_one_and_several("normal", call);
    const Tensor& value = call[Call::kValue];
    for (size_t i = 0; i < value.size(); i++) value.set(i, 1 + value.value(i) / 100);
    expect_bound_for_one_and_several("near_one", call);
  }
}

// When every term is the same, so is every rounding error, and they do not cancel.
TEST(AttentionBound, HoldsForEqualScoresAndEqualValues) {
  const size_t columns = by_effort(64, 2);
  const Call call = normal_call({1, 1, 1, 4, 32768, 1, columns});
  call[Call::kQuery].fill({0});
  std::vector<double> value(columns);
  Random random(1);
  for (double& element : value) element = random.uniform(0.999, 1.001);
  call[Call::kValue].fill(value);
  expect_bound_for_one_and_several("equal", call);
}

// With one score a little above the others, the weights are equal but not 1, so their own sum rounds one way too.
TEST(AttentionBound, HoldsForEqualWeightsThatRound) {
  const size_t columns = by_effort(16, 2), rows = by_effort(48, 2);
  const Call call = normal_call({1, 1, 1, rows, 32768, 1, columns});
  Random random(2);
  std::vector<double> leads(rows), value(columns);
  for (double& lead : leads) lead = random.uniform(0, 0.3);
  for (double& element : value) element = random.uniform(0.99, 1.01);
  call[Call::kQuery].fill(leads);
  call[Call::kKey].fill({0});
  call[Call::kKey].set(0, 1);
  call[Call::kValue].fill(value);
  expect_bound("leading", call);
}

}  // namespace
}  // namespace lanewise::test
