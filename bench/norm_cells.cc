#include <cmath>
#include <string>
#include <vector>

#include "bench/cells.h"

namespace lanewise::bench {
namespace {

constexpr float kEpsilon = 1e-5F;

Job norm_job(lw_norm_kind kind, lw_datatype datatype, Rows rows) {
  const lw_format format = format_of(datatype);
  const Tensor input = random_tensor(format, rows.elements());
  const Tensor weight = random_tensor(format, rows.channels, signed_values, 2);
  const Tensor bias = random_tensor(format, rows.channels, signed_values, 3);
  const Tensor output(format, input.size());
  const bool centred = kind == lw_norm_layer;
  const Operator op(lw_create_norm_nc, kind, format, datatype, format, kEpsilon, 0U);
  op.step(lw_reshape_norm_nc, rows.count, rows.channels, rows.stride, rows.stride);
  op.step(lw_setup_norm_nc, input, weight, centred ? bias.data() : nullptr, output);
  const std::vector<double> means = row_means(input, rows, [centred](double x) { return centred ? x : 0; });
  const std::vector<double> squares = row_means(input, rows, [](double x) { return x * x; });
  const auto expected = [=](size_t i) {
    const size_t row = i / rows.channels;
    const size_t channel = i % rows.channels;
    const double deviation = std::sqrt(squares[row] - means[row] * means[row] + kEpsilon);
    return (input[i] - means[row]) / deviation * weight[channel] + (centred ? bias[channel] : 0);
  };
  return {op, rows.elements(), {input, weight, bias}, output, expected};
}

}  // namespace

void add_norm_cells(std::vector<Cell>& cells) {
  const Rows row = Rows::dense(1, kCallElements);
  const Shape shape = {{kCallElements}};
  cells.push_back({{"call", "f32", "layer_norm"}, [row] { return Race{norm_job(lw_norm_layer, lw_f32, row)}; }});
  cells.push_back({{"one_shot", "f32", "layer_norm"}, [=] {
                     Job job = norm_job(lw_norm_layer, lw_f32, row);
                     job.run = one_shot(lw_run_norm_nd, lw_norm_layer, TensorArgument(job.inputs[0], shape), -1, lw_f32,
                                        job.inputs[1].data(), job.inputs[2].data(), TensorArgument(job.output, shape),
                                        nullptr, nullptr, kEpsilon, 0U);
                     return Race{job};
                   }});
  for (const size_t channels : {size_t{64}, size_t{1024}}) {
    const Rows rows = Rows::dense(kElements / channels, channels);
    for (const lw_norm_kind kind : {lw_norm_layer, lw_norm_rms}) {
      for (const lw_datatype datatype : {lw_f32, lw_bf16}) {
        cells.push_back(
            {{kind == lw_norm_layer ? "layer_norm" : "rms_norm", lw_datatype_name(datatype), std::to_string(channels)},
             [=] { return Race{norm_job(kind, datatype, rows)}; }});
      }
    }
  }
}

}  // namespace lanewise::bench
