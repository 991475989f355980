#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "bench/cells.h"

namespace lanewise::bench {
namespace {

constexpr size_t kGroupSize = 32;
// Every static scheme has this zero point, and every first scale this value: they make the peer's format.
constexpr lw_format kPerTensorFormat = {lw_qs8, 0.05F, 1};

// Which elements of a matrix share a scale.
struct Granularity {
  const char* name;
  lw_policy policy;
  int axis;
  size_t rows = 128, columns = 1024;

  [[nodiscard]] Shape shape() const { return {{rows, columns}}; }
  [[nodiscard]] size_t elements() const { return rows * columns; }
  [[nodiscard]] size_t scale_count() const { return scale_index(elements() - 1) + 1; }

  [[nodiscard]] lw_scheme scheme(lw_datatype codes) const {
    return {policy, axis, policy == lw_per_group ? kGroupSize : 0, lw_f32, codes};
  }

  [[nodiscard]] size_t scale_index(size_t element) const {
    if (policy == lw_per_tensor) return 0;
    if (policy == lw_per_token) return element / columns;
    if (policy == lw_per_channel) return element % columns;
    return axis == -1 ? element / kGroupSize : element / columns / kGroupSize * columns + element % columns;
  }
};

constexpr Granularity kPerTensor = {"tensor", lw_per_tensor, 0};
constexpr Granularity kFiner[] = {{"token", lw_per_token, -1},
                                  {"channel", lw_per_channel, -1},
                                  {"row_groups", lw_per_group, -1},
                                  {"column_groups", lw_per_group, -2}};
constexpr Granularity kNarrow[] = {{"token_of_3", lw_per_token, -1, 43690, 3},
                                   {"channel_of_3", lw_per_channel, -1, 43690, 3}};

// The tensors that quantize and dequantize share.
struct Operands {
  Operands(const Granularity& granularity, lw_datatype code_type)
      : scheme(granularity.scheme(code_type)),
        reals(random_tensor(format_of(lw_f32), granularity.elements())),
        codes(random_tensor(format_of(code_type), granularity.elements())),
        scales(format_of(lw_f32), granularity.scale_count()),
        zero_points(format_of(code_type), granularity.scale_count()) {
    const double first_scale = code_type == lw_s4 ? 1 : kPerTensorFormat.scale;
    for (size_t i = 0; i < scales.size(); ++i) {
      scales.set(i, first_scale * (1 + static_cast<double>(i % 7) / 8));
      zero_points.set(i, kPerTensorFormat.zero_point);
    }
  }

