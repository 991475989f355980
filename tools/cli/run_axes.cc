// lanewise run, for the operators that work along axes: the reductions, softmax and the norms.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lanewise.hpp"
#include "tools/cli/commands.h"
#include "tools/cli/launch.h"
#include "tools/cli/operand.h"
#include "tools/io/error.h"
#include "tools/io/npy.h"

namespace lanewise::cli {
namespace {

lw_datatype reduced_type(lw_reduce_kind kind, lw_datatype input) {
  if (kind == lw_reduce_any || kind == lw_reduce_all) return lw_bool;
  const bool is_index = kind == lw_reduce_argmin || kind == lw_reduce_argmax;
  return is_index || (kind == lw_reduce_sum && !widens_to_f32(input)) ? lw_s64 : input;
}

// For each axis, whether it is reduced.
std::vector<bool> reduced_axes(const std::vector<int>& axes, const io::Shape& dims) {
  std::vector<bool> is_reduced(std::max<size_t>(dims.size(), 1), axes.empty());
  for (const int given : axes) {
    const size_t axis = resolve_axis(given, dims);
    if (is_reduced[axis]) throw io::Error("--axis names axis " + std::to_string(axis) + " twice");
    is_reduced[axis] = true;
  }
  return is_reduced;
}

// The input of softmax or a norm, with its dimensions cut in two at an axis. The operators see those on each side
// joined, because a file may have more dimensions than the library takes.
struct CutInput {
  CutInput(const RunOptions& run, int axis) : operand(read_operand(run.input)), dims(operand.tensor.dims) {
    const lw_datatype type = operand.format.datatype;
    require_widens_to_f32(run.input, type);
    output = output_format(run, type, type);
    const auto cut = dims.begin() + static_cast<ptrdiff_t>(resolve_axis(axis, dims));
    before.assign(dims.begin(), cut);
    from_axis.assign(cut, dims.end());
  }

  Operand operand;
  io::Shape dims, before, from_axis;
  lw_format output = {};
};

io::Shape without_leading_ones(const io::Shape& dims) {
  return {std::find_if(dims.begin(), dims.end(), [](size_t dim) { return dim != 1; }), dims.end()};
}

// A weight or a bias as F32, which holds F16 and BF16 exactly, so that the two need not have one type.
io::Tensor read_row_parameter(const std::optional<std::string>& path, const io::Shape& row) {
  if (!path) return {};
  const io::Tensor values = io::read_npy(*path);
  return io::about(*path, [&] {
    if (without_leading_ones(values.dims) != without_leading_ones(row)) {
      throw io::Error("has shape " + io::shape_text(values.dims) + ", but the input's rows need " +
                      io::shape_text(row));
    }
    const lw_datatype type = values.datatype;
    if (!widens_to_f32(type) && type != lw_f64)
      throw io::Error(std::string("holds ") + lw_datatype_name(type) + ", not floats");
    return cast({values, {type, 0, 0}}, lw_f32);
  });
}

}  // namespace

void run_reduce(lw_reduce_kind kind, const ReduceOptions& options, const RunOptions& run) {
  const Operand input = read_operand(run.input);
  const lw_datatype type = input.format.datatype;
  if (type == lw_f64 || kind == lw_reduce_mean) require_widens_to_f32(run.input, type);
  const io::Shape& dims = input.tensor.dims;
  const std::vector<bool> is_reduced = reduced_axes(options.axes, dims);
  io::Shape with_ones, kept;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    with_ones.push_back(is_reduced[axis] ? 1 : dims[axis]);
    if (!is_reduced[axis]) kept.push_back(dims[axis]);
  }
  const Result result(output_format(run, type, reduced_type(kind, type)), with_ones);
  launch(run, lw_run_reduce_nd, kind, Argument(input), result.argument());
  io::write_npy(run.output.path, result.tensor_as(options.keep_dims ? with_ones : kept));
}

void run_softmax(const SoftmaxOptions& options, const RunOptions& run) {
  const CutInput input(run, options.axis);
  io::Shape after = input.from_axis;
  const size_t length = after.empty() ? 1 : std::exchange(after[0], 1);
  const io::Shape joined = {io::element_count(input.before), length, io::element_count(after)};
  const Result result(input.output, joined);
  launch(run, lw_run_softmax_nd, Argument(reshaped(input.operand, joined)), 1, result.argument(), options.multiplier);
  io::write_npy(run.output.path, result.tensor_as(input.dims));
}

void run_norm(lw_norm_kind kind, const NormOptions& options, const RunOptions& run) {
  const CutInput input(run, options.axis);
  const io::Tensor weight = read_row_parameter(options.weight, input.from_axis);
  const io::Tensor bias = read_row_parameter(options.bias, input.from_axis);
  const io::Shape joined = {io::element_count(input.before), io::element_count(input.from_axis)};
  const Result result(input.output, joined);
  io::NamedTensors outputs = {{run.output.path, result.tensor_as(input.dims)}};

  // As in ONNX, a statistic keeps a dimension of 1 for each axis of a row, so it broadcasts against the input.
  io::Shape per_row = input.before;
  per_row.resize(input.dims.size(), 1);
  const auto add_statistic = [&](const std::optional<std::string>& path) -> float* {
    if (!path) return nullptr;
    const Result statistic(lw_f32, per_row);
    outputs.emplace_back(*path, statistic.tensor());  // This keeps its memory alive.
    return static_cast<float*>(statistic.data());
  };
  float* mean = add_statistic(options.mean_out);
  float* inverse_deviation = add_statistic(options.inverse_deviation_out);
  launch(run, lw_run_norm_nd, kind, Argument(reshaped(input.operand, joined)), 1, lw_f32, weight.data(), bias.data(),
         result.argument(), mean, inverse_deviation, options.epsilon);
  io::write_npy(outputs);
}

}  // namespace lanewise::cli
