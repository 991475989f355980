// The N-d form of the unary operators, which with lw_unary_convert is also copy, transpose, expand and fill.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "test/support/effort.h"
#include "test/support/family_calls.h"
#include "test/support/nd_refusals.h"
#include "test/support/operator.h"
#include "test/support/random_cases.h"
#include "test/support/random_tensor.h"
#include "test/unary/cast_checker.h"

namespace lanewise::test {
namespace {

// One of each element size. The floats have NaNs whose bits must survive.
constexpr lw_datatype kTypesBySize[] = {lw_f8e5m2, lw_f16, lw_f32, lw_f64, lw_c128};

bool is_copied_by_value(lw_datatype type) { return type == lw_bool || is_quantized(type); }

testing::AssertionResult copies(const Tensor& input, const Tensor& output) {
  return writes(UnaryCall(lw_unary_convert, input, output), {input.expanded(output.dims())}, Nans::kByBits);
}

testing::AssertionResult copies_random_bits(Random& random, lw_datatype type, const Layout& from, const Layout& to) {
  const Tensor input(type, from, random.pick(kGuards));
  fill_bits(random, input);
  return copies(input, {type, to, random.pick(kGuards)});
}

testing::AssertionResult equals_nc_on_a_dense_copy(const UnaryCall& call) {
  const Tensor input = call.inputs[0].expanded(call.outputs[0].dims());
  const Tensor expected(call.outputs[0].format(), input.dims());
  const size_t n = input.size();
  require(lw_run_unary_nc(call.function.kind, call.function.params_or_null(), input.format(), expected.format(),
                          call.range ? &*call.range : nullptr, call.flags, 1, n, n, n, input.data(), expected.data(),
                          nullptr));
  return writes(call, {expected});
}

TEST(UnaryNd, HasTheBitsOfNcOnADenseCopy) {
  EXPECT_TRUE(on_random_cases(1000, 100, [](Random& random, const Dims& dims) {
    const lw_unary_kind kind = random.one_in(2) ? lw_unary_convert : random.pick(unary_kinds());
    const auto random_type = [&] {
      return kind == lw_unary_convert ? random.pick(kUnpackedTypes) : random.pick(kActivationTypes);
    };
    const lw_datatype from = random_type();
    lw_datatype to = random_type();
    if (!is_allowed(from, to) || random.one_in(3)) to = from;

    const Dims source_dims = random_broadcast_source(random, dims);
    const Tensor input = random_placement(random, random_format(random, from), source_dims, Role::kInput);
    fill_awkward(random, input);
    UnaryCall call(kind, input, random_placement(random, random_format(random, to), dims, Role::kOutput));
    call.range = random_range(random, to);
    call.flags = kind == lw_unary_convert && random.one_in(4) ? LW_FLAG_SATURATE : 0;
    return equals_nc_on_a_dense_copy(call);
  }));
}

TEST(UnaryNd, MixesItsStepsWithThoseOfNc) {
  const Tensor input = Tensor(lw_f32, Layout({3, 5}, {7, 1})).fill({1, -2, 3});
  const lw_layout* layout = input.layout().get();
  for (int forms = 0; forms < 8; forms++) {
    const Tensor output = input.blank();
    Operator op;
    const auto create = (forms & 1) != 0 ? lw_create_unary_nd : lw_create_unary_nc;
    ASSERT_TRUE(succeeds(create(lw_unary_square, nullptr, input.format(), input.format(), nullptr, 0, op.out())));
    ASSERT_TRUE(
        succeeds((forms & 2) != 0 ? lw_reshape_unary_nd(op, layout, layout) : lw_reshape_unary_nc(op, 3, 5, 7, 7)));
    ASSERT_TRUE(succeeds(((forms & 4) != 0 ? lw_setup_unary_nd : lw_setup_unary_nc)(op, input.data(), output.data())));
    ASSERT_TRUE(succeeds(run_here(op)));
    EXPECT_TRUE(holds(output, {1, 4, 9})) << forms;
  }
}

TEST(Copy, MovesTheStoredBitsBetweenAnyLayouts) {
  EXPECT_TRUE(on_random_cases(1000, 100, [](Random& random, const Dims& dims) {
    lw_datatype type = random.pick(kUnpackedTypes);
    if (is_copied_by_value(type)) type = lw_u8;
    const Layout from = random_layout(random, random_broadcast_source(random, dims), Role::kInput);
    return copies_random_bits(random, type, from, random_layout(random, dims, Role::kOutput));
  }));
}

TEST(Copy, ConvertsBoolAndQuantizedTypesByValue) {
  const Tensor bytes = Tensor(lw_u8, Dims{70}).fill({0, 1, 2, 255});
  const Tensor bools = bytes.reinterpreted(plain(lw_bool));
  EXPECT_TRUE(writes(UnaryCall(lw_unary_convert, bools, bools.blank()), {bools.blank().fill({0, 1, 1, 1})}));
  // At this scale, the largest codes stand for infinity.
  const Tensor codes = bytes.blank().fill({0, 3, 4, 200}).reinterpreted({lw_qu8, 0x1p126F, 0});
  EXPECT_TRUE(writes(UnaryCall(lw_unary_convert, codes, codes.blank()), {codes.blank().fill({0, 3, 255, 255})}));
}

TEST(Copy, TransposesRaggedMatricesOfEveryElementSize) {
  Random random(1);
  const auto sizes = by_effort<Dims>({1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 64, 67, 130}, {3, 16, 35});
  for (const lw_datatype type : kTypesBySize) {
    for (const size_t rows : sizes) {
      for (const size_t columns : sizes) {
        const Dims dims{rows, columns};
        const Layout by_columns(dims, {1, static_cast<ptrdiff_t>(rows + random.pick({0, 0, 3}))});
        const Layout by_rows(dims, {static_cast<ptrdiff_t>(columns + random.pick({0, 0, 1})), 1});
        ASSERT_TRUE(random.one_in(2) ? copies_random_bits(random, type, by_columns, by_rows)
                                     : copies_random_bits(random, type, by_rows, by_columns));
      }
    }
  }
}

TEST(Copy, TransposesAMatrixOfManyTiles) {
  Random random(2);
  const size_t rows = by_effort(517, 131);
  for (const lw_datatype type : kTypesBySize) {
    const Dims dims{rows, by_effort<size_t>(259, 70)};
    EXPECT_TRUE(copies_random_bits(random, type, {dims, {1, static_cast<ptrdiff_t>(rows)}}, dims));
  }
}

TEST(Copy, PermutesFourAxesInEveryOrder) {
  Random random(3);
  Dims order{0, 1, 2, 3};
  do {
    const Tensor input(random.pick(kTypesBySize), by_effort<Dims>({3, 18, 5, 35}, {2, 9, 3, 17}));
    fill_bits(random, input);
    const Tensor view = input.permuted(order);
    ASSERT_TRUE(copies(view, {input.type(), view.dims()}));
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(Copy, FillsAndExpandsAtEveryLength) {
  Random random(4);
  for (const lw_datatype type : kTypesBySize) {
    for (size_t length = 1; length < 140; length += by_effort(length < 34 ? 1 : 15, 33)) {
      for (const Dims& from : {Dims{}, Dims{length}, Dims{5, 1}}) {
        ASSERT_TRUE(copies_random_bits(random, type, from, Dims{5, length}));
      }
    }
  }
}

TEST(Copy, ConcatenatesAndSlices) {
  const Tensor whole(lw_s16, Dims{2, 5});
  const Tensor left = Tensor(lw_s16, Dims{2, 2}).fill({1, 2, 6, 7});
  const Tensor right = Tensor(lw_s16, Dims{2, 3}).fill({3, 4, 5, 8, 9, 10});
  ASSERT_TRUE(succeeds(UnaryCall(lw_unary_convert, left, whole.slice({0, 0}, left.dims())).run()));
  ASSERT_TRUE(succeeds(UnaryCall(lw_unary_convert, right, whole.slice({0, 2}, right.dims())).run()));
  EXPECT_TRUE(holds(whole, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}));
  // From one slice to another, whose rows interleave with it.
  EXPECT_TRUE(copies(whole.slice({0, 0}, {2, 2}), whole.slice({0, 3}, {2, 2})));
}

TEST(UnaryNd, RefusesAnInputThatDoesNotBroadcastToTheOutput) {
  const std::pair<Dims, Dims> kShapes[] = {{{3}, {4}}, {{4}, {1}},       {{1, 4}, {4}},   {{1}, {}},
                                           {{0}, {1}}, {{2, 4}, {0, 4}}, {{4, 1}, {1, 4}}};
  for (const auto& [from, to] : kShapes) {
    EXPECT_TRUE(refuses(UnaryCall(lw_unary_abs, {lw_f32, from}, {lw_f32, to}), Step::kReshape, "input"));
  }
}

TEST(UnaryNd, RefusesWhatNcDoes) {
  const Tensor floats(lw_f32, Dims{4});
  EXPECT_TRUE(refuses(UnaryCall(lw_unary_exp, {lw_s32, Dims{4}}, floats), Step::kCreate, "input"));
  EXPECT_TRUE(refuses(UnaryCall(lw_unary_convert, floats, {lw_s4, Dims{4}}), Step::kCreate, "output"));
  EXPECT_TRUE(refuses(UnaryCall(lw_unary_convert, {lw_c64, Dims{4}}, floats), Step::kCreate, "output"));

  UnaryCall call({lw_unary_clamp, clamp_params(1, 0)}, floats, floats);
  EXPECT_TRUE(refuses(call, Step::kCreate, "params"));
  call.function.params.reset();
  EXPECT_TRUE(refuses(call, Step::kCreate, "params", lw_status_null_pointer));
  call.function.kind = static_cast<lw_unary_kind>(unary_kinds().size());
  EXPECT_TRUE(refuses(call, Step::kCreate, "kind"));
  call.function.kind = lw_unary_abs;
  call.range = {1, 0};
  EXPECT_TRUE(refuses(call, Step::kCreate, "output_range"));
}

TEST(UnaryNd, RefusesAnOutputThatOverlapsTheInputInAnotherLayout) {
  const Tensor square(lw_f32, Dims{4, 4});
  for (const Tensor& input :
       {square.permuted({1, 0}), square.view(Dims{4}), square.view(Dims{}, 15), square.view({{4, 4}, {-4, -1}}, 15)}) {
    EXPECT_TRUE(refuses(UnaryCall(lw_unary_convert, input, square), Step::kSetup, "output"));
  }
}

}  // namespace
}  // namespace lanewise::test
