// Takes a pretrained model's activations through GELU in three types, a fused graph, and each kind of quantization.
#include <pthreadpool.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "lanewise.hpp"
#include "tools/io/error.h"
#include "tools/io/npy.h"

namespace {

namespace io = lanewise::io;

// Room for a tensor's elements in any type up to F32.
using Buffer = std::vector<float>;

void check(bool failed) {
  if (failed) throw io::Error(lw::last_error());
}

lw_compare_report measure_error(const io::Tensor& golden, lw::Format format, const Buffer& actual) {
  lw::PrecisionCompare compare(lw_f32, format, lw_tolerance{});
  uint32_t verdict = 0;
  lw_compare_report report = {};
  check(compare.reshape(golden.dims, golden.dims) || compare.setup(golden.data(), actual.data(), &verdict, &report) ||
        compare.run());
  return report;
}

// Dynamic quantize finds the scale and zero point that cover a tensor's values.
lw::Format calibrated_qs8(const io::Tensor& tensor) {
  lw::DynamicQuantize quantize(lw_f32, lw_s8, {lw_per_tensor, 0, 0, lw_f32, lw_s32}, lw_convention_pytorch);
  lw::Format format(lw_qs8);
  Buffer codes(io::element_count(tensor.dims));
  check(quantize.reshape(tensor.dims) ||
        quantize.setup(tensor.data(), &format.scale, &format.zero_point, codes.data()) || quantize.run());
  return format;
}

double best_seconds_per_run(const std::function<bool()>& run_and_tell_failure) {
  constexpr int kRounds = 15;
  constexpr int kRunsPerRound = 20;
  double best = std::numeric_limits<double>::infinity();
  for (int round = 0; round < kRounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < kRunsPerRound; ++run) check(run_and_tell_failure());
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best / kRunsPerRound;
}

void print_gelu_row(const io::Tensor& input, const io::Tensor& expected, lw::Format input_format,
                    lw::Format output_format, pthreadpool* pool) {
  const size_t count = io::element_count(input.dims);
  Buffer x(count);
  Buffer y(count);
  lw::Unary convert(lw_unary_convert, lw_f32, input_format);
  check(convert.reshape(1, count) || convert.setup(input.data(), x.data()) || convert.run());

  lw::Unary gelu(lw_unary_gelu, input_format, output_format);
  check(gelu.reshape(1, count) || gelu.setup(x.data(), y.data()));
  const double seconds = best_seconds_per_run([&] { return gelu.run(pool); });
  const lw_compare_report error = measure_error(expected, output_format, y);
  std::printf("%-4s  %-10s  %12.1f  %9.2e  %9.7f  %7.1f\n", lw_datatype_name(input_format.datatype), lw_isa_name(),
              static_cast<double>(count) / seconds / 1e9, error.max_absolute_error, error.cosine_similarity,
              error.sqnr_db);
}

// GELU as exporters spell it, x * 0.5 * (1 + erf(x / sqrt(2))): as five operators, and as one graph.
void print_fusion_race(const io::Tensor& input, const io::Tensor& expected, pthreadpool* pool) {
  static constexpr float kHalf = 0.5f, kOne = 1, kInverseSqrt2 = 0.70710678f;
  const size_t count = io::element_count(input.dims);
  const lw::Layout shape = input.dims;
  Buffer separate(count), factor(count), fused(count);

  std::vector<lw::Operator> steps;
  const auto add_step = [&](lw_binary_kind kind, const void* a, const float* b, const lw::Layout& b_shape, Buffer& y) {
    lw::Binary step(kind, lw_f32, lw_f32, lw_f32);
    check(step.reshape(shape, b_shape) || step.setup(a, b, y.data()));
    steps.push_back(std::move(step));
  };
  add_step(lw_binary_multiply, input.data(), &kInverseSqrt2, {}, factor);
  lw::Unary erf_step(lw_unary_erf, lw_f32, lw_f32);
  check(erf_step.reshape(1, count) || erf_step.setup(factor.data(), factor.data()));
  steps.push_back(std::move(erf_step));
  add_step(lw_binary_add, factor.data(), &kOne, {}, factor);
  add_step(lw_binary_multiply, input.data(), &kHalf, {}, separate);
  add_step(lw_binary_multiply, separate.data(), factor.data(), shape, separate);

  lw::Graph graph;
  const lw::Value x = graph.input();
  graph.output(x * kHalf * (erf(x * kInverseSqrt2) + kOne));
  lw::Fused op(graph);
  check(op.reshape({shape}, {shape}) || op.setup({input.data()}, {fused.data()}));

  const double separate_seconds = best_seconds_per_run(
      [&] { return std::any_of(steps.begin(), steps.end(), [pool](lw::Operator& step) { return step.run(pool); }); });
  const double fused_seconds = best_seconds_per_run([&] { return op.run(pool); });
  const bool same_bits = std::memcmp(fused.data(), separate.data(), count * sizeof(float)) == 0;
  std::printf("fused  %.1f us, separate %.1f us: %.2f times as fast, %s bits, max error %.2e\n", fused_seconds * 1e6,
              separate_seconds * 1e6, separate_seconds / fused_seconds, same_bits ? "the same" : "DIFFERENT",
              measure_error(expected, lw_f32, fused).max_absolute_error);
}

double round_trip_sqnr(const io::Tensor& input, const lw_scheme& scheme, lw_datatype code_type) {
  const size_t count = io::element_count(input.dims);
  Buffer codes(count), scales(count), zero_point_buffer(count), restored(count);
  void* zero_points = scheme.zero_point_type == lw_datatype_undefined ? nullptr : zero_point_buffer.data();
  lw::DynamicQuantize quantize(lw_f32, code_type, scheme, lw_convention_onnx);
  check(quantize.reshape(input.dims) || quantize.setup(input.data(), scales.data(), zero_points, codes.data()) ||
        quantize.run());
  lw::Dequantize dequantize(code_type, lw_f32, scheme);
  check(dequantize.reshape(input.dims) || dequantize.setup(codes.data(), scales.data(), zero_points, restored.data()) ||
        dequantize.run());
  return measure_error(input, lw_f32, restored).sqnr_db;
}

void print_granularity_row(const io::Tensor& input, const char* name, lw_policy policy, size_t group_size = 0) {
  std::printf("%-12s", name);
  for (const lw_datatype code_type : {lw_s8, lw_u8, lw_s4, lw_u4}) {
    const lw_datatype zero_point_type = code_type == lw_u8 || code_type == lw_u4 ? code_type : lw_datatype_undefined;
    const lw_scheme scheme = {policy, policy == lw_per_tensor ? 0 : -1, group_size, lw_f32, zero_point_type};
    std::printf("  %5.1f", round_trip_sqnr(input, scheme, code_type));
  }
  std::puts("");
}

void run(const io::Tensor& input, const io::Tensor& expected) {
  if (input.dims != expected.dims) throw io::Error("the input and the expected output differ in shape");
  const std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)> pool(pthreadpool_create(0), pthreadpool_destroy);
  std::printf("GELU of %s activations, on a pool of %zu threads, against PyTorch's F32 output\n",
              io::shape_text(input.dims).c_str(), pthreadpool_get_threads_count(pool.get()));
  std::puts("type  ISA         G elements/s  max error     cosine  SQNR dB");
  print_gelu_row(input, expected, lw_f32, lw_f32, pool.get());
  print_gelu_row(input, expected, lw_f16, lw_f16, pool.get());
  print_gelu_row(input, expected, calibrated_qs8(input), calibrated_qs8(expected), pool.get());

  std::puts("\nThe same GELU spelt as x * 0.5 * (1 + erf(x / sqrt(2))): one fused graph against its five operators");
  print_fusion_race(input, expected, pool.get());

  std::puts("\nSQNR in dB of the activations after quantize and dequantize; u8 and u4 have zero points");
  std::puts("scale per        s8     u8     s4     u4");
  print_granularity_row(input, "tensor", lw_per_tensor);
  print_granularity_row(input, "channel", lw_per_channel);
  print_granularity_row(input, "token", lw_per_token);
  print_granularity_row(input, "group of 32", lw_per_group, 32);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw io::Error("usage: demo GELU_INPUT.npy GELU_OUTPUT.npy");
    run(io::read_npy(argv[1], lw_f32), io::read_npy(argv[2], lw_f32));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "demo: %s\n", error.what());
    return 1;
  }
  return 0;
}
