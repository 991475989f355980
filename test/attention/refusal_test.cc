// Each refusal names its cause, and writes nothing. test/runtime has those that all families share.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <cstdint>
#include <string>

#include "test/attention/calls.h"
#include "test/attention/reference.h"
#include "test/support/memory_image.h"
#include "test/support/nd_refusals.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

constexpr Sizes kValid = {2, 4, 2, 3, 5, 8};

Call valid_but(Call::Index i, const Tensor& tensor, lw_datatype cache = lw_f32) {
  Call call = normal_call(kValid, cache);
  call[i] = tensor;
  return call;
}

TEST(AttentionRefuses, BadParams) {
  const auto with = [](lw_attention_params params) {
    Call call = normal_call(kValid);
    call.params = params;
    return call;
  };
  for (const float bad : {-1.0F, INFINITY, NAN}) {
    EXPECT_TRUE(refuses(with({bad, 0, 0}), Step::kCreate, "params.scale"));
    EXPECT_TRUE(refuses(with({1, bad, 0}), Step::kCreate, "params.softcap"));
  }
  EXPECT_TRUE(refuses(with({0, 0, 0}), Step::kCreate, "params.scale is 0: must be positive and finite"));
  EXPECT_TRUE(refuses(with({1, 0, 7}), Step::kCreate, "params.window is 7: must be 0 without LW_FLAG_CAUSAL"));
  Operator op;
  EXPECT_TRUE(missing(lw_create_attention_nd(nullptr, lw_f32, lw_f32, lw_bool, lw_f32, 0, op.out()), {"params"}));
}

TEST(AttentionRefuses, OtherTypes) {
  const Dims rows{2, 4, 3, 8}, cache{2, 2, 5, 8};
  EXPECT_TRUE(refuses(valid_but(Call::kQuery, {lw_s8, rows}), Step::kCreate, "is s8: must be one of f32, f16, bf16"));
  EXPECT_TRUE(refuses(valid_but(Call::kOutput, {lw_f64, rows}), Step::kCreate, "is f64"));
  EXPECT_TRUE(refuses(valid_but(Call::kKey, {lw_u8, cache}), Step::kCreate, "is u8"));
  EXPECT_TRUE(refuses(valid_but(Call::kMask, {lw_s32, Dims{5}}), Step::kCreate, "is s32"));
  EXPECT_TRUE(refuses(valid_but(Call::kValue, {lw_f16, cache}), Step::kOneShot, "value.datatype is f16"));
}

TEST(AttentionRefuses, ShapesThatDoNotFit) {
  struct Mistake {
    Call::Index tensor;
    Dims dims;
    const char* cause;
  };
  const Mistake mistakes[] = {
      {Call::kQuery, {4, 3, 8}, "query has shape [4, 3, 8]: must have 4 axes"},
      {Call::kQuery, {2, 3, 3, 8}, "query has 3 heads: must be a multiple of the 2 heads of key"},
      {Call::kQuery, {2, 4, 3, 513}, "a head's size must be at most 512"},
      {Call::kKey, {1, 2, 5, 8}, "key has shape [1, 2, 5, 8]: must be [batch, key heads, keys, size], which is [2, 2,"},
      {Call::kKey, {2, 2, 5, 7}, "key has shape"},
      {Call::kKey, {2, 0, 5, 8}, "the 0 heads of key"},
      {Call::kValue, {2, 2, 6, 8}, "value has shape"},
      {Call::kValue, {2, 1, 5, 8}, "value has shape"},
      {Call::kValue, {2, 2, 5, 513}, "at most 512"},
      {Call::kOutput, {2, 3, 4, 8}, "output has shape"},
      {Call::kOutput, {2, 4, 3, 9}, "which is [2, 4, 3, 8]"},
      {Call::kMask, {3, 4}, "mask has shape [3, 4]: must broadcast to [batch, heads, queries, keys]"},
      {Call::kMask, {2, 3, 5}, "mask has shape"},
      {Call::kMask, {1, 2, 4, 3, 5}, "mask has shape"}};
  for (const auto& [tensor, dims, cause] : mistakes) {
    EXPECT_TRUE(refuses(valid_but(tensor, {lw_f32, dims}), Step::kReshape, cause));
  }
  EXPECT_TRUE(refuses(valid_but(Call::kKeyScales, {lw_f32, Dims{4, 5}}, lw_s8), Step::kReshape,
                      "scales has shape [4, 5]: must broadcast to [batch, key heads, keys]"));
}

TEST(AttentionRefuses, ScalesThatAreMissingOrDoNotApply) {
  EXPECT_TRUE(refuses(valid_but(Call::kKeyScales, no_tensor(), lw_s8), Step::kReshape, "scales is NULL: an s8 cache",
                      lw_status_null_pointer));
  EXPECT_TRUE(refuses(valid_but(Call::kValueScales, no_tensor(), lw_s8), Step::kSetup, "extras.value_scales is NULL",
                      lw_status_null_pointer));
  EXPECT_TRUE(refuses(valid_but(Call::kKeyScales, {lw_f32, Dims{5}}), Step::kReshape, "scales is given"));
  EXPECT_TRUE(refuses(valid_but(Call::kValueScales, {lw_f32, Dims{5}}), Step::kSetup, "extras.value_scales is given"));
  EXPECT_TRUE(refuses(valid_but(Call::kKeyZeroPoints, {lw_s8, Dims{5}}), Step::kSetup, "extras.key_zero_points"));
}

