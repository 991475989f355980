// Embeds sentences with a BERT model, such as sentence-transformers/all-MiniLM-L6-v2. See README.md.
#include <pthreadpool.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "examples/encoder/check.h"
#include "examples/encoder/encoder.h"
#include "examples/encoder/model.h"
#include "lanewise.hpp"
#include "tools/io/error.h"
#include "tools/io/npy.h"

namespace encoder {
namespace {

namespace io = lanewise::io;

struct Options {
  std::string model_folder, dump_folder;
  std::vector<std::string> sentences;
  bool int8 = false;
};

std::vector<size_t> parse_tokens(std::string sentence) {
  std::replace(sentence.begin(), sentence.end(), ',', ' ');
  std::istringstream words(sentence);
  std::vector<size_t> tokens;
  for (std::string word; words >> word;) {
    const auto [end, problem] = std::from_chars(word.data(), word.data() + word.size(), tokens.emplace_back());
    if (problem != std::errc() || *end != '\0') throw io::Error(io::in_quotes(word) + " is not a token id");
  }
  return tokens;
}

double cosine(const Floats& a, const Floats& b) {
  lw::PrecisionCompare compare(lw_f32, lw_f32);
  uint32_t verdict = 0;
  lw_compare_report report = {};
  check(compare.reshape({a.size()}, {b.size()}) || compare.setup(a.data(), b.data(), &verdict, &report) ||
        compare.run());
  return report.cosine_similarity;
}

// The names sort in the order of the computation, so that `lanewise compare` finds the first to go wrong.
void dump(const Encoding& encoding, const std::string& folder) {
  std::filesystem::create_directories(folder);
  const size_t hidden = encoding.pooled.size();
  for (size_t i = 0; i < encoding.states.size(); ++i) {
    const Floats& state = encoding.states[i];
    const std::string name = i == 0 ? "embeddings" : "layer" + std::to_string(i - 1);
    io::write_npy(folder + "/" + name + ".npy", io::view(lw_f32, {state.size() / hidden, hidden}, state.data()));
  }
  io::write_npy(folder + "/pooled.npy", io::view(lw_f32, {hidden}, encoding.pooled.data()));
}

std::vector<Encoding> encode_all(Encoder encoder, const std::vector<std::string>& sentences) {
  std::vector<Encoding> encodings;
  encodings.reserve(sentences.size());
  for (const std::string& sentence : sentences) encodings.push_back(encoder.encode(parse_tokens(sentence)));
  return encodings;
}

void run(const Options& options) {
  const std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)> pool(pthreadpool_create(0), pthreadpool_destroy);
  const Model model = load_model(options.model_folder);
  const auto f32 = encode_all({model, Precision::kF32, pool.get()}, options.sentences);
  const auto chosen = options.int8 ? encode_all({model, Precision::kInt8, pool.get()}, options.sentences) : f32;

  for (size_t i = 0; i < chosen.size(); ++i) {
    const Encoding& encoding = chosen[i];
    std::printf("sentence %zu: embedding", i);
    for (size_t c = 0; c < std::min<size_t>(4, model.hidden_size); ++c) std::printf(" %.6f", encoding.pooled[c]);
    std::printf(" ..., similarity to sentence 0: %.4f\n", cosine(chosen[0].pooled, encoding.pooled));
    if (options.int8) {
      std::printf("  int8 against F32: cosine %.6f in the last layer, %.6f in the embedding\n",
                  cosine(f32[i].states.back(), encoding.states.back()), cosine(f32[i].pooled, encoding.pooled));
    }
    if (!options.dump_folder.empty()) dump(encoding, options.dump_folder + "/sentence" + std::to_string(i));
  }
}

}  // namespace
}  // namespace encoder

int main(int argc, char** argv) {
  encoder::Options options;
  CLI::App app("Embeds sentences with a BERT model, such as sentence-transformers/all-MiniLM-L6-v2.");
  app.add_option("model", options.model_folder, "A folder with config.json and model.safetensors")->required();
  app.add_option("sentences", options.sentences, "Each as its token ids: 101,7592,2088,102")->required();
  app.add_flag("--int8", options.int8, "Pass the linear layers' weights and inputs through int8");
  app.add_option("--dump", options.dump_folder, "Write each layer's output under this folder, for `lanewise compare`");
  CLI11_PARSE(app, argc, argv);
  try {
    encoder::run(options);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "encoder: %s\n", error.what());
    return 1;
  }
  return 0;
}
