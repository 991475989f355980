// Broadcasting, strides, overlap and reuse.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <utility>
#include <vector>

#include "test/binary/checker.h"
#include "test/support/effort.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

// Dimensions that one operand has in full and the other may broadcast.
std::pair<Dims, Dims> random_operand_dims(Random& random, const Dims& dims) {
  std::pair<Dims, Dims> operands{dims, dims};
  if (random.one_in(3)) return operands;
  for (size_t d = 0; d < dims.size(); d++) {
    if (random.one_in(2)) (random.one_in(2) ? operands.first : operands.second)[d] = 1;
  }
  Dims& shorter = random.one_in(2) ? operands.first : operands.second;
  while (!shorter.empty() && shorter.front() == 1 && !random.one_in(4)) shorter.erase(shorter.begin());
  return operands;
}

testing::AssertionResult random_case_matches(Random& random, const Dims& dims) {
  lw_binary_kind kind{};
  lw_datatype types[3] = {};
  do {
    kind = random.pick(binary_kinds());
    types[0] = random.one_in(4) ? lw_f32 : random.pick(kBinaryTypes);
    const bool mixed = random.one_in(2);
    for (const size_t i : {1, 2}) types[i] = mixed ? random.pick(kBinaryTypes) : types[0];
    types[2] = usual_output(kind, types[2]);
  } while (!is_valid({kind}, types[0], types[1], types[2]));

  const auto [a_dims, b_dims] = random_operand_dims(random, dims);
  const Binary binary = random_parameters(random, kind, promote(types[0], types[1]), types[2]);
  const Tensor a = random_placement(random, random_format(random, types[0]), a_dims, Role::kInput);
  const Tensor b = random_placement(random, random_format(random, types[1]), b_dims, Role::kInput);
  const Tensor output = random_placement(random, random_format(random, types[2]), dims, Role::kOutput);
  return matches_on_random_values(random, binary, a, b, output);
}

TEST(BinaryLayouts, SmallRandomCases) {
  for (int seed = 0; seed < seed_count(3000, 300); seed++) {
    Random random(seed);
    Dims dims = random_dims(random, random.pick<size_t>({8, 60, 400}));
    if (!dims.empty() && random.one_in(30)) dims[random.below(dims.size())] = 0;
    ASSERT_TRUE(random_case_matches(random, dims)) << "seed " << seed;
  }
}

TEST(BinaryLayouts, RandomCasesOfManyBlocks) {
  for (int seed = 0; seed < seed_count(400, 25); seed++) {
    Random random(10000 + seed);
    ASSERT_TRUE(random_case_matches(random, random_dims(random, 6000))) << "seed " << seed;
  }
}

TEST(BinaryLayouts, RandomCasesOfManyTasks) {
  for (int seed = 0; seed < seed_count(24, 1); seed++) {
    Random random(20000 + seed);
    ASSERT_TRUE(random_case_matches(random, random_dims(random, 220000))) << "seed " << seed;
  }
}

TEST(BinaryLayouts, NarrowRowsAgainstARowOrAColumn) {
  Random random(1);
  const size_t rows = by_effort(301, 70);
  for (const lw_datatype type : {lw_f32, lw_f16, lw_s32, lw_qu8, lw_f64}) {
    for (const size_t columns : {2, 3, 4, 5, 7, 8, 12, 15, 16, 17, 31, 33}) {
      const Tensor full(random_format(random, type), Dims{rows, columns});
      for (const Dims& dims : {Dims{columns}, Dims{rows, 1}}) {
        const Tensor small(full.format(), dims);
        ASSERT_TRUE(matches_on_random_values(random, {lw_binary_subtract}, full, small, full));
        ASSERT_TRUE(matches_reference({lw_binary_subtract}, small, full, full));
      }
    }
  }
}

TEST(BinaryLayouts, TransposedOperandsOfEveryWidth) {
  Random random(2);
  const size_t rows = by_effort(203, 37);
  const size_t columns = by_effort(141, 70);
  const Layout transposed({rows, columns}, {1, static_cast<ptrdiff_t>(rows)});
  for (const lw_datatype type : {lw_s8, lw_bf16, lw_f32, lw_s64, lw_c128}) {
    const Tensor dense(type, transposed.dims());
    const Tensor strided(type, transposed);
    ASSERT_TRUE(matches_on_random_values(random, {lw_binary_rsub}, strided, dense, dense));
    ASSERT_TRUE(matches_reference({lw_binary_rsub}, dense, strided, strided));
    ASSERT_TRUE(matches_reference({lw_binary_rsub}, dense, dense, strided));
  }
}

