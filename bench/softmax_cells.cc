#include <cmath>
#include <string>
#include <vector>

#include "bench/cells.h"

namespace lanewise::bench {
namespace {

Job softmax_job(Rows rows, uint32_t flags, size_t masked_channels = 0, size_t threads = 1) {
  const Tensor input = random_tensor(format_of(lw_f32), rows.elements());
  for (size_t i = 0; i < input.size(); ++i) {
    if (i % rows.channels >= rows.channels - masked_channels) input.set(i, -HUGE_VAL);
  }
  const Tensor output(input.format(), input.size());
  Operator op(lw_create_softmax_nc, input.format(), output.format(), 1.0F, flags);
  if (threads > 1) op.use_threads(threads);
  op.step(lw_reshape_softmax_nc, rows.count, rows.channels, rows.stride, rows.stride);
  op.step(lw_setup_softmax_nc, input, output);
  const auto expected = [=, means = row_means(input, rows, [](double x) { return std::exp(x); })](size_t i) {
    const double logarithm = input[i] - std::log(means[i / rows.channels] * static_cast<double>(rows.channels));
    return flags == LW_FLAG_LOG_SOFTMAX ? logarithm : std::exp(logarithm);
  };
  return {op, rows.elements(), {input}, output, expected};
}

Race softmax_race(Rows rows) {
  const Job job = softmax_job(rows, 0);
  return {job, job.done_by(peer::softmax(rows, job)), kXnnpack};
}

void add_softmax_call_cells(std::vector<Cell>& cells) {
  const Rows row = Rows::dense(1, kCallElements);
  const Shape shape = {{kCallElements}};
  cells.push_back({{"call", "f32", "softmax"}, [row] { return softmax_race(row); }});
  cells.push_back({{"one_shot", "f32", "softmax"}, [=] {
                     Job job = softmax_job(row, 0);
                     job.run = one_shot(lw_run_softmax_nd, TensorArgument(job.inputs[0], shape), -1,
                                        TensorArgument(job.output, shape), 1.0F, 0U);
                     return Race{job};
                   }});
}

}  // namespace

void add_softmax_cells(std::vector<Cell>& cells) {
  add_softmax_call_cells(cells);
  for (const size_t channels : {16, 64, 128, 197, 257, 1024, 1500, 32000}) {
    const Rows rows = Rows::dense(kElements / channels, channels);
    cells.push_back({{"softmax", "f32", std::to_string(channels)}, [rows] { return softmax_race(rows); }});
  }
  for (const size_t channels : {32000, 151936}) {
    cells.push_back({{"threads", "f32", "softmax", "1x" + std::to_string(channels)}, [channels] {
                       const Rows row = Rows::dense(1, channels);
                       return Race{softmax_job(row, 0, 0, /*threads=*/2), softmax_job(row, 0), "no pool"};
                     }});
  }
  for (const size_t channels : {size_t{64}, size_t{1024}}) {
    const Rows rows = Rows::dense(kElements / channels, channels);
    const std::string width = std::to_string(channels);
    cells.push_back({{"softmax", "f32", width, "half_masked"}, [rows] {
                       return Race{softmax_job(rows, 0, rows.channels / 2), softmax_job(rows, 0), "usual data"};
                     }});
    cells.push_back({{"log_softmax", "f32", width}, [rows] { return Race{softmax_job(rows, LW_FLAG_LOG_SOFTMAX)}; }});
  }
}

}  // namespace lanewise::bench
