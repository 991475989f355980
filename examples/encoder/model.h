// A BERT encoder's weights, from a folder with config.json and model.safetensors.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace encoder {

using Floats = std::vector<float>;

// A linear layer, with a weight of [outputs, inputs], or a layer norm.
struct Affine {
  Floats weight, bias;
};

struct Layer {
  Affine query, key, value, attention_output, attention_norm;
  Affine expand, contract, output_norm;
};

struct Model {
  size_t hidden_size, heads, vocabulary_size, max_tokens, pad_token;
  float epsilon;
  Floats word_embeddings, position_embeddings, type_embeddings;
  Affine embedding_norm;
  std::vector<Layer> layers;
};

Model load_model(const std::string& folder);

}  // namespace encoder