  lw_scheme scheme;
  Tensor reals, codes, scales, zero_points;
};

Job quantize_job(const Granularity& granularity, lw_datatype code_type, lw_convention convention) {
  const Operands t(granularity, code_type);
  const Operator op(lw_create_quantize_nd, lw_f32, code_type, &t.scheme, convention, nullptr, 0U);
  op.step(lw_reshape_quantize_nd, granularity.shape(), nullptr, granularity.shape());
  op.step(lw_setup_quantize_nd, t.reals, t.scales, t.zero_points, t.codes);
  const auto expected = [t, granularity, convention](size_t i) {
    const size_t s = granularity.scale_index(i);
    return t.reals[i] * (convention == lw_convention_multiplier ? t.scales[s] : 1 / t.scales[s]) + t.zero_points[s];
  };
  return {op, granularity.elements(), {t.reals, t.scales, t.zero_points}, t.codes, expected};
}

Job onnx_quantize_job(const Granularity& granularity, lw_datatype code_type) {
  return quantize_job(granularity, code_type, lw_convention_onnx);
}

Job dequantize_job(const Granularity& granularity, lw_datatype code_type) {
  const Operands t(granularity, code_type);
  const Operator op(lw_create_dequantize_nd, code_type, lw_f32, &t.scheme, 0U);
  op.step(lw_reshape_dequantize_nd, granularity.shape(), nullptr, granularity.shape());
  op.step(lw_setup_dequantize_nd, t.codes, t.scales, t.zero_points, t.reals);
  const auto expected = [t, granularity](size_t i) {
    const size_t s = granularity.scale_index(i);
    return (t.codes[i] - t.zero_points[s]) * t.scales[s];
  };
  return {op, granularity.elements(), {t.codes, t.scales, t.zero_points}, t.reals, expected};
}

Job dynamic_job(const Granularity& granularity) {
  const Operands t(granularity, lw_s8);
  const Operator op(lw_create_dynamic_quantize_nd, lw_f32, lw_s8, &t.scheme, lw_convention_pytorch, nullptr, 0U);
  op.step(lw_reshape_dynamic_quantize_nd, granularity.shape(), nullptr, granularity.shape());
  op.step(lw_setup_dynamic_quantize_nd, t.reals, t.scales, t.zero_points, t.codes);
  std::vector<double> low(t.scales.size());
  std::vector<double> high(t.scales.size());
  for (size_t i = 0; i < t.reals.size(); ++i) {
    const size_t s = granularity.scale_index(i);
    low[s] = std::min(low[s], t.reals[i]);
    high[s] = std::max(high[s], t.reals[i]);
  }
  const auto expected = [t, granularity, low, high](size_t i) {
    const size_t s = granularity.scale_index(i);
    return INT8_MIN + UINT8_MAX * (t.reals[i] - low[s]) / (high[s] - low[s]);
  };
  return {op, granularity.elements(), {t.reals, t.scales, t.zero_points}, t.codes, expected};
}

// XNNPACK quantizes per tensor by a convert, with the scale and zero point in the format.
Race against_convert(const Job& job, const Granularity& granularity = kPerTensor) {
  const auto view = [](const Tensor& t) { return t.format().datatype == lw_s8 ? t.viewed_as(kPerTensorFormat) : t; };
  const Rows rows = Rows::dense(granularity.rows, granularity.columns);
  return {job, job.done_by(peer::unary(lw_unary_convert, nullptr, rows, view(job.inputs[0]), view(job.output))),
          kXnnpack};
}

Race against_per_token_convert(const Granularity& granularity) {
  const Job job = dynamic_job(granularity);
  const Rows rows = Rows::dense(granularity.rows, granularity.columns);
  return {job, job.done_by(peer::dynamic_quantize_per_token(rows, job)), kXnnpack};
}

void add_quantize_call_cells(std::vector<Cell>& cells) {
  static constexpr Granularity kTensor = {"tensor", lw_per_tensor, 0, 1, kCallElements};
  static constexpr Granularity kToken = {"token", lw_per_token, -1, 1, kCallElements};
  cells.push_back({{"call", "s8", "quantize"},
                   [] { return against_convert(quantize_job(kTensor, lw_s8, lw_convention_pytorch), kTensor); }});
  cells.push_back(
      {{"call", "s8", "dequantize"}, [] { return against_convert(dequantize_job(kTensor, lw_s8), kTensor); }});
  cells.push_back({{"call", "s8", "dynamic"}, [] { return against_per_token_convert(kToken); }});
  cells.push_back({{"one_shot", "s8", "quantize"}, [] {
                     static const lw_scheme scheme = kTensor.scheme(lw_s8);
                     Job job = quantize_job(kTensor, lw_s8, lw_convention_pytorch);
                     job.run = one_shot(lw_run_quantize_nd, &scheme, lw_convention_pytorch,
                                        TensorArgument(job.inputs[0], kTensor.shape()), nullptr, job.inputs[1].data(),
                                        job.inputs[2].data(), TensorArgument(job.output, kTensor.shape()), nullptr, 0U);
                     Job convert = job;
                     convert.output = job.output.viewed_as(kPerTensorFormat);
                     return Race{job, job.done_by(peer::unary_one_shot(lw_unary_convert, convert)), kXnnpack};
                   }});
}

using MakeJob = Job (*)(const Granularity&, lw_datatype code_type);

void add_granularity_cells(std::vector<Cell>& cells, const char* family, MakeJob make) {
  const auto add = [&](const Granularity& granularity, lw_datatype codes) {
    cells.push_back({{family, lw_datatype_name(codes), granularity.name},
                     [=] { return Race{make(granularity, codes), make(kPerTensor, lw_s8), "per tensor"}; }});
  };
  for (const Granularity& granularity : kFiner) add(granularity, lw_s8);
  add(kPerTensor, lw_s4);
  for (const Granularity& granularity : kFiner) add(granularity, lw_s4);

  for (const Granularity& granularity : kNarrow) {
    cells.push_back({{family, "s8", granularity.name}, [=] {
                       const Job job = make(granularity, lw_s8);
                       check(in_use(lw_select_isa)("scalar"));
                       return Race{job, make(granularity, lw_s8), "scalar ISA"};
                     }});
  }
}

}  // namespace

void add_quantize_cells(std::vector<Cell>& cells) {
  const std::pair<const char*, lw_convention> conventions[] = {
      {"pytorch", lw_convention_pytorch}, {"onnx", lw_convention_onnx}, {"tflite", lw_convention_tflite}};
  for (const auto& entry : conventions) {
    cells.push_back({{"quantize", "s8", "tensor", entry.first},
                     [entry] { return against_convert(quantize_job(kPerTensor, lw_s8, entry.second)); }});
  }
  cells.push_back({{"quantize", "s8", "tensor", "multiplier"},
                   [] { return Race{quantize_job(kPerTensor, lw_s8, lw_convention_multiplier)}; }});
  add_granularity_cells(cells, "quantize", onnx_quantize_job);

  cells.push_back({{"dequantize", "s8", "tensor"}, [] { return against_convert(dequantize_job(kPerTensor, lw_s8)); }});
  add_granularity_cells(cells, "dequantize", dequantize_job);

  cells.push_back({{"dynamic", "s8", "tensor"}, [] { return Race{dynamic_job(kPerTensor)}; }});
  for (const Granularity& granularity : kFiner) {
    cells.push_back({{"dynamic", "s8", granularity.name}, [granularity] {
                       return granularity.policy == lw_per_token ? against_per_token_convert(granularity)
                                                                 : Race{dynamic_job(granularity)};
                     }});
  }
  add_quantize_call_cells(cells);
}

}  // namespace lanewise::bench
