/* Runs the calls with the largest frames, and checks that they take next to nothing of a small stack.
 * The executor takes OWN_BYTES of that stack itself, and makes calls of its own while the outer one waits. */
#include <lanewise.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { kRows = 4, kColumns = 30000, kDepth = 6 };
enum { kPaint = 0x5A, kPaintedBytes = 32768, kAllowedBytes = 4096, kDefaultStackBytes = 65536 };

static float input[kRows * kColumns], outputs[kDepth][kRows * kColumns];
static int tasks_shared;

static void require(int holds, const char* claim) {
  if (holds) return;
  fprintf(stderr, "not true: %s (%s)\n", claim, lw_last_error());
  exit(1);
}

static void run_graph(size_t columns, size_t depth, const lw_executor* executor);

static void parallel_for(void* self, size_t count, void (*task)(void*, size_t), void* context) {
  volatile char own[OWN_BYTES];
  for (size_t i = 0; i < sizeof(own); i++) own[i] = (char)i;
  size_t depth = *(size_t*)self + 1;
  const lw_executor inner = {parallel_for, &depth};
  if (++tasks_shared < kDepth) run_graph(kColumns, depth, &inner);
  for (size_t i = 0; i < count; i++) task(context, i);
  for (size_t i = 0; i < sizeof(own); i++) require(own[i] == (char)i, "the executor's frame is intact");
}

/* softmax(x + x) * x */
static void run_graph(size_t columns, size_t depth, const lw_executor* executor) {
  const lw_node nodes[] = {{lw_node_input, 0, 0, 0, 0, {0}},
                           {lw_node_binary, lw_binary_add, 0, 0, 0, {0}},
                           {lw_node_softmax, 0, 1, 0, 0, {1}},
                           {lw_node_binary, lw_binary_multiply, 2, 0, 0, {0}}};
  const uint32_t stored = 3;
  const lw_graph graph = {1, 4, 1, nodes, &stored};
  const size_t dims[] = {kRows, columns};
  float* output = outputs[depth];
  const lw_tensor x = {{lw_f32, 0, 0}, {2, dims, NULL}, input}, y = {x.format, x.layout, output};
  if (depth == 1) {
    lw_operator_t op = NULL;
    const void* from = input;
    require(!lw_create_fused_nd(&graph, &x.format, &y.format, 0, &op) &&
                !lw_reshape_fused_nd(op, &x.layout, &y.layout) && !lw_setup_fused_nd(op, &from, &y.data) &&
                !lw_run_operator_on(op, executor),
            "the four steps succeed");
    lw_delete_operator(op);
  } else {
    require(!lw_run_fused_nd(&graph, &x, &y, 0, executor), "the one-shot succeeds");
  }

  for (size_t start = 0; start < kRows * columns; start += columns) {
    double sum = 0;
    for (size_t i = start; i < start + columns; i++) sum += exp(2.0 * input[i]);
    for (size_t i = start; i < start + columns; i++) {
      require(fabs(output[i] * sum / exp(2.0 * input[i]) - input[i]) < 1e-5, "the result is right");
    }
  }
}

/* Both calls of this have the same frame, which lies where the frames of the calls between them do. */
__attribute__((noinline)) static size_t count_used_bytes_and_paint(void) {
  volatile char frame[kPaintedBytes];
  volatile char* volatile bytes = frame;
  size_t untouched = 0;
  while (untouched < kPaintedBytes && bytes[untouched] == kPaint) untouched++;
  for (size_t i = 0; i < kPaintedBytes; i++) bytes[i] = kPaint;
  return kPaintedBytes - untouched;
}

int main(void) {
  for (size_t i = 0; i < kRows * kColumns; i++) input[i] = (float)(i % 101) / 101;
  count_used_bytes_and_paint();
  run_graph(3000, 0, NULL);
  run_graph(3000, 1, NULL);
  const size_t used = count_used_bytes_and_paint();
  require(used <= kAllowedBytes || OWN_BYTES > kDefaultStackBytes, "the calls take little of a small stack");

  size_t depth = 0;
  const lw_executor executor = {parallel_for, &depth};
  run_graph(kColumns, depth, &executor);
  require(tasks_shared >= kDepth, "the calls nest");
  return 0;
}
