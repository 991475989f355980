// The list that an app gets, and the calls that its kernels pass on to the stock ones.
#include <gtest/gtest.h>

#include <set>

#include "integrations/executorch/src/registry.h"
#include "integrations/executorch/test/cases.h"
#include "integrations/executorch/test/stock.h"

namespace lanewise::et::test {
namespace {

const List kLarge = {64, 1024};
const std::vector<double> kValues = {-7, 2, 9, -4, 1};

TensorSpec in(ScalarType type, const List& sizes = kLarge) { return {type, sizes, kValues}; }
TensorSpec out(ScalarType type, const List& sizes = kLarge) { return {type, sizes, {}}; }

// Checks that Lanewise declines the call, and that the app sees just what the stock kernel does with it.
void expect_passed_on(const std::string& name, const Arguments& arguments, Error outcome) {
  SCOPED_TRACE(name + ": " + describe(arguments));
  Frame stock(arguments), ours(arguments);
  const Operator& row = *find_operator(name);
  EXPECT_FALSE(row.run(Frame(arguments).stack(), row.threshold));
  EXPECT_EQ(stock.call(stock_kernel(name)), outcome);
  EXPECT_EQ(ours.call(lanewise_kernel(name)), outcome);
  EXPECT_EQ(ours.results()[0].sizes, stock.results()[0].sizes);
  EXPECT_EQ(ours.results()[0].values, stock.results()[0].values);
}

TEST(List, IsTheRegistryWithExactlyTheTestedKernelsReplaced) {
  const auto registry = executorch::runtime::get_registered_kernels();
  const std::vector<Kernel> kernels = lw::executorch_kernels();
  ASSERT_EQ(kernels.size(), registry.size() + 1);
  EXPECT_STREQ(kernels.back().name_, "lanewise::attention.out");
  std::set<std::string> replaced, tested;
  for (size_t i = 0; i < registry.size(); i++) {
    EXPECT_STREQ(kernels[i].name_, registry[i].name_);
    if (kernels[i].op_ != registry[i].op_) replaced.insert(kernels[i].name_);
  }
  for (const Case& subject : cases()) tested.insert(subject.name);
  EXPECT_EQ(replaced, tested);
}

TEST(List, LeavesAKernelWithAKeyAlone) {
  const OpFunction specialised = [](executorch::runtime::KernelRuntimeContext& /*context*/, Stack /*stack*/) {};
  ASSERT_EQ(executorch::runtime::register_kernel(Kernel("aten::tanh.out", "v1/7;0|7;0", specialised)), Error::Ok);
  EXPECT_EQ(lw::executorch_kernels().end()[-2].op_, specialised);
}

TEST(Fallback, RunsWhatLanewiseDoesNotTake) {
  const auto f32 = ScalarType::Float, f64 = ScalarType::Double, s32 = ScalarType::Int;
  const List rank9 = {2, 2, 2, 2, 2, 2, 2, 2, 256}, empty = {0, 3}, small = {2, 3};
  expect_passed_on("aten::tanh.out", {in(f64), out(f64)}, Error::Ok);
  expect_passed_on("aten::tanh.out", {in(f32, rank9), out(f32, rank9)}, Error::Ok);
  expect_passed_on("aten::tanh.out", {in(f32, empty), out(f32)}, Error::Ok);
  expect_passed_on("aten::tanh.out", {in(f32, small), out(f32)}, Error::Ok);
  expect_passed_on("aten::div.out", {in(s32), in(s32), out(f32)}, Error::Ok);
  expect_passed_on("aten::div.Scalar_mode_out", {in(s32), int64_t{2}, std::string("floor"), out(s32)}, Error::Ok);
  expect_passed_on("aten::elu.out", {in(f32), 1.67, 1.05, 1.0, out(f32)}, Error::Ok);
}

TEST(Fallback, LeavesBadInputToExecuTorch) {
  const auto f32 = ScalarType::Float, s8 = ScalarType::Char;
  expect_passed_on("aten::mul.out", {in(f32), in(f32, {3, 1024}), out(f32)}, Error::InvalidArgument);
  expect_passed_on("aten::mul.out", {in(f32), in(f32), out(s8)}, Error::InvalidArgument);
  expect_passed_on("aten::tanh.out", {in(f32), out(f32, {2, 2})}, Error::InvalidArgument);
  expect_passed_on("aten::_softmax.out", {in(f32), int64_t{2}, false, out(f32)}, Error::InvalidArgument);
  expect_passed_on("aten::full.out", {kLarge, int64_t{300}, out(s8)}, Error::InvalidArgument);
  expect_passed_on("aten::tanh.out", {in(f32), in(f32), out(f32)}, Error::InvalidProgram);
}

TEST(Fallback, KeepsTheStockRefusalOfADimOrder) {
  const auto f32 = ScalarType::Float;
  const List channels_last = {0, 2, 3, 1};
  const TensorSpec image = {f32, {1, 2, 2, 2}, kValues, channels_last}, joined = {f32, {1, 4, 2, 2}, {}, channels_last};
  expect_passed_on("aten::cat.out", {std::vector{image, image}, int64_t{1}, joined}, Error::InvalidArgument);
  expect_passed_on("aten::abs.out", {image, out(f32, image.sizes)}, Error::InvalidArgument);
}

// The stock exp ignores both orders. The input may be an alias of permuted memory, so Lanewise cannot know better.
TEST(Fallback, BelievesNoRowMajorInputBesideAPermutedOutput) {
  const TensorSpec result = {ScalarType::Float, {1, 64, 1024}, {}, {0, 2, 1}};
  expect_passed_on("aten::exp.out", {in(ScalarType::Float, result.sizes), result}, Error::Ok);
}

}  // namespace
}  // namespace lanewise::et::test