TEST(BinaryLayouts, BroadcastsBothSides) {
  Random random(3);
  const std::vector<std::vector<Dims>> cases = {
      {{1, 17, 1, 128}, {1, 1, 2, 128}, {1, 17, 2, 128}},
      {{2, 1, 2, 1, 2, 1, 2, 1}, {1, 3, 1, 3, 1, 3, 1, 3}, {2, 3, 2, 3, 2, 3, 2, 3}},
      {{}, {}, {}},
      {{}, {1, 1}, {1, 1}},
      {{1, 2}, {0, 2}, {0, 2}},
      {{0}, {5, 1}, {5, 0}}};
  for (const std::vector<Dims>& dims : cases) {
    EXPECT_TRUE(matches_on_random_values(random, {lw_binary_multiply}, {lw_f32, dims[0]}, {lw_f32, dims[1]},
                                         {lw_f32, dims[2]}));
    size_t rank = 99;
    size_t shape[LW_MAX_RANK] = {};
    ASSERT_TRUE(succeeds(lw_broadcast_shapes(Layout(dims[0]).get(), Layout(dims[1]).get(), &rank, shape)));
    EXPECT_EQ(Dims(shape, shape + rank), dims[2]);
  }
}

TEST(BinaryLayouts, AnEmptyOutputIsNotWritten) {
  const Tensor a = Tensor(lw_f32, Dims{1, 2}).fill({1});
  const Tensor output(lw_f32, Dims{2});
  const Layout empty({0, 2});
  Operator op;
  ASSERT_TRUE(succeeds(create({lw_binary_add}, a.format(), a.format(), a.format(), op)));
  ASSERT_TRUE(succeeds(lw_reshape_binary_nd(op, a.layout().get(), empty.get(), empty.get())));
  ASSERT_TRUE(succeeds(lw_setup_binary_nd(op, a.data(), a.data(), output.data())));
  ASSERT_TRUE(succeeds(run_here(op)));
  EXPECT_TRUE(output.memory().untouched());
}

TEST(BinaryLayouts, OneOperatorTakesShapeAfterShape) {
  Random random(4);
  const Binary subtract{lw_binary_subtract};
  Operator op;
  ASSERT_TRUE(succeeds(create(subtract, plain(lw_f32), plain(lw_f32), plain(lw_f32), op)));
  for (const size_t n : {2, 4, 0, 100, 1, 3}) {
    const Tensor a(lw_f32, Dims{1, n});
    const Tensor b(lw_f32, Dims{n, 1});
    const Tensor output(lw_f32, Dims{n, n});
    const Tensor expected = output.blank();
    ASSERT_TRUE(succeeds(run_binary(op, a, b, output)));
    // Setup reads no data, so a second run sees new values.
    fill_awkward(random, a);
    fill_awkward(random, b);
    compute_reference(subtract, a, b, expected);
    ASSERT_TRUE(succeeds(run_here(op)));
    EXPECT_TRUE(same_elements(output, expected));
  }
}

TEST(BinaryLayouts, TheOutputMayBeAnInput) {
  for (int seed = 0; seed < seed_count(300, 40); seed++) {
    Random random(30000 + seed);
    const lw_datatype type = random.pick(kNumberTypes);
    const Dims dims = random_dims(random, seed % 100 == 50 ? 200000 : random.pick<size_t>({30, 3000}));
    const Tensor before = random_placement(random, random_format(random, type), dims, Role::kOutput);
    const Tensor other =
        random_placement(random, before.format(), random_operand_dims(random, dims).first, Role::kInput);
    fill_awkward(random, before);
    fill_awkward(random, other);

    const Binary binary{lw_binary_rsub, integer_alpha(3)};
    const size_t side = random.below(3);  // a, b or both.
    const Tensor expected = before.blank();
    compute_reference(binary, side == 1 ? other : before, side == 0 ? other : before, expected);
    Tensor shared = before;
    const auto compute = [&](const Runner& run) {
      shared = before.copy_as(before.layout());
      return run_binary(binary, side == 1 ? other : shared, side == 0 ? other : shared, shared, run);
    };
    ASSERT_TRUE(on_every_path(compute, [&] { return same_elements(shared, expected); })) << "seed " << seed;
  }
}

TEST(BinaryLayouts, InputsMayOverlapAndViewsMayInterleave) {
  const Tensor squares = Tensor(lw_s32, Dims{6}).fill({0, 1, 4, 9, 16, 25});
  EXPECT_TRUE(gives({lw_binary_subtract}, squares.slice({1}, {5}), squares.slice({0}, {5}),
                    Tensor(lw_s32, Dims{5}).fill({1, 3, 5, 7, 9})));
  // A sliding window: rows that overlap each other.
  const Tensor window = squares.view({{2, 3}, {1, 1}});
  EXPECT_TRUE(gives({lw_binary_add}, window, window, Tensor(lw_s32, Dims{2, 3}).fill({0, 2, 8, 2, 8, 18})));

  const Tensor triples = Tensor(lw_f32, Dims{300}).fill({5, 3, 0});
  const Layout every_third({100}, {3});
  ASSERT_TRUE(succeeds(run_binary({lw_binary_multiply}, triples.view(every_third, 0), triples.view(every_third, 1),
                                  triples.view(every_third, 2))));
  EXPECT_TRUE(holds(triples, {5, 3, 15}));
}

}  // namespace
}  // namespace lanewise::test
