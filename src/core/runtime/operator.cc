#include "src/core/runtime/operator.h"

#include <cstring>

namespace lanewise {
namespace {

// "unary_nd" for "lw_setup_unary_nd".
const char* family_in(const char* call) { return std::strchr(call + sizeof("lw_"), '_') + 1; }

// Some families have both an _nc and an _nd form. The message names the one that the caller used last.
lw_status out_of_order(const lw_operator& op) {
  const bool needs_reshape = op.stage == Stage::kCreated;
  return fail(lw_status_invalid_state, "op is not %s: lw_%s_%s must succeed first",
              needs_reshape ? "reshaped" : "set up", needs_reshape ? "reshape" : "setup", family_in(op.last_call));
}

lw_status run(const lw_operator* op, const Threads& threads) {
  LW_TRY(threads.check());
  if (op == nullptr) return missing("op");
  if (op->stage != Stage::kSetUp) return out_of_order(*op);
  return call_on_large_stack([&] { return op->run(*op, threads); });
}

}  // namespace

lw_status return_to_stage(const char* call, lw_operator* op, const char* tag, Stage stage) {
  if (op == nullptr) return missing("op");
  const bool is_early = op->stage < stage;
  if (!is_early) op->stage = stage;
  if (op->class_tag != tag) {
    return refuse("op is an operator from %s: must be from lw_create_%s", op->create_call, family_in(call));
  }
  op->last_call = call;
  return is_early ? out_of_order(*op) : kOk;
}

lw_status reserve_scratch(lw_operator& op, size_t size) {
  if (size <= op.scratch_size) return kOk;
  void* grown = std::malloc(size);
  if (grown == nullptr) return fail(lw_status_out_of_memory, "out of memory for %zu bytes of scratch", size);
  std::free(op.scratch);
  op.scratch = grown;
  op.scratch_size = size;
  return kOk;
}

}  // namespace lanewise

using namespace lanewise;

lw_status lw_run_operator(lw_operator_t op, struct pthreadpool* threadpool) {
  return as_result_of(__func__, run(op, Threads(PoolExecutor(threadpool).get())));
}

lw_status lw_run_operator_on(lw_operator_t op, const lw_executor* executor) {
  return as_result_of(__func__, run(op, Threads(executor)));
}

void lw_delete_operator(lw_operator_t op) {
  if (op == nullptr) return;
  std::free(op->scratch);
  std::free(op);
}
