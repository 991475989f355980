// Dequantizes int8 logits and adds a broadcast bias in one pass, then takes each row's softmax, on a thread pool.
#include <pthreadpool.h>

#include <cstdio>
#include <lanewise.hpp>

int main() {
  const int8_t logits[2][3] = {{0, 2, 4}, {4, 4, 4}};
  const float bias[3] = {1, 0, -1};
  float scores[2][3];

  const lw_format codes = {lw_qs8, /*scale=*/0.5f, /*zero_point=*/0};
  lw::Binary add(lw_binary_add, codes, lw_f32, lw_f32);
  lw::Softmax softmax(lw_f32, lw_f32);
  pthreadpool_t pool = pthreadpool_create(2);
  const bool failed = add.reshape({2, 3}, {3}) || add.setup(logits, bias, scores) || add.run(pool) ||
                      softmax.reshape(2, 3) || softmax.setup(scores, scores) || softmax.run(pool);
  pthreadpool_destroy(pool);
  if (failed) {
    std::fprintf(stderr, "%s\n", lw_last_error());
    return 1;
  }
  std::printf("%.3f %.3f %.3f\n", scores[1][0], scores[1][1], scores[1][2]);
}
