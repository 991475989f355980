/* Quantizes each row of a [2, 4] tensor to int8 with a scale of its own, and back. */
#include <lanewise.h>
#include <stdio.h>

int main(void) {
  float values[2][4] = {{0.5f, -1, 0.25f, 2}, {10, 20, -30, 40}}, restored[2][4];
  int8_t codes[2][4];
  float scales[2];

  const size_t dims[] = {2, 4};
  const lw_layout dense = {2, dims, NULL};
  const lw_tensor real = {{lw_f32, 0, 0}, dense, values}, quantized = {{lw_s8, 0, 0}, dense, codes};
  const lw_tensor result = {{lw_f32, 0, 0}, dense, restored};
  /* One F32 scale for each line along the last axis, and no zero points. */
  const lw_scheme scheme = {lw_per_token, /*axis=*/-1, /*group_size=*/0, lw_f32, lw_datatype_undefined};

  /* The first call finds the scales. lw_run_quantize_nd would take them as given. */
  if (lw_run_dynamic_quantize_nd(&scheme, lw_convention_onnx, &real, /*scales_layout=*/NULL, scales,
                                 /*zero_points_out=*/NULL, &quantized, /*output_range=*/NULL, 0, /*executor=*/NULL) ||
      lw_run_dequantize_nd(&scheme, &quantized, NULL, scales, NULL, &result, 0, NULL)) {
    fprintf(stderr, "%s\n", lw_last_error());
    return 1;
  }
  printf("10 is code %d at scale %.4f, and comes back as %.2f\n", codes[1][0], scales[1], restored[1][0]);
  return 0;
}
