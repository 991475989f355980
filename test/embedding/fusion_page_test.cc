// The examples of docs/fusion.md, against plain loops in double. The last test holds the page to this file.
#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "lanewise.hpp"

namespace {

class FusionPage : public testing::Test {
 protected:
  static constexpr size_t tokens = 5, channels = 37, heads = 3;

  // Values within [-amplitude, amplitude] that differ with the seed.
  static std::vector<float> wave(size_t size, int seed, double amplitude = 2) {
    std::vector<float> values(size);
    for (size_t i = 0; i < size; i++) values[i] = static_cast<float>(amplitude * std::sin(seed + 0.7 * seed * i));
    return values;
  }

  pthreadpool* threadpool = nullptr;
};

TEST_F(FusionPage, ResidualAddAndRmsNorm) {
  const std::vector<float> added = wave(tokens * channels, 1), before = wave(tokens * channels, 2),
                           gains = wave(channels, 3);
  std::vector<float> after = before, result(before.size());
  const float *block_output = added.data(), *weights = gains.data();
  float *stream = after.data(), *normed = result.data();

  lw::Graph graph;
  auto x = graph.input(), residual = graph.input(), weight = graph.input();
  auto h = x + residual;
  graph.output(h);
  graph.output(rms_norm(h, 1e-6f) * weight);

  lw::Fused op(graph);
  const lw::Layout matrix = {tokens, channels};
  const bool failed = op.reshape({matrix, matrix, {channels}}, {matrix, matrix}) ||
                      op.setup({block_output, stream, weights}, {stream, normed}) || op.run(threadpool);

  ASSERT_FALSE(failed) << lw::last_error();
  for (size_t first = 0; first < result.size(); first += channels) {
    double squares = 0;
    for (size_t i = first; i < first + channels; i++) {
      ASSERT_EQ(after[i], added[i] + before[i]);
      squares += double{after[i]} * after[i];
    }
    for (size_t i = first; i < first + channels; i++) {
      ASSERT_NEAR(result[i], after[i] / std::sqrt(squares / channels + 1e-6) * gains[i - first], 1e-5);
    }
  }
}

TEST_F(FusionPage, MaskedSoftmax) {
  const std::vector<float> logits = wave(heads * tokens * tokens, 1, 20);
  std::vector<float> result = logits;
  float* scores = result.data();
  uint8_t mask[tokens][tokens] = {};  // A token sees only earlier ones, so the first sees none.
  for (size_t query = 0; query < tokens; query++) std::fill_n(mask[query], query, 1);

  lw::Graph graph;
  auto x = graph.input(), allowed = graph.input(lw_bool);
  graph.output(softmax(select(allowed, x * 0.125f, -INFINITY), 1, LW_FLAG_ZERO_MASKED_ROWS));

  const lw::Tensor in_place = {lw_f32, {heads, tokens, tokens}, scores};
  const bool failed = lw::run_fused(graph, {in_place, {lw_bool, {tokens, tokens}, mask}}, {in_place}, threadpool);

  ASSERT_FALSE(failed) << lw::last_error();
  for (size_t row = 0; row < heads * tokens; row++) {
    const size_t seen = row % tokens;
    double total = 0;
    for (size_t key = 0; key < seen; key++) total += std::exp(logits[row * tokens + key] / 8.0);
    for (size_t key = 0; key < tokens; key++) {
      const size_t i = row * tokens + key;
      ASSERT_NEAR(result[i], key < seen ? std::exp(logits[i] / 8.0) / total : 0, 2e-6) << i;
    }
  }
}

TEST_F(FusionPage, RotaryInPlace) {
  const std::vector<float> before = wave(tokens * heads * 64, 1), angles = wave(tokens * 32, 2);
  std::vector<float> after = before;
  float* x = after.data();
  float cosines[tokens * 32], sines[tokens * 32];
  std::transform(angles.begin(), angles.end(), cosines, [](float angle) { return std::cos(angle); });
  std::transform(angles.begin(), angles.end(), sines, [](float angle) { return std::sin(angle); });

  lw::Graph graph;
  auto low = graph.input(), high = graph.input(), cos = graph.input(), sin = graph.input();
  graph.output(low * cos - high * sin);
  graph.output(high * cos + low * sin);

  lw::Fused op(graph);
  const lw::Layout half = lw::Layout{tokens, heads, 32}.strided({heads * 64, 64, 1}), table = {tokens, 1, 32};
  const bool failed = op.reshape({half, half, table, table}, {half, half}) ||
                      op.setup({x, x + 32, cosines, sines}, {x, x + 32}) || op.run(threadpool);

  ASSERT_FALSE(failed) << lw::last_error();
  for (size_t i = 0; i < after.size(); i++) {
    const double angle = angles[i / (heads * 64) * 32 + i % 32];
    const double rotated_half = i % 64 < 32 ? -before[i + 32] : before[i - 32];
    ASSERT_NEAR(after[i], before[i] * std::cos(angle) + rotated_half * std::sin(angle), 1e-6) << i;
  }
}

TEST_F(FusionPage, Int8Epilogue) {
  const std::vector<float> products = wave(tokens * channels, 1, 30000), columns = wave(channels, 2, 0.01),
                           offsets = wave(channels, 3);
  int32_t sums[tokens * channels];
  std::copy(products.begin(), products.end(), sums);
  const float row_scales[tokens] = {0.01f, 0.02f, 0, 0.005f, 0.03f};
  const float *column_scales = columns.data(), *biases = offsets.data();
  int8_t codes[tokens * channels];
  float scales[tokens];

  lw::Graph graph;
  auto sum = graph.input(lw_s32), row_scale = graph.input(), column_scale = graph.input(), bias = graph.input();
  auto y = gelu(sum * row_scale * column_scale + bias);
  auto scale = maximum(max(abs(y)) / 127, FLT_MIN);
  graph.output(round(y / scale), lw_s8);
  graph.output(scale);

  lw::Fused op(graph);
  const lw::Layout matrix = {tokens, channels}, per_row = {tokens, 1};
  const bool failed = op.reshape({matrix, per_row, {channels}, {channels}}, {matrix, per_row}) ||
                      op.setup({sums, row_scales, column_scales, biases}, {codes, scales}) || op.run(threadpool);

  ASSERT_FALSE(failed) << lw::last_error();
  for (size_t row = 0; row < tokens; row++) {
    double real[channels], largest = 0;
    for (size_t i = 0; i < channels; i++) {
      const double t = sums[row * channels + i] * double{row_scales[row]} * columns[i] + offsets[i];
      real[i] = t * std::erfc(-t / std::sqrt(2)) / 2;
      largest = std::max(largest, std::abs(real[i]));
    }
    ASSERT_NEAR(scales[row] * 127 / largest, 1, 1e-5);
    for (size_t i = 0; i < channels; i++) ASSERT_NEAR(codes[row * channels + i], real[i] * 127 / largest, 0.501);
  }
}

std::string text_without_spaces(const char* path) {
  std::ifstream file(path);
  EXPECT_TRUE(file) << "cannot read " << path << "; run the test from the root of the repository";
  return {std::istream_iterator<char>(file), std::istream_iterator<char>()};
}

TEST_F(FusionPage, ShowsTheCodeThatIsTestedHere) {
  const std::string page = text_without_spaces("docs/fusion.md");
  const std::string source = text_without_spaces("test/embedding/fusion_page_test.cc");
  const std::string opening = "```cpp";
  size_t examples = 0;
  for (size_t at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
    at += opening.size();
    const std::string example = page.substr(at, page.find("```", at) - at);
    // All of it, from the graph to the check of the result.
    EXPECT_NE(source.find(example + "ASSERT_FALSE(failed)"), std::string::npos) << example;
    EXPECT_EQ(example.find("lw::Graphgraph;"), 0u) << example;
    examples++;
  }
  EXPECT_EQ(examples, 4u);
}

}  // namespace
