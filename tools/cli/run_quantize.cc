// lanewise run, for quantize, dequantize and dynamic quantize.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <list>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "lanewise.hpp"
#include "tools/cli/commands.h"
#include "tools/cli/operand.h"
#include "tools/io/error.h"
#include "tools/io/file.h"
#include "tools/io/npy.h"

namespace lanewise::cli {
namespace {

bool is_float(lw_datatype type) { return type == lw_f32 || type == lw_f16 || type == lw_bf16 || type == lw_f64; }

lw_datatype output_type(const RunOptions& run, lw_datatype usual) {
  return run.output.format.type == lw_datatype_undefined ? usual : run.output.format.type;
}

lw_scheme symmetric_scheme(const QuantizeOptions& options) {
  if ((options.policy == lw_per_group) != (options.group_size != 0)) {
    throw io::Error("--per group and --group-size go together");
  }
  if (options.policy == lw_per_tensor && options.axis) throw io::Error("--axis needs --per channel, token or group");
  const int axis = options.axis.value_or(options.policy == lw_per_tensor ? 0 : -1);
  return {options.policy, axis, options.group_size, options.scale_type, lw_datatype_undefined};
}

io::Shape without_ones(io::Shape dims) {
  dims.erase(std::remove(dims.begin(), dims.end(), 1), dims.end());
  return dims;
}

// Scales or zero points: a .npy file, or one number for all, as F64.
io::Tensor read_parameter(const std::string& argument, const io::Shape& shape) {
  if (const auto number = parse_number(argument)) {
    const Result filled(lw_f64, shape);
    std::fill_n(static_cast<double*>(filled.data()), io::element_count(shape), *number);
    return filled.tensor();
  }
  io::Tensor tensor = io::read_npy(argument);
  if (without_ones(tensor.dims) != without_ones(shape)) {
    throw io::Error(argument + ": has shape " + io::shape_text(tensor.dims) +
                    ", but this input, --per and --axis need " + io::shape_text(shape));
  }
  return tensor;
}

io::Tensor cast_plain(const io::Tensor& tensor, lw_datatype type) {
  return cast({tensor, {tensor.datatype, 0, 0}}, type);
}

io::Tensor read_scales(const std::string& argument, const io::Shape& shape) {
  if (const auto number = parse_number(argument); number && !(*number >= FLT_TRUE_MIN && *number <= FLT_MAX)) {
    throw io::Error("--scale " + argument + " is not positive and finite in f32");
  }
  const io::Tensor scales = read_parameter(argument, shape);
  if (!is_float(scales.datatype)) {
    throw io::Error(argument + ": holds " + lw_datatype_name(scales.datatype) + ", but scales are floats");
  }
  return scales.datatype == lw_f64 ? cast_plain(scales, lw_f32) : scales;
}

template <typename Predicate>
bool all_values(const io::Tensor& tensor, Predicate holds) {
  const io::Tensor wide = cast_plain(tensor, lw_f64);
  const auto* first = static_cast<const double*>(wide.data());
  return std::all_of(first, first + io::element_count(tensor.dims), holds);
}

// Frameworks save zero points in many types, int64 among them. S32 holds all that are whole, and F32 the others.
io::Tensor read_zero_points(const std::string& argument, const io::Shape& shape) {
  const io::Tensor given = read_parameter(argument, shape);
  const bool fit = all_values(given, [](double x) { return x >= INT32_MIN && x <= INT32_MAX && x == std::trunc(x); });
  if (!fit && !is_float(given.datatype)) throw io::Error(argument + ": a zero point does not fit 32 bits");
  return cast_plain(given, fit ? lw_s32 : lw_f32);
}

// The inputs of quantize or dequantize, which differ only in how they are created.
struct StaticJob {
  StaticJob(const QuantizeOptions& options, const RunOptions& run)
      : scheme(symmetric_scheme(options)), input(io::read_npy(run.input.path, run.input.format.type)) {
    const io::Shape shape = shape_of(lw::Layout::of_scales(scheme, input.dims));
    scales = read_scales(options.scale, shape);
    if (options.zero_point) zero_points = read_zero_points(*options.zero_point, shape);
    scheme.scale_type = scales.datatype;
    scheme.zero_point_type = zero_points.datatype;
  }

  template <typename Operator>
  void run_through(Operator op, lw_datatype output, const RunOptions& run) const {
    check(op.reshape(input.dims));
    const Result result(output, input.dims);
    check(op.setup(input.data(), scales.data(), zero_points.data(), result.data()));
    run_and_save(op, result, run);
  }

  lw_scheme scheme;
  io::Tensor input, scales, zero_points;
};

// Codes are useless without their scales, so no file is replaced until all are written.
void save_together(const std::vector<std::pair<std::string, io::Tensor>>& outputs) {
  std::set<std::filesystem::path> targets;
  std::list<io::OutputFile> files;
  for (const auto& [path, tensor] : outputs) {
    io::write_npy(files.emplace_back(path), tensor);
    if (!targets.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path))).second) {
      throw io::Error(path + ": is named for two outputs");
    }
  }
  for (io::OutputFile& file : files) file.commit();
}

}  // namespace

void run_quantize(const QuantizeOptions& options, const RunOptions& run) {
  const StaticJob job(options, run);
  if (options.zero_point && run.output.format.type == lw_datatype_undefined &&
      !all_values(job.zero_points, [](double x) { return !(x < INT8_MIN || x > INT8_MAX); })) {
    throw io::Error("--zero-point " + *options.zero_point + " is outside s8, the default: give --output-type");
  }
  const lw_datatype output = output_type(run, lw_s8);
  job.run_through(
      lw::Quantize(job.input.datatype, output, job.scheme, options.convention, output_range(run), run.flags), output,
      run);
}

void run_dequantize(const QuantizeOptions& options, const RunOptions& run) {
  const StaticJob job(options, run);
  const lw_datatype output = output_type(run, lw_f32);
  job.run_through(lw::Dequantize(job.input.datatype, output, job.scheme, run.flags), output, run);
}

void run_dynamic_quantize(const QuantizeOptions& options, const RunOptions& run) {
  const lw_datatype output = output_type(run, lw_s8);
  lw_scheme scheme = symmetric_scheme(options);
  if (options.zero_point) scheme.zero_point_type = output;
  const io::Tensor input = io::read_npy(run.input.path, run.input.format.type);
  lw::DynamicQuantize op(input.datatype, output, scheme, options.convention, output_range(run), run.flags);
  check(op.reshape(input.dims));

  const io::Shape shape = shape_of(lw::Layout::of_scales(scheme, input.dims));
  const Result codes(output, input.dims);
  const Result scales(scheme.scale_type, shape);
  const Result zero_points(output, shape);
  check(op.setup(input.data(), scales.data(), options.zero_point ? zero_points.data() : nullptr, codes.data()));
  check(op.run(make_thread_pool(run.threads).get()));

  std::vector<std::pair<std::string, io::Tensor>> outputs = {{run.output.path, codes.tensor()},
                                                             {options.scale, scales.tensor()}};
  if (options.zero_point) outputs.emplace_back(*options.zero_point, zero_points.tensor());
  save_together(outputs);
}

}  // namespace lanewise::cli
