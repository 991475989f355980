#include "integrations/executorch/src/run.h"

#include <atomic>

#include <executorch/runtime/kernel/thread_parallel_interface.h>

#include "lanewise/executorch.h"

namespace lanewise::et {
namespace {

std::atomic<bool> has_fast_math = LW_EXECUTORCH_FAST_MATH != 0;

void run_tasks(void* /*self*/, size_t count, void (*task)(void*, size_t), void* context) {
  executorch::extension::parallel_for(0, count, /*grain_size=*/1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) task(context, i);
  });
}

}  // namespace

const lw_executor kThreads = {run_tasks, nullptr};

uint32_t math_flags(const StridedTensor& out) {
  return out.type == lw_f16 && has_fast_math.load(std::memory_order_relaxed) ? LW_FLAG_FAST_MATH : 0;
}

bool run_unary(lw_unary_kind kind, const lw_unary_params* params, const StridedTensor& in, const StridedTensor& out,
               const lw_range* range) {
  const lw_tensor x = in.tensor(), y = out.tensor();
  return succeeded(lw_run_unary_nd(kind, params, &x, &y, range, math_flags(out), &kThreads));
}

bool run_binary(lw_binary_kind kind, const StridedTensor& a, const StridedTensor& b, const StridedTensor& out,
                const lw_scalar* alpha) {
  const lw_tensor left = a.tensor(), right = b.tensor(), result = out.tensor();
  return succeeded(lw_run_binary_nd(kind, alpha, &left, &right, &result, nullptr, 0, &kThreads));
}

bool run_reduce(lw_reduce_kind kind, const StridedTensor& in, const StridedTensor& out) {
  const lw_tensor x = in.tensor(), y = out.tensor();
  return succeeded(lw_run_reduce_nd(kind, &x, &y, 0, &kThreads));
}

bool run_copy(const StridedTensor& from, const StridedTensor& to) {
  // Lanewise converts bool to bool by value, which is slower than moving the bytes.
  if (from.type == lw_bool && to.type == lw_bool) return run_copy(from.as(lw_u8), to.as(lw_u8));
  return run_unary(lw_unary_convert, nullptr, from, to);
}

bool run_fill(const Scalar& value, const StridedTensor& to) {
  const auto constant = Constant::of(value, to.type);
  return constant && run_copy(constant->strided(), to);
}

}  // namespace lanewise::et

void lw_executorch_set_fast_math(int is_on) { lanewise::et::has_fast_math = is_on != 0; }
