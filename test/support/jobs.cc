#include "test/support/jobs.h"

#include <algorithm>
#include <cstring>

#include "test/support/random.h"

namespace lanewise::test {
namespace {

constexpr lw_format kQs8 = {lw_qs8, 0.05F, 3};

// Layouts of rows x channels elements, and of what broadcasts to them. Unlike Layout, they need no allocation.
struct MatrixLayouts {
  MatrixLayouts(size_t rows, size_t channels)
      : dims{{rows, channels}, {1, channels}, {rows, 1}, {1, 1}}, strides{1, static_cast<ptrdiff_t>(rows)} {}
  MatrixLayouts(const MatrixLayouts&) = delete;
  MatrixLayouts& operator=(const MatrixLayouts&) = delete;

  size_t dims[4][2];
  ptrdiff_t strides[2];
  lw_layout dense{2, dims[0], nullptr}, transposed{2, dims[0], strides};
  lw_layout row{2, dims[1], nullptr}, column{2, dims[2], nullptr}, single{2, dims[3], nullptr};
};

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

Job transpose_job() {
  return {
      "transpose", "unary_nd",
      [](lw_operator_t* op) { return lw_create_unary_nd(lw_unary_convert, nullptr, kF32, kF32, nullptr, 0, op); },
      [](lw_operator_t op, size_t rows, size_t channels) {
        const MatrixLayouts matrix(rows, channels);
        return lw_reshape_unary_nd(op, &matrix.transposed, &matrix.dense);
      },
      [](lw_operator_t op, const void* input, void* output, void*) { return lw_setup_unary_nd(op, input, output); }};
}

// A transposed operand, and one broadcast along the rows.
template <lw_binary_kind kKind, lw_datatype kOutput>
Job binary_job(const char* name) {
  return {
      name, "binary_nd",
      [](lw_operator_t* op) { return lw_create_binary_nd(kKind, nullptr, kF32, kF16, plain(kOutput), nullptr, 0, op); },
      [](lw_operator_t op, size_t rows, size_t channels) {
        const MatrixLayouts matrix(rows, channels);
        return lw_reshape_binary_nd(op, &matrix.transposed, &matrix.row, &matrix.dense);
      },
      [](lw_operator_t op, const void* input, void* output, void*) {
        return lw_setup_binary_nd(op, input, input, output);
      }};
}

Job select_job() {
  return {"select", "select_nd", [](lw_operator_t* op) { return lw_create_select_nd(lw_f32, 0, op); },
          [](lw_operator_t op, size_t rows, size_t channels) {
            const MatrixLayouts matrix(rows, channels);
            return lw_reshape_select_nd(op, &matrix.dense, &matrix.transposed, &matrix.column, &matrix.dense);
          },
          [](lw_operator_t op, const void* input, void* output, void*) {
            return lw_setup_select_nd(op, input, input, input, output);
          }};
}

template <lw_reduce_kind kKind, lw_datatype kOutput, lw_layout MatrixLayouts::* kReduced>
Job reduce_job(const char* name) {
  return {
      name, "reduce_nd", [](lw_operator_t* op) { return lw_create_reduce_nd(kKind, kF32, plain(kOutput), 0, op); },
      [](lw_operator_t op, size_t rows, size_t channels) {
        const MatrixLayouts matrix(rows, channels);
        return lw_reshape_reduce_nd(op, &matrix.dense, &(matrix.*kReduced));
      },
      [](lw_operator_t op, const void* input, void* output, void*) { return lw_setup_reduce_nd(op, input, output); }};
}

template <auto kReshape>
lw_status reshape_with_dense_scales(lw_operator_t op, size_t rows, size_t channels) {
  const MatrixLayouts matrix(rows, channels);
  return kReshape(op, &matrix.dense, nullptr, &matrix.dense);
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
            const MatrixLayouts matrix(rows, channels);
            return lw_reshape_precision_compare_nd(op, &matrix.dense, &matrix.dense);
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

Job softmax_of_columns_job() {
  return {
      "softmax_of_columns", "softmax_nd",
      [](lw_operator_t* op) { return lw_create_softmax_nd(kF32, kF32, 1, LW_FLAG_LOG_SOFTMAX, op); },
      [](lw_operator_t op, size_t rows, size_t channels) {
        const MatrixLayouts matrix(rows, channels);
        return lw_reshape_softmax_nd(op, &matrix.dense, 0, &matrix.dense);
      },
      [](lw_operator_t op, const void* input, void* output, void*) { return lw_setup_softmax_nd(op, input, output); }};
}

Job rms_norm_job() {
  return {"rms_norm", "norm_nd",
          [](lw_operator_t* op) { return lw_create_norm_nd(lw_norm_rms, kF32, lw_f32, kBf16, 1e-5F, 0, op); },
          [](lw_operator_t op, size_t rows, size_t channels) {
            const MatrixLayouts matrix(rows, channels);
            return lw_reshape_norm_nd(op, &matrix.transposed, -1, &matrix.dense);
          },
          [](lw_operator_t op, const void* input, void* output, void* inverse_deviations) {
            return lw_setup_norm_nd(op, input, input, nullptr, output, nullptr,
                                    static_cast<float*>(inverse_deviations));
          }};
}

// Each row's first channels are one token's query, key and value. A short window keeps a large job cheap.
Job prefill_job() {
  return {"attention_prefill", "attention_nd",
          [](lw_operator_t* op) {
            const lw_attention_params params{0.25F, 0, 8};
            return lw_create_attention_nd(&params, lw_f32, lw_f32, lw_datatype_undefined, lw_f32, LW_FLAG_CAUSAL, op);
          },
          [](lw_operator_t op, size_t rows, size_t channels) {
            const size_t dims[] = {1, 1, rows, std::min<size_t>(channels, 16)};
            const ptrdiff_t strides[] = {0, 0, static_cast<ptrdiff_t>(channels), 1};
            const lw_layout tokens{4, dims, strides};
            return lw_reshape_attention_nd(op, &tokens, &tokens, &tokens, nullptr, nullptr, &tokens);
          },
          [](lw_operator_t op, const void* input, void* output, void*) {
            return lw_setup_attention_nd(op, input, input, input, nullptr, nullptr, output);
          }};
}

// Two heads of one query are too few to share, so the threads of a large job take parts of the keys.
Job decode_job() {
  return {"attention_decode", "attention_nd",
          [](lw_operator_t* op) {
            const lw_attention_params params{0.25F, 0, 0};
            return lw_create_attention_nd(&params, lw_bf16, lw_f16, lw_datatype_undefined, lw_f16, 0, op);
          },
          [](lw_operator_t op, size_t rows, size_t channels) {
            const size_t size = std::min<size_t>(channels, 64);
            const size_t dims[2][4] = {{1, 2, 1, size}, {1, 2, rows, size}};
            const lw_layout query{4, dims[0], nullptr}, cache{4, dims[1], nullptr};
            return lw_reshape_attention_nd(op, &query, &cache, &cache, nullptr, nullptr, &query);
          },
          [](lw_operator_t op, const void* input, void* output, void* log_sums) {
            lw_attention_extras extras{};
            extras.log_sums_out = static_cast<float*>(log_sums);
            return lw_setup_attention_nd(op, input, input, input, nullptr, &extras, output);
          }};
}

// Divides each row by its mean, which is a second output.
Job fused_job() {
  return {"fused", "fused_nd",
          [](lw_operator_t* op) {
            const lw_node nodes[] = {{lw_node_input, 0, 0, 0, 0, {}},
                                     {lw_node_reduce, lw_reduce_mean, 0, 0, 0, {}},
                                     {lw_node_binary, lw_binary_divide, 0, 1, 0, {}}};
            const uint32_t stored[] = {2, 1};
            const lw_graph graph{1, 3, 2, nodes, stored};
            const lw_format outputs[] = {kF16, kF32};
            return lw_create_fused_nd(&graph, &kF32, outputs, 0, op);
          },
          [](lw_operator_t op, size_t rows, size_t channels) {
            const MatrixLayouts matrix(rows, channels);
            const lw_layout outputs[] = {matrix.dense, matrix.column};
            return lw_reshape_fused_nd(op, &matrix.dense, outputs);
          },
          [](lw_operator_t op, const void* input, void* output, void* means) {
            void* const outputs[] = {output, means};
            return lw_setup_fused_nd(op, &input, outputs);
          }};
}

}  // namespace

Tensors::Tensors(size_t row_count, size_t channel_count, uint64_t seed)
    : rows(row_count),
      channels(channel_count),
      input(bytes_of(lw_f32, rows * channels)),
      output(bytes_of(lw_s64, std::max(rows, (rows * channels + 1) / 2))),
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
                                         transpose_job(),
                                         binary_job<lw_binary_divide, lw_f32>("binary"),
                                         binary_job<lw_binary_less, lw_bool>("comparison"),
                                         select_job(),
                                         reduce_job<lw_reduce_argmax, lw_s64, &MatrixLayouts::column>("argmax_of_rows"),
                                         reduce_job<lw_reduce_mean, lw_f16, &MatrixLayouts::row>("mean_of_columns"),
                                         reduce_job<lw_reduce_sum, lw_f32, &MatrixLayouts::single>("sum_of_all"),
                                         quantize_job(),
                                         dynamic_quantize_job<lw_per_tensor>("dynamic_per_tensor"),
                                         dynamic_quantize_job<lw_per_channel>("dynamic_per_channel"),
                                         dynamic_quantize_job<lw_per_token>("dynamic_per_token"),
                                         dequantize_job(),
                                         compare_job(),
                                         softmax_job(),
                                         softmax_of_columns_job(),
                                         norm_job(),
                                         rms_norm_job(),
                                         prefill_job(),
                                         decode_job(),
                                         fused_job()};
  return kJobs;
}

}  // namespace lanewise::test
