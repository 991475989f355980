#include "examples/encoder/model.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "examples/encoder/check.h"
#include "lanewise.hpp"
#include "tools/io/error.h"
#include "tools/io/safetensors.h"

namespace encoder {
namespace {

namespace io = lanewise::io;

class Config {
 public:
  explicit Config(const std::string& path) : path_(path) {
    json_ = nlohmann::json::parse(io::about(path, [&] { return io::map_file(path); }).text(), nullptr, false);
    if (!json_.is_object()) throw io::Error(path + ": is not a JSON object");
  }

  size_t size(const std::string& key, size_t least = 1) const {
    if (!json_.contains(key) || !json_[key].is_number_unsigned() || json_[key] < least) {
      fail(key, "an integer of at least " + std::to_string(least));
    }
    return json_[key];
  }

  float real(const std::string& key) const {
    if (!json_.contains(key) || !json_[key].is_number()) fail(key, "a number");
    return json_[key];
  }

  void expect_if_present(const std::string& key, const std::string& value) const {
    if (json_.contains(key) && json_[key] != value) fail(key, io::in_quotes(value));
  }

  [[noreturn]] void fail(const std::string& key, const std::string& rule) const {
    throw io::Error(path_ + ": " + key + " must be " + rule);
  }

 private:
  std::string path_;
  nlohmann::json json_;
};

class Weights {
 public:
  explicit Weights(const std::string& path)
      : path_(path), tensors_(io::about(path, [&] { return io::parse_safetensors(io::map_file(path)).tensors; })) {}

  // As F32, whichever float type the file has.
  Floats floats(const std::string& name, const io::Shape& dims) const {
    return io::about(path_ + ": " + name, [&] {
      const auto stored = std::find_if(tensors_.begin(), tensors_.end(), [&](const io::StoredTensor& tensor) {
        return tensor.name == name || tensor.name == "bert." + name;
      });
      if (stored == tensors_.end()) throw io::Error("is missing");
      if (stored->dims != dims) {
        throw io::Error("has shape " + io::shape_text(stored->dims) + ", but config.json implies " +
                        io::shape_text(dims));
      }
      const io::Tensor tensor = io::load(*stored);
      if (tensor.datatype != lw_f32 && tensor.datatype != lw_f16 && tensor.datatype != lw_bf16) {
        throw io::Error("is not F32, F16 or BF16");
      }
      Floats values(io::element_count(dims));
      lw::Unary widen(lw_unary_convert, tensor.datatype, lw_f32);
      check(widen.reshape(1, values.size()) || widen.setup(tensor.data(), values.data()) || widen.run());
      return values;
    });
  }

  Affine affine(const std::string& name, const io::Shape& weight_dims) const {
    return {floats(name + ".weight", weight_dims), floats(name + ".bias", {weight_dims[0]})};
  }

 private:
  std::string path_;
  std::vector<io::StoredTensor> tensors_;
};

}  // namespace

Model load_model(const std::string& folder) {
  const Config config(folder + "/config.json");
  config.expect_if_present("model_type", "bert");
  config.expect_if_present("hidden_act", "gelu");
  config.expect_if_present("position_embedding_type", "absolute");
  Model model = {};
  const size_t hidden = model.hidden_size = config.size("hidden_size");
  const size_t inner = config.size("intermediate_size");
  model.heads = config.size("num_attention_heads");
  model.vocabulary_size = config.size("vocab_size");
  model.max_tokens = config.size("max_position_embeddings");
  model.pad_token = config.size("pad_token_id", 0);
  model.epsilon = config.real("layer_norm_eps");
  if (hidden % model.heads != 0) config.fail("hidden_size", "a multiple of num_attention_heads");

  const Weights weights(folder + "/model.safetensors");
  model.word_embeddings = weights.floats("embeddings.word_embeddings.weight", {model.vocabulary_size, hidden});
  model.position_embeddings = weights.floats("embeddings.position_embeddings.weight", {model.max_tokens, hidden});
  model.type_embeddings =
      weights.floats("embeddings.token_type_embeddings.weight", {config.size("type_vocab_size"), hidden});
  model.embedding_norm = weights.affine("embeddings.LayerNorm", {hidden});
  for (size_t i = 0; i < config.size("num_hidden_layers"); ++i) {
    const std::string layer = "encoder.layer." + std::to_string(i) + ".";
    model.layers.push_back({
        weights.affine(layer + "attention.self.query", {hidden, hidden}),
        weights.affine(layer + "attention.self.key", {hidden, hidden}),
        weights.affine(layer + "attention.self.value", {hidden, hidden}),
        weights.affine(layer + "attention.output.dense", {hidden, hidden}),
        weights.affine(layer + "attention.output.LayerNorm", {hidden}),
        weights.affine(layer + "intermediate.dense", {inner, hidden}),
        weights.affine(layer + "output.dense", {hidden, inner}),
        weights.affine(layer + "output.LayerNorm", {hidden}),
    });
  }
  return model;
}

}  // namespace encoder
