// Races one .pte file with and without Lanewise, and prints the result as JSON.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor_ptr.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "integrations/executorch/bench/race.h"
#include "integrations/executorch/bench/threads.h"
#include "lanewise/executorch.h"

namespace {

using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using executorch::extension::Module;
using executorch::extension::TensorPtr;
using executorch::runtime::Error;
using executorch::runtime::EValue;

void check(Error error, const std::string& step) {
  if (error != Error::Ok) throw std::runtime_error("cannot " + step + ": " + executorch::runtime::to_string(error));
}

// Input i is the raw bytes of model.input<i>, or zeros if there is no such file.
std::vector<TensorPtr> read_inputs(Module& model, std::filesystem::path path) {
  const auto method = model.method_meta("forward");
  std::vector<TensorPtr> inputs;
  for (size_t i = 0; i < method->num_inputs(); i++) {
    const auto meta = method->input_tensor_meta(i);
    check(meta.error(), "make input " + std::to_string(i) + ", which is no tensor");
    std::vector<uint8_t> bytes(meta->nbytes());
    if (std::ifstream file{path.replace_extension(".input" + std::to_string(i)), std::ios::binary}) {
      if (std::filesystem::file_size(path) != bytes.size()) {
        throw std::runtime_error(path.string() + " must have " + std::to_string(bytes.size()) + " bytes");
      }
      file.read(reinterpret_cast<char*>(bytes.data()), bytes.size());
    }
    inputs.push_back(executorch::extension::make_tensor_ptr(
        {meta->sizes().begin(), meta->sizes().end()}, std::move(bytes),
        {meta->dim_order().begin(), meta->dim_order().end()}, {}, meta->scalar_type()));
  }
  return inputs;
}

EValue first_output(Module& model, const std::vector<EValue>& inputs) {
  const auto output = model.get("forward", inputs);
  check(output.error(), "run the model");
  return *output;
}

double element(const Tensor& tensor, size_t index) {
  switch (tensor.scalar_type()) {
    case ScalarType::Float:
      return tensor.const_data_ptr<float>()[index];
    case ScalarType::Half:
      return tensor.const_data_ptr<executorch::aten::Half>()[index];
    case ScalarType::BFloat16:
      return tensor.const_data_ptr<executorch::aten::BFloat16>()[index];
    default:
      return NAN;
  }
}

// The norm of the difference, over that of the stock output. NaN unless they are float tensors.
double relative_difference(const EValue& stock, const EValue& ours) {
  double difference = 0, magnitude = 0;
  for (ssize_t i = 0; stock.isTensor() && i < stock.toTensor().numel(); i++) {
    difference += std::pow(element(ours.toTensor(), i) - element(stock.toTensor(), i), 2);
    magnitude += std::pow(element(stock.toTensor(), i), 2);
  }
  return std::sqrt(difference / magnitude);
}

nlohmann::json race_model(const std::string& path, double seconds, bool against_itself) {
  Module stock(path), ours(path);
  auto kernels = lw::executorch_kernels();
  if (against_itself) kernels.clear();
  check(stock.load_method("forward"), "load " + path);
  check(ours.load_method("forward", nullptr, nullptr, nullptr, kernels), "load " + path);
  const std::vector<TensorPtr> tensors = read_inputs(stock, path);
  const std::vector<EValue> inputs(tensors.begin(), tensors.end());
  const double difference = relative_difference(first_output(stock, inputs), first_output(ours, inputs));
  const auto result =
      lanewise::et::bench::race([&] { first_output(stock, inputs); }, [&] { first_output(ours, inputs); }, seconds);
  return {{"stock_ms", result.stock_seconds * 1e3},
          {"lanewise_ms", result.challenger_seconds * 1e3},
          {"speedup", result.speedup},
          {"rounds", result.rounds},
          {"difference", difference}};
}

}  // namespace

int main(int argc, char** argv) {
  std::string path;
  uint32_t threads = 1;
  double seconds = 5;
  bool against_itself = false;
  CLI::App app("Times a model's forward method with ExecuTorch's stock kernels and with Lanewise's.");
  app.add_option("model", path, "A .pte file. Inputs are zeros, or the raw bytes of model.input0 and so on")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--threads", threads)->check(CLI::Range(1, 64))->capture_default_str();
  app.add_option("--seconds", seconds)->check(CLI::Range(0.0, 3600.0))->capture_default_str();
  app.add_flag("--against-itself", against_itself, "Use the stock kernels on both sides, to see the noise");
  CLI11_PARSE(app, argc, argv);
  try {
    lanewise::et::bench::use_threads(threads);
    std::cout << race_model(path, seconds, against_itself) << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
