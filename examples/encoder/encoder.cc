#include "examples/encoder/encoder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "examples/encoder/check.h"
#include "examples/encoder/matmul.h"
#include "tools/io/error.h"

namespace encoder {
namespace {

float inverse_sqrt(size_t size) { return 1 / std::sqrt(static_cast<float>(size)); }

lw::Fused fuse_masked_softmax(const Model& model) {
  lw::Graph graph;
  const auto scores = graph.input(), mask = graph.input();
  graph.output(softmax(scores + mask, inverse_sqrt(model.hidden_size / model.heads)));
  return lw::Fused(graph);
}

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
      masked_softmax_(fuse_masked_softmax(model_)),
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
  const lw::Layout scores = {model_.heads, length_, length_};
  check(add_bias_.reshape(state, row) || masked_softmax_.reshape({scores, {length_}}, {scores}) ||
        bias_gelu_.reshape({expanded, {wide}}, {expanded}) ||
        add_and_norm_.reshape({state, row, state, row, row}, {state}) || rms_norm_.reshape(1, hidden));
  mask_.clear();
  kept_.clear();
  for (const size_t token : tokens) {
    mask_.push_back(token == model_.pad_token ? -std::numeric_limits<float>::infinity() : 0);
    kept_.push_back(token == model_.pad_token ? 0 : 1);
  }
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
  const size_t hidden = model_.hidden_size;
  const size_t width = hidden / model_.heads;
  const auto band = [&](const Floats& matrix, size_t head) {
    return Input{&matrix[head * width], length_, width, hidden};
  };

  const size_t square = length_ * length_;
  Floats scores(model_.heads * square);
  for (size_t head = 0; head < model_.heads; ++head) {
    multiply_by_transposed(band(query, head), band(key, head), {&scores[head * square], length_, length_, length_});
  }
  check(masked_softmax_.setup({scores.data(), mask_.data()}, {scores.data()}) || masked_softmax_.run(pool_));

  Floats context(x.size());
  for (size_t head = 0; head < model_.heads; ++head) {
    multiply({&scores[head * square], length_, length_, length_}, band(value, head),
             {&context[head * width], length_, width, hidden});
  }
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
  multiply({kept_.data(), 1, length_, length_}, {x.data(), length_, hidden, hidden}, {sum.data(), 1, hidden, hidden});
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
  multiply_by_transposed({x.data(), length_, inputs, inputs}, {weights.weight.data(), outputs, inputs, inputs},
                         {y.data(), length_, outputs, outputs});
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
