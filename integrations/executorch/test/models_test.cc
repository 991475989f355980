// Whole tiny models, through the installed interface alone, against what PyTorch gave. make_models.py wrote them.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>

#include <executorch/extension/module/module.h>

#include "lanewise/executorch.h"

namespace {

using executorch::aten::Tensor;
using executorch::extension::Module;
using executorch::runtime::Error;

std::string path_of(const std::string& model) { return LANEWISE_MODELS_PATH "/" + model + ".pte"; }

// Each file holds its examples as the constant methods input<i> and output<i>, and a `tolerance`.
class TinyModel : public testing::TestWithParam<const char*> {
 protected:
  const std::string path = path_of(GetParam());

  // Returns the results of all examples, after checking each.
  std::vector<float> run_examples(std::vector<executorch::runtime::Kernel> kernels) {
    Module model(path);
    EXPECT_EQ(model.load_method("forward", nullptr, nullptr, nullptr, std::move(kernels)), Error::Ok);
    const double tolerance = model.get("tolerance")->toDouble();
    std::vector<float> results;
    for (int i = 0; model.method_names()->count("input" + std::to_string(i)) != 0; i++) {
      const Tensor expected = model.get("output" + std::to_string(i))->toTensor();
      const Tensor actual = model.get("forward", *model.get("input" + std::to_string(i)))->toTensor();
      EXPECT_TRUE(actual.sizes().equals(expected.sizes()));
      float worst = 0;
      for (ssize_t j = 0; j < std::min(actual.numel(), expected.numel()); j++) {
        results.push_back(actual.const_data_ptr<float>()[j]);
        const float error = std::abs(results.back() - expected.const_data_ptr<float>()[j]);
        worst = std::isnan(error) ? HUGE_VALF : std::max(worst, error);
      }
      EXPECT_LE(worst, tolerance) << "example " << i;
    }
    EXPECT_FALSE(results.empty());
    return results;
  }
};

// The two round differently, so equal results would mean that no kernel of Lanewise ran.
TEST_P(TinyModel, MatchesPyTorchAsStockDoes) { EXPECT_NE(run_examples(lw::executorch_kernels()), run_examples({})); }

// A registry cannot be changed back, so this runs in a process of its own.
TEST_P(TinyModel, GetsTheSameKernelsFromTheRegistry) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto register_and_run = [this] {
    const std::vector<float> from_list = run_examples(lw::executorch_kernels());
    const size_t served = lw_executorch_register();
    EXPECT_GT(served, 100u);
    EXPECT_EQ(lw_executorch_register(), served);
    EXPECT_EQ(run_examples({}), from_list);
    EXPECT_EQ(run_examples(lw::executorch_kernels()), from_list);
    std::exit(HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(register_and_run(), testing::ExitedWithCode(0), "");
}

INSTANTIATE_TEST_SUITE_P(, TinyModel, testing::Values("encoder", "decoder_bf16", "quantized_cnn"),
                         [](const auto& test) { return test.param; });

// Models of what Lanewise assumes of its host. Here it may give the stock kernels' very bits.
class HostModel : public TinyModel {};

TEST_P(HostModel, MatchesPyTorch) { run_examples(lw::executorch_kernels()); }

INSTANTIATE_TEST_SUITE_P(, HostModel, testing::Values("cache", "wrapping_casts", "group_norm_bf16"),
                         [](const auto& test) { return test.param; });

TEST(MisreadAlias, IsStoppedAsWithoutLanewise) {
  for (const auto& kernels : {std::vector<executorch::runtime::Kernel>(), lw::executorch_kernels()}) {
    Module model(path_of("misread_alias"));
    ASSERT_EQ(model.load_method("forward", nullptr, nullptr, nullptr, kernels), Error::Ok);
    EXPECT_EQ(model.forward(*model.get("input0")).error(), Error::InvalidArgument);
  }
}

}  // namespace
