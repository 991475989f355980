#include "examples/encoder/encoder.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "examples/encoder/check.h"
#include "examples/encoder/matmul.h"
#include "tools/io/error.h"

namespace encoder {
namespace {

float inverse_sqrt(size_t size) { return 1 / std::sqrt(static_cast<float>(size)); }

lw::Fused fuse_bias_gelu() {
  lw::Graph graph;
  const auto x = graph.input(), bias = graph.input();
  graph.output(gelu(x + bias));
  return lw::Fused(graph);
}

lw::Fused fuse_add_and_norm(const Model& model) {
  lw::Graph graph;
  const auto x = graph.input(), bias = graph.input(), residual = graph.input();
  const auto norm_weight = graph.input(), norm_bias = graph.input();
  graph.output(fma(layer_norm(x + bias + residual, model.epsilon), norm_weight, norm_bias));
  return lw::Fused(graph);
}

void check_sentence(const std::vector<size_t>& tokens, const Model& model) {
  using lanewise::io::Error;
  if (tokens.size() > model.max_tokens) {
    throw Error(std::to_string(tokens.size()) + " tokens are more than the model's " +
                std::to_string(model.max_tokens));
  }
  if (std::all_of(tokens.begin(), tokens.end(), [&](size_t token) { return token == model.pad_token; })) {
    throw Error("a sentence needs a token that is not padding");
  }
  if (const size_t largest = *std::max_element(tokens.begin(), tokens.end()); largest >= model.vocabulary_size) {
    throw Error("token " + std::to_string(largest) + " is outside the vocabulary of " +
                std::to_string(model.vocabulary_size));
  }
}

}  // namespace

Encoder::Encoder(Model model, Precision precision, pthreadpool* pool)
    : model_(std::move(model)),
      precision_(precision),
      pool_(pool),
      attention_({inverse_sqrt(model_.hidden_size / model_.heads), 0, 0}, lw_f32, lw_f32, lw_bool, lw_f32),
      bias_gelu_(fuse_bias_gelu()),
      add_and_norm_(fuse_add_and_norm(model_)) {
  if (precision != Precision::kInt8) return;
  Int8RoundTrip per_output_channel(lw_per_channel, 0);
  for (Layer& layer : model_.layers) {
    for (Affine* weights :
         {&layer.query, &layer.key, &layer.value, &layer.attention_output, &layer.expand, &layer.contract}) {
      per_output_channel.apply(weights->weight, weights->bias.size(), pool_);
    }
  }
}

Encoding Encoder::encode(const std::vector<size_t>& tokens) {
  check_sentence(tokens, model_);
  prepare(tokens);
  Encoding result;
  result.states.push_back(embed(tokens));
  for (const Layer& layer : model_.layers) {
    result.states.push_back(feed_forward(attend(result.states.back(), layer), layer));
  }
  result.pooled = pool(result.states.back());
  return result;
}

// All layers have the same shapes, so these plans serve the whole sentence.
void Encoder::prepare(const std::vector<size_t>& tokens) {
  length_ = tokens.size();
  const size_t hidden = model_.hidden_size;
  const size_t wide = model_.layers[0].expand.bias.size();
  const lw::Layout state = {length_, hidden}, row = {hidden}, expanded = {length_, wide};
  // A state has the heads of each token side by side. Attention takes it as it lies, with the axes swapped.
  const lw::Layout heads = lw::Layout{1, length_, model_.heads, hidden / model_.heads}.permuted({0, 2, 1, 3});
  check(add_bias_.reshape(state, row) || attention_.reshape(heads, heads, heads, {length_}, heads) ||
        bias_gelu_.reshape({expanded, {wide}}, {expanded}) ||
        add_and_norm_.reshape({state, row, state, row, row}, {state}) || rms_norm_.reshape(1, hidden));
  is_kept_.clear();
  for (const size_t token : tokens) is_kept_.push_back(token != model_.pad_token ? 1 : 0);
}

Floats Encoder::embed(const std::vector<size_t>& tokens) {
  const size_t hidden = model_.hidden_size;
  Floats x(length_ * hidden);
  for (size_t i = 0; i < length_; ++i) std::copy_n(&model_.word_embeddings[tokens[i] * hidden], hidden, &x[i * hidden]);
  // Every token is of type 0, whose embedding is the first row.
  return add_and_norm(std::move(x), model_.type_embeddings.data(), model_.position_embeddings.data(),
                      model_.embedding_norm);
}

Floats Encoder::attend(const Floats& x, const Layer& layer) {
  const Floats query = linear(x, layer.query);
  const Floats key = linear(x, layer.key);
  const Floats value = linear(x, layer.value);
  Floats context(x.size());
  check(attention_.setup(query.data(), key.data(), value.data(), is_kept_.data(), context.data()) ||
        attention_.run(pool_));
  return add_and_norm(project(std::move(context), layer.attention_output), layer.attention_output.bias.data(), x.data(),
                      layer.attention_norm);
}

Floats Encoder::feed_forward(const Floats& x, const Layer& layer) {
  Floats expanded = project(x, layer.expand);
  check(bias_gelu_.setup({expanded.data(), layer.expand.bias.data()}, {expanded.data()}) || bias_gelu_.run(pool_));
  return add_and_norm(project(std::move(expanded), layer.contract), layer.contract.bias.data(), x.data(),
                      layer.output_norm);
}

// The sum has the mean's direction, and an RMS norm weighted by 1 / sqrt(hidden) gives it unit length.
Floats Encoder::pool(const Floats& x) {
  const size_t hidden = model_.hidden_size;
  Floats sum(hidden);
  const Floats shares(is_kept_.begin(), is_kept_.end());
  multiply({shares.data(), 1, length_}, {x.data(), length_, hidden}, {sum.data(), 1, hidden});
  const Floats weight(hidden, inverse_sqrt(hidden));
  check(rms_norm_.setup(sum.data(), weight.data(), nullptr, sum.data()) || rms_norm_.run());
  return sum;
}

// A linear layer without its bias, which the next graph adds.
Floats Encoder::project(Floats x, const Affine& weights) {
  if (precision_ == Precision::kInt8) per_token_.apply(x, length_, pool_);
  const size_t inputs = x.size() / length_;
  const size_t outputs = weights.bias.size();
  Floats y(length_ * outputs);
  multiply_by_transposed({x.data(), length_, inputs}, {weights.weight.data(), outputs, inputs},
                         {y.data(), length_, outputs});
  return y;
}

Floats Encoder::linear(Floats x, const Affine& weights) {
  Floats y = project(std::move(x), weights);
  check(add_bias_.setup(y.data(), weights.bias.data(), y.data()) || add_bias_.run(pool_));
  return y;
}

Floats Encoder::add_and_norm(Floats x, const float* bias, const float* residual, const Affine& norm) {
  check(add_and_norm_.setup({x.data(), bias, residual, norm.weight.data(), norm.bias.data()}, {x.data()}) ||
        add_and_norm_.run(pool_));
  return x;
}

}  // namespace encoder
