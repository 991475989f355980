// What the random calls leave out: llama's attention on values that are not finite, and Lanewise's own operator.
#include <gtest/gtest.h>

#include <cmath>

#include "integrations/executorch/test/frame.h"
#include "integrations/executorch/test/stock.h"

namespace lanewise::et::test {
namespace {

// One batch entry and one head, of size 1.
TensorSpec tokens_of(const std::vector<double>& values) {
  return {ScalarType::Float, {1, static_cast<int64_t>(values.size()), 1, 1}, values};
}

TensorSpec room_for(int64_t tokens) { return {ScalarType::Float, {1, tokens, 1, 1}, {}}; }

std::vector<long double> result_of(OpFunction kernel, const Arguments& arguments) {
  Frame frame(arguments);
  EXPECT_EQ(frame.call(kernel), Error::Ok);
  return frame.results().back().values;
}

TEST(LlamaAttention, GivesNaNWhereStockDoes) {
  const char* name = "llama::custom_sdpa.out";
  const TensorSpec mask = {ScalarType::Float, {3, 2}, {0, 0, 0, 0, -HUGE_VAL, -HUGE_VAL}};
  const Arguments call = {
      tokens_of({0, NAN, 0}), tokens_of({1, 2}), tokens_of({2, 4}), int64_t{0}, mask, 0.0, false, None(), room_for(3)};
  for (const OpFunction kernel : {stock_kernel(name), lanewise_kernel(name)}) {
    const auto result = result_of(kernel, call);
    EXPECT_EQ(result[0], 3);
    EXPECT_TRUE(std::isnan(result[1])) << "for a NaN query";
    EXPECT_TRUE(std::isnan(result[2])) << "for a row that sees no key";
  }
}

// ExecuTorch does not clear a cache, so the part that is not written yet may hold anything.
TEST(LlamaAttention, ReadsNoKeyThatItsPositionOrMaskHides) {
  const OpFunction kernel = lanewise_kernel("llama::custom_sdpa.out");
  const TensorSpec query = tokens_of({0}), cache = tokens_of({2, 4, NAN});
  const TensorSpec mask = {ScalarType::Float, {1, 3}, {0, 0, -HUGE_VAL}};
  EXPECT_EQ(result_of(kernel, {query, cache, cache, int64_t{1}, None(), 0.0, true, None(), room_for(1)})[0], 3);
  EXPECT_EQ(result_of(kernel, {query, cache, cache, int64_t{0}, mask, 0.0, false, None(), room_for(1)})[0], 3);
}

TEST(OwnAttention, FollowsPyTorch) {
  const OpFunction kernel = lanewise_kernel("lanewise::attention.out");
  const TensorSpec queries = tokens_of({0, 0}), cache = tokens_of({2, 4, 9});
  const TensorSpec mask = {ScalarType::Bool, {2, 3}, {0, 0, 0, 1, 0, 1}};
  const std::vector<long double> causal = {2, 3}, masked = {0, 5.5};
  EXPECT_EQ(result_of(kernel, {queries, cache, cache, None(), true, 1.0, room_for(2)}), causal);
  EXPECT_EQ(result_of(kernel, {queries, cache, cache, mask, false, 1.0, room_for(2)}), masked);
}

TEST(OwnAttention, RefusesWhatDoesNotFit) {
  const OpFunction kernel = lanewise_kernel("lanewise::attention.out");
  const TensorSpec two = tokens_of({1, 2}), three = tokens_of({1, 2, 3});
  EXPECT_EQ(Frame({two, two, three, None(), false, 1.0, room_for(2)}).call(kernel), Error::InvalidArgument);
  EXPECT_EQ(Frame({three, two, two, None(), true, 1.0, room_for(3)}).call(kernel), Error::InvalidArgument);
  EXPECT_EQ(Frame({three, two, two, None(), false, 1.0, room_for(2)}).call(kernel), Error::InvalidArgument);
  EXPECT_EQ(Frame({two, two, two, None(), false, -1.0, room_for(2)}).call(kernel), Error::InvalidArgument);
}

}  // namespace
}  // namespace lanewise::et::test
