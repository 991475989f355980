#include "test/support/jobs.h"

#include <cstring>

#include "test/support/random.h"

namespace lanewise::test {
namespace {

constexpr lw_format kQs8 = {lw_qs8, 0.05F, 3};

lw_status setup_unary(lw_operator_t op, const void* input, void* output, void* /*side_output*/) {
  return lw_setup_unary_nc(op, input, output);
}

template <auto kReshape>
lw_status reshape_nc(lw_operator_t op, size_t rows, size_t channels) {
  return kReshape(op, rows, channels, channels, channels);
}

template <lw_unary_kind kKind, const lw_format& kInput, const lw_format& kOutput>
Job unary_job(const char* name) {
  return {name, "unary_nc",
          [](lw_operator_t* op) { return lw_create_unary_nc(kKind, nullptr, kInput, kOutput, nullptr, 0, op); },
          reshape_nc<lw_reshape_unary_nc>, setup_unary};
}

// A transposed operand, and one broadcast along the rows.
Job binary_job() {
  return {"binary", "binary_nd",
          [](lw_operator_t* op) {
            return lw_create_binary_nd(lw_binary_divide, nullptr, kF32, kF16, kF32, nullptr, 0, op);
          },
          [](lw_operator_t op, size_t rows, size_t channels) {
            const size_t dims[] = {rows, channels};
            const ptrdiff_t strides[] = {1, static_cast<ptrdiff_t>(rows)};
            const lw_layout a{2, dims, strides}, b{1, &channels, nullptr}, output{2, dims, nullptr};
            return lw_reshape_binary_nd(op, &a, &b, &output);
          },
          [](lw_operator_t op, const void* input, void* output, void*) {
            return lw_setup_binary_nd(op, input, input, output);
          }};
}

template <auto kReshape>
lw_status reshape_with_dense_scales(lw_operator_t op, size_t rows, size_t channels) {
  const size_t dims[] = {rows, channels};
  const lw_layout tensor{2, dims, nullptr};
  return kReshape(op, &tensor, nullptr, &tensor);
}

Job quantize_job() {
  return {"quantize", "quantize_nd",
          [](lw_operator_t* op) {
            const lw_scheme scheme{lw_per_group, -1, 32, lw_f16, lw_datatype_undefined};
            return lw_create_quantize_nd(lw_f32, lw_s4, &scheme, lw_convention_onnx, nullptr, 0, op);
          },
          reshape_with_dense_scales<lw_reshape_quantize_nd>,
          [](lw_operator_t op, const void* input, void* output, void*) {
            return lw_setup_quantize_nd(op, input, input, nullptr, output);
          }};
}

template <lw_policy kPolicy>
Job dynamic_quantize_job(const char* name) {
  return {name, "dynamic_quantize_nd",
          [](lw_operator_t* op) {
            const lw_scheme scheme{kPolicy, kPolicy == lw_per_tensor ? 0 : -1, 0, lw_f32, lw_datatype_undefined};
            return lw_create_dynamic_quantize_nd(lw_f32, lw_s8, &scheme, lw_convention_pytorch, nullptr, 0, op);
          },
          reshape_with_dense_scales<lw_reshape_dynamic_quantize_nd>,
          [](lw_operator_t op, const void* input, void* output, void* scales) {
            return lw_setup_dynamic_quantize_nd(op, input, scales, nullptr, output);
          }};
}

Job dequantize_job() {
  return {"dequantize", "dequantize_nd",
          [](lw_operator_t* op) {
            const lw_scheme scheme{lw_per_channel, -1, 0, lw_f32, lw_s8};
            return lw_create_dequantize_nd(lw_s8, lw_f32, &scheme, 0, op);
          },
          reshape_with_dense_scales<lw_reshape_dequantize_nd>,
          [](lw_operator_t op, const void* input, void* output, void*) {
            return lw_setup_dequantize_nd(op, input, input, input, output);
          }};
}

Job compare_job() {
  return {"precision_compare", "precision_compare_nd",
          [](lw_operator_t* op) {
            const lw_tolerance tolerance{0.1, 0.1, 0};
            return lw_create_precision_compare_nd(kF32, kF16, &tolerance, 0, op);
          },
          [](lw_operator_t op, size_t rows, size_t channels) {
            const size_t dims[] = {rows, channels};
            const lw_layout tensor{2, dims, nullptr};
            return lw_reshape_precision_compare_nd(op, &tensor, &tensor);
          },
          [](lw_operator_t op, const void* input, void* verdict, void* report) {
            return lw_setup_precision_compare_nd(op, input, input, static_cast<uint32_t*>(verdict),
                                                 static_cast<lw_compare_report*>(report));
          }};
}

Job softmax_job() {
  return {
      "softmax", "softmax_nc", [](lw_operator_t* op) { return lw_create_softmax_nc(kF16, kF32, 0.3F, 0, op); },
      reshape_nc<lw_reshape_softmax_nc>,
      [](lw_operator_t op, const void* input, void* output, void*) { return lw_setup_softmax_nc(op, input, output); }};
}

Job norm_job() {
  return {"layer_norm", "norm_nc",
          [](lw_operator_t* op) { return lw_create_norm_nc(lw_norm_layer, kF32, lw_f16, kF32, 1e-5F, 0, op); },
          reshape_nc<lw_reshape_norm_nc>,
          [](lw_operator_t op, const void* input, void* output, void*) {
            return lw_setup_norm_nc(op, input, input, input, output);
          }};
}

}  // namespace

Tensors::Tensors(size_t row_count, size_t channel_count, uint64_t seed)
    : rows(row_count),
      channels(channel_count),
      input(bytes_of(lw_f32, rows * channels)),
      output(input.size()),
      side_output(bytes_of(lw_f32, rows + channels) + sizeof(lw_compare_report), Guard::kBefore) {
  Random random(seed);
  for (size_t i = 0; i < rows * channels; i++) {
    input.as<uint32_t>()[i] = 0x3E003E00 | (static_cast<uint32_t>(random.bits()) & 0x01FF01FF);
  }
}

Bytes Tensors::results() const {
  Bytes bytes(output.data(), output.data() + output.size());
  bytes.insert(bytes.end(), side_output.data(), side_output.data() + side_output.size());
  return bytes;
}

void Tensors::clear_results() const {
  for (const GuardedBuffer* buffer : {&output, &side_output}) {
    std::memset(buffer->data(), GuardedBuffer::kFill, buffer->size());
  }
}

Operator Job::prepare(const Tensors& tensors) const {
  Operator op;
  require(create(op.out()));
  require(reshape(op, tensors.rows, tensors.channels));
  require(bind(op, tensors));
  return op;
}

Bytes Job::expected_results(const Tensors& tensors) const {
  require(lw_run_operator(prepare(tensors), nullptr));
  EXPECT_FALSE(tensors.output.untouched()) << name;
  Bytes results = tensors.results();
  tensors.clear_results();
  return results;
}

const std::vector<Job>& jobs() {
  static const std::vector<Job> kJobs = {unary_job<lw_unary_sqrt, kF32, kF32>("unary"),
                                         unary_job<lw_unary_sigmoid, kQs8, kQs8>("unary_qs8"),
                                         unary_job<lw_unary_reciprocal, kBf16, kF16>("unary_mixed"),
                                         binary_job(),
                                         quantize_job(),
                                         dynamic_quantize_job<lw_per_tensor>("dynamic_per_tensor"),
                                         dynamic_quantize_job<lw_per_channel>("dynamic_per_channel"),
                                         dynamic_quantize_job<lw_per_token>("dynamic_per_token"),
                                         dequantize_job(),
                                         compare_job(),
                                         softmax_job(),
                                         norm_job()};
  return kJobs;
}

}  // namespace lanewise::test
