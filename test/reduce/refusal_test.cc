// What only the reductions refuse. The rest is in test/runtime/one_shot_test.cc.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <string>

#include "test/reduce/reference.h"
#include "test/reference/kinds.h"
#include "test/support/nd_refusals.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

ReduceCall call_on_floats(lw_reduce_kind kind, const Dims& input, const Dims& output) {
  for (const lw_datatype type : {lw_bool, lw_s64}) {
    if (is_valid(kind, lw_f32, type)) return {kind, {lw_f32, input}, {type, output}};
  }
  return {kind, {lw_f32, input}, {lw_f32, output}};
}

TEST(ReduceRefuses, ExactlyTheTypesThatAKindDoesNotTake) {
  for (const lw_reduce_kind kind : reduce_kinds()) {
    for (const lw_datatype input : named_kinds(lw_datatype_name)) {
      for (const lw_datatype output : named_kinds(lw_datatype_name)) {
        const lw_status status =
            lw_create_reduce_nd(kind, unit_format(input), unit_format(output), 0, Operator().out());
        ASSERT_TRUE(is_valid(kind, input, output) ? succeeds(status) : invalid(status, {"lw_create_reduce_nd"}))
            << lw_reduce_name(kind) << " of " << lw_datatype_name(input) << " to " << lw_datatype_name(output);
      }
    }
  }
  EXPECT_TRUE(refuses(ReduceCall(lw_reduce_mean, {lw_f64, Dims{4}}, {lw_f32, Dims{1}}), Step::kCreate, "input"));
  EXPECT_TRUE(refuses(ReduceCall(lw_reduce_argmax, {lw_f32, Dims{4}}, {lw_s32, Dims{1}}), Step::kCreate, "output"));
}

TEST(ReduceRefuses, AnUnknownKind) {
  for (const int kind : {-1, static_cast<int>(reduce_kinds().size())}) {
    EXPECT_TRUE(refuses(call_on_floats(static_cast<lw_reduce_kind>(kind), {4}, {1}), Step::kCreate, "kind"));
  }
}

TEST(ReduceRefuses, AnOutputOfAnotherRankOrOtherSizes) {
  for (const Dims& output : {Dims{}, Dims{3}, Dims{1, 1, 1}, Dims{2, 3, 1, 1, 1}, Dims{2, 2, 1, 1}, Dims{2, 0, 1, 1},
                             Dims{2, 3, 4, 1}, Dims{2, 3, 1, 2}}) {
    EXPECT_TRUE(refuses(call_on_floats(lw_reduce_sum, {2, 3, 1, 0}, output), Step::kReshape, "output"));
  }
}

TEST(ReduceRefuses, AnExtremeOfNothingUnlessTheOutputIsEmptyToo) {
  for (const lw_reduce_kind kind : reduce_kinds()) {
    const ReduceCall of_nothing = call_on_floats(kind, {3, 0}, {3, 1});
    EXPECT_TRUE(reduces_nothing(kind) ? succeeds(of_nothing.run()) : refuses(of_nothing, Step::kReshape, "input"));
    EXPECT_TRUE(succeeds(call_on_floats(kind, {0, 0}, {0, 1}).run())) << lw_reduce_name(kind);
  }
}

TEST(ReduceRefuses, AnyOverlapWithTheInput) {
  const Tensor input(lw_f32, Dims{2, 4});
  for (const Tensor& output : {input, input.view(Dims{1, 4}), input.view(Dims{2, 1}, 3), input.view(Dims{1, 1}, 7)}) {
    EXPECT_TRUE(refuses(ReduceCall(lw_reduce_max, input, output), Step::kSetup, "output"));
  }
}

}  // namespace
}  // namespace lanewise::test
