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
      softmax_(lw_f32, lw_f32, inverse_sqrt(model_.hidden_size / model_.heads)),
      layer_norm_(lw_norm_layer, lw_f32, lw_f32, lw_f32, model_.epsilon) {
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
    const Floats& input = result.states.back();
    const Floats attended = add_and_norm(attend(input, layer), input.data(), layer.attention_norm);
    result.states.push_back(add_and_norm(feed_forward(attended, layer), attended.data(), layer.output_norm));
  }
  result.pooled = pool(result.states.back());
  return result;
}

// All layers have the same shapes, so these plans serve the whole sentence.
void Encoder::prepare(const std::vector<size_t>& tokens) {
  length_ = tokens.size();
  const size_t hidden = model_.hidden_size;
  check(add_residual_.reshape({length_, hidden}, {length_, hidden}) ||
        add_mask_.reshape({model_.heads, length_, length_}, {length_}) ||
        softmax_.reshape(model_.heads * length_, length_) || layer_norm_.reshape(length_, hidden) ||
        gelu_.reshape(length_, model_.layers[0].expand.bias.size()) || rms_norm_.reshape(1, hidden));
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
  check(add_bias_.reshape({length_, hidden}, {hidden}) ||
        add_bias_.setup(x.data(), model_.type_embeddings.data(), x.data()) || add_bias_.run(pool_));
  return add_and_norm(std::move(x), model_.position_embeddings.data(), model_.embedding_norm);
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
  check(add_mask_.setup(scores.data(), mask_.data(), scores.data()) || add_mask_.run(pool_));
  check(softmax_.setup(scores.data(), scores.data()) || softmax_.run(pool_));

  Floats context(x.size());
  for (size_t head = 0; head < model_.heads; ++head) {
    multiply({&scores[head * square], length_, length_, length_}, band(value, head),
             {&context[head * width], length_, width, hidden});
  }
  return linear(std::move(context), layer.attention_output);
}

Floats Encoder::feed_forward(const Floats& x, const Layer& layer) {
  Floats expanded = linear(x, layer.expand);
  check(gelu_.setup(expanded.data(), expanded.data()) || gelu_.run(pool_));
  return linear(std::move(expanded), layer.contract);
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

Floats Encoder::linear(Floats x, const Affine& weights) {
  if (precision_ == Precision::kInt8) per_token_.apply(x, length_, pool_);
  const size_t inputs = x.size() / length_;
  const size_t outputs = weights.bias.size();
  Floats y(length_ * outputs);
  multiply_by_transposed({x.data(), length_, inputs, inputs}, {weights.weight.data(), outputs, inputs, inputs},
                         {y.data(), length_, outputs, outputs});
  check(add_bias_.reshape({length_, outputs}, {outputs}) || add_bias_.setup(y.data(), weights.bias.data(), y.data()) ||
        add_bias_.run(pool_));
  return y;
}

Floats Encoder::add_and_norm(Floats x, const float* residual, const Affine& norm) {
  check(add_residual_.setup(x.data(), residual, x.data()) || add_residual_.run(pool_));
  check(layer_norm_.setup(x.data(), norm.weight.data(), norm.bias.data(), x.data()) || layer_norm_.run(pool_));
  return x;
}

}  // namespace encoder
