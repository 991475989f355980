/* A program written for XNNPACK. Only its build changes: it links lanewise::xnnpack_compat. */
#include <stdio.h>
#include <xnnpack.h>

int main(void) {
  float values[2 + XNN_EXTRA_BYTES / sizeof(float)] = {0, 1};
  xnn_operator_t sigmoid = NULL;
  const int failed = xnn_initialize(NULL) || xnn_create_sigmoid_nc_f32(0, &sigmoid) ||
                     xnn_reshape_sigmoid_nc_f32(sigmoid, 1, 2, 2, 2, NULL) ||
                     xnn_setup_sigmoid_nc_f32(sigmoid, values, values) || xnn_run_operator(sigmoid, NULL);
  xnn_delete_operator(sigmoid);
  if (failed) return 1;
  printf("sigmoid(1) = %.4f\n", values[1]);
  return 0;
}
