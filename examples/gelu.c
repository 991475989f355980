/* GELU on a [2, 3] tensor, through the four steps of an operator's life. */
#include <lanewise.h>
#include <stdio.h>

int main(void) {
  const float input[2][3] = {{-2, -1, 0}, {1, 2, 3}};
  float output[2][3];
  const lw_format f32 = {lw_f32, 0, 0};

  lw_operator_t gelu;
  const int failed = lw_create_unary_nc(lw_unary_gelu, NULL, f32, f32, NULL, 0, &gelu) ||
                     lw_reshape_unary_nc(gelu, /*batch_size=*/2, /*channels=*/3, 3, 3) ||
                     lw_setup_unary_nc(gelu, input, output) || lw_run_operator(gelu, /*threadpool=*/NULL);
  lw_delete_operator(gelu);
  if (failed) {
    fprintf(stderr, "%s\n", lw_last_error());
    return 1;
  }
  printf("gelu(1) = %.4f on %s\n", output[1][0], lw_isa_name());
  return 0;
}