TEST(AttentionRefuses, PositionsWithoutTheCausalFlag) {
  EXPECT_TRUE(refuses(valid_but(Call::kPositions, integers({0, 0})), Step::kSetup,
                      "extras.positions is given: must be NULL without LW_FLAG_CAUSAL"));
}

TEST(AttentionRefuses, AMaskThatOnlySomeStepsAreGiven) {
  const Call plain_call = normal_call(kValid), masked = valid_but(Call::kMask, {lw_bool, Dims{5}});
  Operator op;
  ASSERT_TRUE(succeeds(plain_call.create(plain_call.arguments(), op.out())));
  EXPECT_TRUE(invalid(masked.reshape(masked.arguments(), op), {"mask is given"}));
  ASSERT_TRUE(succeeds(plain_call.reshape(plain_call.arguments(), op)));
  EXPECT_TRUE(invalid(masked.setup(masked.arguments(), op), {"mask is given"}));

  ASSERT_TRUE(succeeds(masked.create(masked.arguments(), op.out())));
  EXPECT_TRUE(missing(plain_call.reshape(plain_call.arguments(), op), {"mask is NULL"}));
  ASSERT_TRUE(succeeds(masked.reshape(masked.arguments(), op)));
  EXPECT_TRUE(missing(plain_call.setup(plain_call.arguments(), op), {"mask is NULL"}));
}

Call with_every_tensor() {
  Call call = normal_call(kValid, lw_s8, LW_FLAG_CAUSAL);
  call[Call::kMask] = normal_tensor(lw_f32, {5});
  call[Call::kKeyCounts] = integers({5, 4});
  call[Call::kPositions] = integers({2, 1});
  call[Call::kSinks] = normal_tensor(lw_f32, {4});
  return call;
}

TEST(AttentionRefuses, OverlapsAndMisalignedArrays) {
  constexpr const char* kNames[] = {"query",
                                    "key",
                                    "value",
                                    "mask",
                                    "extras.key_scales",
                                    "extras.value_scales",
                                    "extras.key_zero_points",
                                    "extras.value_zero_points",
                                    "extras.key_counts",
                                    "extras.positions",
                                    "extras.sinks",
                                    "output",
                                    "extras.log_sums_out"};
  const Call call = with_every_tensor();
  const Tensor arena(lw_f32, Dims{1024});
  for (size_t i = 0; i <= Call::kLogSums; i++) {
    for (const size_t written : {Call::kOutput, Call::kLogSums}) {
      if (i >= written) continue;
      Arguments given = call.arguments();
      given.tensors[written].data = arena.data();
      given.tensors[i].data = static_cast<float*>(arena.data()) + 1;
      EXPECT_TRUE(refuses(call, given, Step::kSetup, " overlaps ")) << kNames[i];
      EXPECT_TRUE(invalid(call.one_shot(given, nullptr), {kNames[i], kNames[written]}));
    }
    Arguments given = call.arguments();
    if (given.format(i).datatype == lw_s8) continue;
    given.tensors[i].data = static_cast<char*>(arena.data()) + 2;
    EXPECT_TRUE(refuses(call, given, Step::kSetup, kNames[i] + std::string(" is at")));
  }
  EXPECT_TRUE(arena.memory().untouched());
}

TEST(AttentionRefuses, AnOutputOnAnythingButTheQueryItself) {
  const Call call = normal_call({1, 2, 2, 2, 2, 8});
  const auto writing_to = [&](const Tensor& output) {
    Call changed = call;
    changed[Call::kOutput] = output;
    return changed;
  };
  EXPECT_TRUE(refuses(writing_to(call[Call::kKey]), Step::kSetup, "output overlaps key"));
  EXPECT_TRUE(refuses(writing_to(call[Call::kValue]), Step::kSetup, "output overlaps value"));
  EXPECT_TRUE(refuses(writing_to(call[Call::kQuery].permuted({0, 2, 1, 3})), Step::kSetup, "output overlaps query"));
  Call other_type = writing_to({lw_f16, call[Call::kQuery].dims()});
  other_type[Call::kQuery] = other_type[Call::kOutput].reinterpreted(plain(lw_bf16));
  EXPECT_TRUE(refuses(other_type, Step::kSetup, "output overlaps query"));
}

TEST(AttentionRefuses, ARunWithAKeyCountOutsideTheCacheButNotTheNextRun) {
  const Call call = with_every_tensor();
  EXPECT_TRUE(succeeds(call.run([&](lw_operator_t op) {
    for (const int32_t count : {-1, 6, INT32_MIN, INT32_MAX}) {
      call[Call::kKeyCounts].set(1, count);
      const std::string cause = "extras.key_counts[1] is " + std::to_string(count) + ": must lie in [0, 5]";
      const MemoryImage before(call);
      EXPECT_TRUE(invalid(run_here(op), {"lw_run_operator", cause}));
      EXPECT_TRUE(before.is_current());
      EXPECT_TRUE(refuses(call, Step::kOneShot, cause));
    }
    call[Call::kKeyCounts].set(1, 5);
    return run_here(op);
  })));
  EXPECT_TRUE(within_bound(call.outputs, expected_rows(call)));
}

}  // namespace
}  // namespace lanewise::test
