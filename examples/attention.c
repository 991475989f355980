/* A prompt of four tokens and then two decode steps, on one cache. Four heads share two key heads. */
#include <lanewise.h>
#include <stdio.h>

enum { kHeads = 4, kKeyHeads = 2, kSize = 16, kCapacity = 128, kPrompt = 4, kTokens = 6 };

static float keys[kKeyHeads][kCapacity][kSize], values[kKeyHeads][kCapacity][kSize];
static float queries[kPrompt][kHeads][kSize], outputs[kPrompt][kHeads][kSize];
static int32_t key_count; /* Each run reads it. The queries are the last of these tokens. */

/* Stands in for a model's projections: it gives a token's query, and appends its key and value to the cache. */
static void add_token(size_t row) {
  for (int i = 0; i < kSize; i++) {
    for (int head = 0; head < kHeads; head++) queries[row][head][i] = 0.1f;
    for (int head = 0; head < kKeyHeads; head++) {
      keys[head][key_count][i] = 0.5f * (float)key_count;
      values[head][key_count][i] = (float)key_count;
    }
  }
  key_count++;
}

/* The queries lie token by token, as a projection leaves them. Strides spare them a transpose. */
static int prepare(lw_operator_t op, size_t tokens) {
  const size_t row_dims[] = {1, kHeads, tokens, kSize}, cache_dims[] = {1, kKeyHeads, kCapacity, kSize};
  const ptrdiff_t by_token[] = {0, kSize, (ptrdiff_t)kHeads * kSize, 1};
  const lw_layout rows = {4, row_dims, by_token}, cache = {4, cache_dims, NULL};
  const lw_attention_extras extras = {.key_counts = &key_count};
  return lw_reshape_attention_nd(op, &rows, &cache, &cache, /*mask=*/NULL, /*scales=*/NULL, &rows) ||
         lw_setup_attention_nd(op, queries, keys, values, /*mask=*/NULL, &extras, outputs);
}

static int generate(lw_operator_t op) {
  for (size_t row = 0; row < kPrompt; row++) add_token(row);
  if (prepare(op, kPrompt) || lw_run_operator(op, /*threadpool=*/NULL)) return 1;
  printf("prompt: %.4f\n", outputs[kPrompt - 1][0][0]);

  /* From here on only the count changes, so a step needs neither reshape nor setup. */
  if (prepare(op, 1)) return 1;
  while (key_count < kTokens) {
    add_token(0);
    if (lw_run_operator(op, NULL)) return 1;
    printf("step: %.4f\n", outputs[0][0][0]);
  }
  return 0;
}

int main(void) {
  const lw_attention_params params = {.scale = 0.25f}; /* 1 / sqrt(kSize) */
  lw_operator_t op = NULL;
  const int failed =
      lw_create_attention_nd(&params, lw_f32, lw_f32, /*mask=*/lw_datatype_undefined, lw_f32, LW_FLAG_CAUSAL, &op) ||
      generate(op);
  if (failed) fprintf(stderr, "%s\n", lw_last_error());
  lw_delete_operator(op);
  return failed;
}
