// Tiny decoders from ExecuTorch's LLM flow, through a prompt in chunks and then steps. make_models.py wrote them.
#include <gtest/gtest.h>

#include <cmath>

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor_ptr.h>

#include "lanewise/executorch.h"

namespace {

using executorch::extension::make_tensor_ptr;
using executorch::runtime::Error;
using executorch::runtime::Kernel;

constexpr int kContext = 128, kVocabulary = 16;

struct Export {
  const char* name;
  float tolerance;
};

class Decoder : public testing::TestWithParam<Export> {
 protected:
  // Feeds the chunks, and then single tokens until the context is full. Returns the logits after each call.
  static std::vector<float> decode(std::vector<Kernel> kernels, const std::vector<int>& chunks) {
    executorch::extension::Module model(LANEWISE_MODELS_PATH "/" + std::string(GetParam().name) + ".pte");
    EXPECT_EQ(model.load_method("forward", nullptr, nullptr, nullptr, std::move(kernels)), Error::Ok);
    std::vector<float> logits;
    for (int64_t position = 0, call = 0; position < kContext; call++) {
      const auto start = make_tensor_ptr({1}, std::vector{position});
      std::vector<int64_t> tokens(call < static_cast<int64_t>(chunks.size()) ? chunks[call] : 1);
      for (int64_t& token : tokens) token = position * position % 13, position++;
      const auto chunk = make_tensor_ptr({1, static_cast<int32_t>(tokens.size())}, tokens);
      const auto result = model.forward({chunk, start});
      if (!result.ok()) return {};
      const auto* last = result->front().toTensor().const_data_ptr<float>();
      logits.insert(logits.end(), last, last + kVocabulary);
    }
    return logits;
  }
};

TEST_P(Decoder, GivesStocksLogits) {
  const std::vector<int> chunks = {32, 2, 17, 1, 32, 9};  // A ring of 64 keys wraps inside the fifth.
  const std::vector<float> expected = decode({}, chunks), actual = decode(lw::executorch_kernels(), chunks);
  ASSERT_EQ(expected.size(), (chunks.size() + kContext - 93) * kVocabulary);
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < expected.size(); i++) ASSERT_NEAR(actual[i], expected[i], GetParam().tolerance) << i;
  EXPECT_NE(actual, expected) << "the two round differently, so no kernel of Lanewise ran";
}

// In an int8 cache, a last bit can turn into another code.
INSTANTIATE_TEST_SUITE_P(, Decoder,
                         testing::Values(Export{"llama", 1e-5}, Export{"llama_ring_cache", 1e-5},
                                         Export{"llama_int8_cache", 1e-3}),
                         [](const auto& test) { return test.param.name; });

}  // namespace
