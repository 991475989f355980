/* Checks a Lanewise that was built without cpuinfo and pthreadpool. */
#include <lanewise.h>
#include <string.h>

enum { kCount = 1 << 20 }; /* Enough for several tasks. */
static float input[kCount], output[kCount];

static void run_backwards(void* tasks_run, size_t count, void (*task)(void*, size_t), void* task_context) {
  *(size_t*)tasks_run += count;
  while (count > 0) task(task_context, --count);
}

static int refuses_the_pool(lw_status status) {
  return status == lw_status_invalid_parameter && strstr(lw_last_error(), "LANEWISE_WITH_PTHREADPOOL") != NULL;
}

static const char* first_fault_of(lw_operator_t negate, lw_format f32) {
  struct pthreadpool* const pool = (struct pthreadpool*)input; /* Any address will do: nothing may read it. */
  if (!refuses_the_pool(lw_run_operator(negate, pool))) return "lw_run_operator took a pool";
  if (!refuses_the_pool(lw_run_unary_nc(lw_unary_negate, NULL, f32, f32, NULL, 0, 1, 2, 2, 2, input, output, pool))) {
    return "lw_run_unary_nc took a pool";
  }
  if (output[1] != 0) return "a refused call wrote its output";

  size_t tasks_run = 0;
  const lw_executor executor = {run_backwards, &tasks_run};
  if (lw_run_operator_on(negate, &executor) != lw_status_success) return lw_last_error();
  if (tasks_run < 2) return "the executor was not used";
  for (int i = 0; i < kCount; i++) {
    if (output[i] != (float)-i) return "a result is wrong";
  }
  return lw_run_operator(negate, NULL) == lw_status_success ? NULL : lw_last_error();
}

/* What is wrong, or NULL. */
const char* first_fault(const char* best_isa) {
  if (strcmp(lw_isa_name(), best_isa) != 0) return "the ISA is not the best";

  for (int i = 0; i < kCount; i++) input[i] = (float)i;
  const lw_format f32 = {lw_f32, 0, 0};
  lw_operator_t negate = NULL;
  const int failed = lw_create_unary_nc(lw_unary_negate, NULL, f32, f32, NULL, 0, &negate) ||
                     lw_reshape_unary_nc(negate, 1, kCount, kCount, kCount) || lw_setup_unary_nc(negate, input, output);
  const char* fault = failed ? lw_last_error() : first_fault_of(negate, f32);
  lw_delete_operator(negate);
  return fault;
}
