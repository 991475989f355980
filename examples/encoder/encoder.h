// BERT's forward pass. Operators are created once, and reshaped for each sentence.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "examples/encoder/int8.h"
#include "examples/encoder/model.h"
#include "lanewise.hpp"

namespace encoder {

enum class Precision { kF32, kInt8 };

struct Encoding {
  std::vector<Floats> states;  // Each [tokens, hidden]: the embeddings, then every layer's output.
  Floats pooled;               // The sentence's embedding: the last state's mean, at unit length.
};

class Encoder {
 public:
  Encoder(Model model, Precision precision, pthreadpool* pool);

  // Padding tokens are masked.
  Encoding encode(const std::vector<size_t>& tokens);

 private:
  void prepare(const std::vector<size_t>& tokens);
  Floats embed(const std::vector<size_t>& tokens);
  Floats attend(const Floats& x, const Layer& layer);
  Floats feed_forward(const Floats& x, const Layer& layer);
  Floats pool(const Floats& x);
  Floats project(Floats x, const Affine& weights);
  Floats linear(Floats x, const Affine& weights);
  Floats add_and_norm(Floats x, const float* bias, const float* residual, const Affine& norm);

  Model model_;
  Precision precision_;
  pthreadpool* pool_;

  size_t length_ = 0;
  std::vector<uint8_t> is_kept_;  // 0 for padding, else 1. It is attention's bool mask.

  lw::Binary add_bias_{lw_binary_add, lw_f32, lw_f32, lw_f32};
  lw::Attention attention_;
  lw::Fused bias_gelu_, add_and_norm_;
  lw::Norm rms_norm_{lw_norm_rms, lw_f32, lw_f32, lw_f32, 0};
  Int8RoundTrip per_token_{lw_per_token, -1};
};

}  // namespace encoder
