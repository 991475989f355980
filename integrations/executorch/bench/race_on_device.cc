// Races a .pte file on a device that has no PyTorch, and so cannot run the Python package's command. bench/on-device
// sends it there. Its calls and the start of its report are the command's.
#include <CLI/CLI.hpp>

#include <cstdio>
#include <numeric>
#include <stdexcept>

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>

#include "integrations/executorch/bench/race.h"
#include "integrations/executorch/bench/threads.h"
#include "lanewise/executorch.h"

namespace lanewise::et::bench {
namespace {

using executorch::aten::ScalarType;
using executorch::extension::Module;
using executorch::extension::TensorPtr;
using executorch::runtime::Error;
using executorch::runtime::MethodMeta;
using Inputs = std::vector<TensorPtr>;

void check(Error error, const char* step) {
  if (error != Error::Ok)
    throw std::runtime_error(std::string(step) + " failed: " + executorch::runtime::to_string(error));
}

void run(Module& model, const Inputs& inputs) {
  std::vector<executorch::runtime::EValue> values;
  for (const TensorPtr& input : inputs) values.emplace_back(*input);
  check(model.forward(values).error(), "a run");
}

// The largest shapes, with random floats. An integer of 1 is valid as a token, a mask, a position and a length.
Inputs made_up_inputs(const MethodMeta& method) {
  Inputs inputs;
  for (size_t i = 0; i < method.num_inputs(); i++) {
    const auto tensor = method.input_tensor_meta(i);
    if (!tensor.ok()) throw std::runtime_error("cannot make up input " + std::to_string(i) + ", which is no tensor");
    const std::vector<int32_t> sizes(tensor->sizes().begin(), tensor->sizes().end());
    const ScalarType type = tensor->scalar_type();
    inputs.push_back(executorch::runtime::isFloatingType(type) ? executorch::extension::randn(sizes, type)
                                                               : executorch::extension::ones(sizes, type));
  }
  return inputs;
}

// Whether the method takes tokens and their position, as ExecuTorch's LLM runner calls it.
bool is_language_model(Module& model, const Inputs& largest) {
  const auto has_form = [&](size_t i, ssize_t rank) {
    return largest[i]->dim() == rank && largest[i]->scalar_type() == ScalarType::Long;
  };
  return model.method_names()->count("get_max_seq_len") != 0 && largest.size() == 2 && has_form(0, 2) && has_form(1, 1);
}

// Some exports take the position of each token, and the others that of the first.
Inputs tokens_from(const Inputs& largest, int32_t start, int32_t count) {
  std::vector<int64_t> positions(largest[1]->numel() > 1 ? count : 1);
  std::iota(positions.begin(), positions.end(), start);
  return {executorch::extension::randint(0, 16, {static_cast<int32_t>(largest[0]->size(0)), count}, ScalarType::Long),
          executorch::extension::make_tensor_ptr(std::move(positions))};
}

void race_model(const std::string& path, int32_t prefill, int32_t position, double seconds) {
  Module stock(path), ours(path);
  check(stock.load_method("forward"), "loading the model");
  check(ours.load_method("forward", nullptr, nullptr, nullptr, lw::executorch_kernels()), "loading it with Lanewise");
  const auto race_call = [&](const std::string& title, const Inputs& inputs) {
    for (Module* model : {&stock, &ours}) run(*model, inputs);
    const Race result = race([&] { run(stock, inputs); }, [&] { run(ours, inputs); }, seconds);
    std::printf("== %s\nSpeedup: %.2f\nA run takes %.4g ms on stock, and %.4g ms with Lanewise.\n", title.c_str(),
                result.speedup, result.stock_seconds * 1e3, result.challenger_seconds * 1e3);
  };

  const Inputs largest = made_up_inputs(*stock.method_meta("forward"));
  if (!is_language_model(stock, largest)) return race_call("Made-up inputs", largest);

  const auto most_tokens = static_cast<int32_t>(largest[0]->size(1));
  const bool names_context = stock.method_names()->count("get_max_context_len") != 0;
  const auto context =
      static_cast<int32_t>(stock.get(names_context ? "get_max_context_len" : "get_max_seq_len")->toInt());
  prefill = std::min(prefill, most_tokens), position = std::min(position, context - 1);
  race_call("A prefill of " + std::to_string(prefill) + " tokens", tokens_from(largest, 0, prefill));

  // A cache that was never written is one page of zeros, which reads far faster than real keys do.
  for (int32_t start = 0; start < position; start += most_tokens) {
    const Inputs chunk = tokens_from(largest, start, std::min(most_tokens, position - start));
    for (Module* model : {&stock, &ours}) run(*model, chunk);
  }
  race_call("A step after " + std::to_string(position) + " tokens", tokens_from(largest, position, 1));
}

}  // namespace
}  // namespace lanewise::et::bench

int main(int argc, char** argv) try {
  CLI::App app("Races a .pte file on the stock kernels against Lanewise's.");
  std::string path;
  int32_t prefill = 512, position = 1024;
  uint32_t threads = 1;
  double seconds = 10;
  app.add_option("model", path)->required()->check(CLI::ExistingFile);
  app.add_option("--prefill", prefill, "The most tokens of a language model's prompt")->check(CLI::PositiveNumber);
  app.add_option("--position", position, "The most tokens before its step")->check(CLI::NonNegativeNumber);
  app.add_option("--threads", threads)->check(CLI::Range(1, 1024));
  app.add_option("--seconds", seconds, "For each call")->check(CLI::NonNegativeNumber);
  CLI11_PARSE(app, argc, argv);
  lanewise::et::bench::use_threads(threads);
  lanewise::et::bench::race_model(path, prefill, position, seconds);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
