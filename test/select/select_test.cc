// Select moves the bits of a or of b, as a condition of bytes says.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <vector>

#include "test/support/effort.h"
#include "test/support/family_calls.h"
#include "test/support/nd_refusals.h"
#include "test/support/random_cases.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

testing::AssertionResult selects_random_bits(Random& random, const SelectCall& call) {
  fill_ordinary(random, call.inputs[0]);
  fill_bits(random, call.inputs[1]);
  fill_bits(random, call.inputs[2]);
  const Dims& dims = call.outputs[0].dims();
  const Tensor condition = call.inputs[0].expanded(dims);
  const Tensor expected = call.inputs[1].expanded(dims);
  const Tensor b = call.inputs[2].expanded(dims);
  for (size_t i = 0; i < expected.size(); i++) {
    if (condition.value(i) == 0) expected.set_element(i, b.element(i));
  }
  return writes(call, {expected}, Nans::kByBits);
}

TEST(Select, TakesAnyTypesShapesAndStrides) {
  EXPECT_TRUE(on_random_cases(1000, 100, [](Random& random, const Dims& largest) {
    const lw_format format = random_format(random, random.pick(kUnpackedTypes));
    std::vector<Tensor> inputs;
    Dims dims;
    for (const lw_format input : {plain(lw_bool), format, format}) {
      inputs.push_back(random_placement(random, input, random_broadcast_source(random, largest), Role::kInput));
      dims = broadcast_dims(dims, inputs.back().dims());
    }
    const Tensor output = random_placement(random, format, dims, Role::kOutput);
    return selects_random_bits(random, {inputs[0], inputs[1], inputs[2], output});
  }));
}

// A scalar operand and a condition for each row are likely to have kernels of their own.
TEST(Select, TakesEveryLengthWithScalarsAndColumns) {
  Random random(1);
  for (const lw_datatype type : {lw_bool, lw_bf16, lw_f32, lw_f64, lw_c128}) {
    for (size_t length = 1; length < 140; length += by_effort(length < 34 ? 1 : 15, 67)) {
      const Dims full{4, length};
      for (int narrowed = 0; narrowed < 8; narrowed++) {
        const Guard guard = random.pick(kGuards);
        ASSERT_TRUE(selects_random_bits(random, {{lw_bool, (narrowed & 1) != 0 ? Dims{4, 1} : full, guard},
                                                 {type, (narrowed & 2) != 0 ? Dims{} : full, guard},
                                                 {type, (narrowed & 4) != 0 ? Dims{} : full, guard},
                                                 {type, narrowed == 7 ? Dims{4, 1} : full, guard}}));
      }
    }
  }
}

TEST(Select, CountsEveryByteButZeroAsTrue) {
  const Tensor condition(lw_bool, Dims{256});
  for (size_t i = 0; i < condition.size(); i++) condition.set_element(i, {i});
  for (const lw_datatype type : {lw_u8, lw_f16, lw_s32, lw_s64, lw_c128}) {
    const Tensor expected = Tensor(type, condition.dims()).fill({5});
    expected.set(0, 7);
    const SelectCall call(condition, Tensor(type, Dims{}).fill({5}), expected.blank().fill({7}), expected.blank());
    EXPECT_TRUE(writes(call, {expected}));
  }
}

TEST(SelectRefuses, TypesOfLessThanAByte) {
  for (const lw_datatype type : {lw_datatype_undefined, lw_s4, lw_u4, static_cast<lw_datatype>(99)}) {
    const Tensor tensor(type, Dims{4});
    EXPECT_TRUE(refuses(SelectCall({lw_bool, Dims{4}}, tensor, tensor, tensor), Step::kCreate, "type"));
  }
}

TEST(SelectRefuses, FormatsThatDifferInAOneShot) {
  const Tensor condition(lw_bool, Dims{4});
  const Tensor codes({lw_qs8, 0.5F, 1}, Dims{4});
  EXPECT_TRUE(refuses(SelectCall({lw_u8, Dims{4}}, codes, codes, codes), Step::kOneShot, "condition"));
  for (const lw_format format : {lw_format{lw_qu8, 0.5F, 1}, {lw_qs8, 0.25F, 1}, {lw_qs8, 0.5F, 2}}) {
    const Tensor other(format, Dims{4});
    EXPECT_TRUE(refuses(SelectCall(condition, other, codes, codes), Step::kOneShot, ""));
    EXPECT_TRUE(refuses(SelectCall(condition, codes, other, codes), Step::kOneShot, ""));
    EXPECT_TRUE(refuses(SelectCall(condition, codes, codes, other), Step::kOneShot, "output"));
  }
}

TEST(SelectRefuses, ShapesThatDoNotBroadcastToTheOutputs) {
  const auto call = [](const Dims& condition, const Dims& a, const Dims& b, const Dims& output) {
    return SelectCall({lw_bool, condition}, {lw_f32, a}, {lw_f32, b}, {lw_f32, output});
  };
  EXPECT_TRUE(refuses(call({3}, {4}, {4}, {4}), Step::kReshape, ""));
  EXPECT_TRUE(refuses(call({4}, {0}, {4}, {4}), Step::kReshape, ""));
  EXPECT_TRUE(refuses(call({1}, {4}, {3}, {4}), Step::kReshape, ""));
  for (const Dims& output : {Dims{4}, Dims{2, 1}, Dims{1, 2, 4}, Dims{3, 2, 4}, Dims{0, 4}}) {
    EXPECT_TRUE(refuses(call({2, 1}, {4}, {}, output), Step::kReshape, "output"));
  }
}

TEST(SelectRefuses, AnOutputThatPartlyOverlapsAnInput) {
  const Tensor memory(lw_bool, Dims{5});
  const Tensor apart(lw_bool, Dims{4});
  for (size_t i = 0; i < 3; i++) {
    SelectCall call(apart, apart, apart, memory.slice({0}, {4}));
    call.inputs[i] = memory.slice({1}, {4});
    EXPECT_TRUE(refuses(call, Step::kSetup, "output"));
  }
}

}  // namespace
}  // namespace lanewise::test
