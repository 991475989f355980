// Races the F32 functions in WebAssembly, where the main benchmark lacks the threads and exceptions that it needs.
// Link it with the kernels below, which are those that XNNPACK chooses on an x86 engine with relaxed SIMD.
#include <lanewise.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

using Kernel = void(size_t bytes, const float* input, float* output, const void* params);
extern "C" Kernel xnn_f32_vexp_ukernel__wasmsimd_rational_3_2_div_u12,
    xnn_f32_vlog_ukernel__wasmsimd_rational_3_3_div_u8, xnn_f32_vsigmoid_ukernel__wasmrelaxedsimd_fma_rr2_p5_div_u16,
    xnn_f32_vtanh_ukernel__wasmsimd_rational_9_8_div_u8, xnn_f32_vgelu_ukernel__wasmsimd_rational_12_10_div_u12,
    xnn_f32_vapproxgelu_ukernel__wasmsimd_rational_12_10_div_u12, xnn_f32_velu_ukernel__wasmrelaxedsimd_fma_rr2_p6_u16,
    xnn_f32_vsin_ukernel__wasmsimd_rational_5_4_div_u8;

namespace {

constexpr size_t kElements = 65536;

struct Function {
  lw_unary_kind kind;
  Kernel* peer;
};

constexpr Function kFunctions[] = {{lw_unary_exp, xnn_f32_vexp_ukernel__wasmsimd_rational_3_2_div_u12},
                                   {lw_unary_log, xnn_f32_vlog_ukernel__wasmsimd_rational_3_3_div_u8},
                                   {lw_unary_sigmoid, xnn_f32_vsigmoid_ukernel__wasmrelaxedsimd_fma_rr2_p5_div_u16},
                                   {lw_unary_tanh, xnn_f32_vtanh_ukernel__wasmsimd_rational_9_8_div_u8},
                                   {lw_unary_gelu, xnn_f32_vgelu_ukernel__wasmsimd_rational_12_10_div_u12},
                                   {lw_unary_gelu_tanh, xnn_f32_vapproxgelu_ukernel__wasmsimd_rational_12_10_div_u12},
                                   {lw_unary_elu, xnn_f32_velu_ukernel__wasmrelaxedsimd_fma_rr2_p6_u16},
                                   {lw_unary_sin, xnn_f32_vsin_ukernel__wasmsimd_rational_5_4_div_u8}};

template <class Work>
void keep_best(double& best, Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  best = std::min(best, std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
}

// XNNPACK's time over Lanewise's, or NaN if their results differ.
double race(const Function& function) {
  std::vector<float> input(kElements + 4), ours(kElements), theirs(kElements);  // XNNPACK may read past the end.
  for (size_t i = 0; i < kElements; ++i) {
    const float x = static_cast<float>(i * 40503 % kElements) * (12.0F / kElements) - 6;
    input[i] = function.kind == lw_unary_log ? std::fabs(x) + 0.01F : x;
  }
  const lw_format f32 = {lw_f32, 0, 0};
  lw_unary_params params = {};
  params.elu.alpha = 1;
  const float peer_params[] = {1, 1, 1};  // Its elu has a scale on each side of alpha.
  double our_time = HUGE_VAL, their_time = HUGE_VAL;
  for (int round = 0; round < 60; ++round) {
    keep_best(our_time, [&] {
      lw_run_unary_nc(function.kind, function.kind == lw_unary_elu ? &params : nullptr, f32, f32, nullptr, 0, 1,
                      kElements, kElements, kElements, input.data(), ours.data(), nullptr);
    });
    keep_best(their_time, [&] { function.peer(kElements * sizeof(float), input.data(), theirs.data(), peer_params); });
  }
  const auto is_close = [](float a, float b) { return std::fabs(a - b) <= 1e-4F * (1 + std::fabs(b)); };
  std::printf("%-12s %-10s %7.2f ns %7.2f ns %6.2f\n", lw_isa_name(), lw_unary_name(function.kind),
              our_time / kElements, their_time / kElements, their_time / our_time);
  return std::equal(ours.begin(), ours.end(), theirs.begin(), is_close) ? their_time / our_time : NAN;
}

}  // namespace

int main() {
  for (size_t index = 0; const char* isa = lw_available_isa(index); ++index) {
    lw_select_isa(isa);
    double log_sum = 0;
    for (const Function& function : kFunctions) log_sum += std::log(race(function));
    std::printf("%s: a geometric mean of %.3f\n", isa, std::exp(log_sum / std::size(kFunctions)));
    if (std::isnan(log_sum)) return 1;
  }
}
