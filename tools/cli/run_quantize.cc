// lanewise run, for quantize, dequantize and dynamic quantize.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "lanewise.hpp"
#include "tools/cli/commands.h"
#include "tools/cli/launch.h"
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

// The shape of the scales along `axis`, with a dimension for each of the input's.
io::Shape full_rank_shape(const lw_scheme& scheme, const io::Shape& input, size_t axis) {
  io::Shape shape = scheme.policy == lw_per_channel ? io::Shape(input.size(), 1) : input;
  if (scheme.policy == lw_per_channel) shape[axis] = input[axis];
  if (scheme.policy == lw_per_token) shape[axis] = 1;
  if (scheme.policy == lw_per_group) shape[axis] = (input[axis] + scheme.group_size - 1) / scheme.group_size;
  return shape;
}

// Scales or zero points, as the user gave them: a .npy file, or one number for all.
class Parameter {
 public:
  // Untyped bytes, as ml_dtypes saves int4, are read as `untyped_as`.
  explicit Parameter(const std::string& argument, lw_datatype untyped_as = lw_datatype_undefined)
      : argument_(argument), number_(parse_number(argument)) {
    if (number_) return;
    file_ = io::about(argument, [&] {
      const io::StoredTensor stored = io::parse_npy(io::map_file(argument));
      return io::row_major(
          io::unpack_nibbles(io::load(stored, stored.is_untyped_bytes ? untyped_as : stored.datatype)));
    });
  }

  const std::string& argument() const { return argument_; }
  const std::optional<double>& number() const { return number_; }

  // The axis that a file's shape names, if it has a dimension for each of the input's: [64, 1] holds scales per channel
  // of axis 0. For those, leading dimensions of 1 may be left out, as in NumPy's broadcasting.
  std::optional<int> own_axis(const lw_scheme& scheme, const io::Shape& input) const {
    io::Shape dims = file_.dims;
    if (dims.size() < 2 || dims.size() > input.size()) return std::nullopt;
    if (scheme.policy == lw_per_channel) dims.insert(dims.begin(), input.size() - dims.size(), 1);
    for (size_t axis = input.size(); axis-- > 0;) {
      if (dims == full_rank_shape(scheme, input, axis)) return static_cast<int>(axis);
    }
    return std::nullopt;
  }

  // The file's values, or the number as F64.
  io::Tensor values(const io::Shape& shape) const {
    if (number_) {
      const Result filled(lw_f64, shape);
      std::fill_n(static_cast<double*>(filled.data()), io::element_count(shape), *number_);
      return filled.tensor();
    }
    if (without_ones(file_.dims) != without_ones(shape)) {
      throw io::Error(argument_ + ": has shape " + io::shape_text(file_.dims) +
                      ", but this input, --per and --axis need " + io::shape_text(shape));
    }
    return file_;
  }

 private:
  std::string argument_;
  std::optional<double> number_;
  io::Tensor file_;
};

io::Tensor cast_plain(const io::Tensor& tensor, lw_datatype type) {
  return cast({tensor, {tensor.datatype, 0, 0}}, type);
}

io::Tensor read_scales(const Parameter& given, const io::Shape& shape) {
  if (const auto& number = given.number(); number && !(*number >= FLT_TRUE_MIN && *number <= FLT_MAX)) {
    throw io::Error("--scale " + given.argument() + " is not positive and finite in f32");
  }
  const io::Tensor scales = given.values(shape);
  if (!is_float(scales.datatype)) {
    throw io::Error(given.argument() + ": holds " + lw_datatype_name(scales.datatype) + ", but scales are floats");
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
io::Tensor read_zero_points(const Parameter& parameter, const io::Shape& shape) {
  const io::Tensor given = parameter.values(shape);
  const bool fit = all_values(given, [](double x) { return x >= INT32_MIN && x <= INT32_MAX && x == std::trunc(x); });
  if (!fit && !is_float(given.datatype)) throw io::Error(parameter.argument() + ": a zero point does not fit 32 bits");
  return cast_plain(given, fit ? lw_s32 : lw_f32);
}

// A zero point is the code that stands for 0. One that is no code was meant for another type, such as 200 for U8.
bool are_codes(const io::Tensor& zero_points, lw_datatype type) {
  const bool is_signed = type == lw_s4 || type == lw_s8 || type == lw_qs8 || type == lw_s16;
  const bool is_unsigned = type == lw_u4 || type == lw_u8 || type == lw_qu8 || type == lw_u16;
  if (!is_signed && !is_unsigned) return true;
  const double count = std::ldexp(1.0, static_cast<int>(lw_datatype_bits(type)));
  const double lowest = is_signed ? -count / 2 : 0;
  return all_values(zero_points, [&](double x) { return !(x < lowest || x > lowest + count - 1); });
}

// Without --axis: the one that the files' shapes name, or else the last.
int default_axis(const lw_scheme& scheme, const io::Shape& input, const Parameter& scales,
                 const std::optional<Parameter>& zero_points) {
  const std::optional<int> first = scales.own_axis(scheme, input);
  const std::optional<int> second = zero_points ? zero_points->own_axis(scheme, input) : std::nullopt;
  if (first && second && first != second) {
    throw io::Error("the shape of " + scales.argument() + " names axis " + std::to_string(*first) + ", but that of " +
                    zero_points->argument() + " axis " + std::to_string(*second) + ": give --axis");
  }
  return first.value_or(second.value_or(-1));
}

io::Tensor read_real_input(const RunOptions& run) {
  io::Tensor input = io::read_npy(run.input.path, run.input.format.type);
  require_widens_to_f32(run.input, input.datatype);
  return input;
}

// The inputs of quantize or dequantize.
struct StaticJob {
  StaticJob(const QuantizeOptions& options, io::Tensor tensor, lw_datatype code_type)
      : scheme(symmetric_scheme(options)), input(std::move(tensor)) {
    const Parameter given_scales(options.scale);
    std::optional<Parameter> given_zero_points;
    if (options.zero_point) given_zero_points.emplace(*options.zero_point, code_type);
    if (!options.axis && scheme.policy != lw_per_tensor) {
      scheme.axis = default_axis(scheme, input.dims, given_scales, given_zero_points);
    }
    const io::Shape shape = shape_of(lw::Layout::of_scales(scheme, input.dims));
    scales = read_scales(given_scales, shape);
    if (given_zero_points) zero_points = read_zero_points(*given_zero_points, shape);
    scheme.scale_type = scales.datatype;
    scheme.zero_point_type = zero_points.datatype;
  }

  lw_scheme scheme;
  io::Tensor input, scales, zero_points;
};

}  // namespace

void run_quantize(const QuantizeOptions& options, const RunOptions& run) {
  const lw_datatype output = output_type(run, lw_s8);
  const StaticJob job(options, read_real_input(run), output);
  if (options.zero_point && !are_codes(job.zero_points, output)) {
    throw io::Error("--zero-point " + *options.zero_point + " is outside " + lw_datatype_name(output) +
                    (run.output.format.type == output ? ", the --output-type" : ", the default: give --output-type"));
  }
  const Result codes(output, job.input.dims);
  launch(run, lw_run_quantize_nd, &job.scheme, options.convention, Argument(job.input), nullptr, job.scales.data(),
         job.zero_points.data(), codes.argument(), OutputRange(run));
  io::write_npy(run.output.path, codes.tensor());
}

void run_dequantize(const QuantizeOptions& options, const RunOptions& run) {
  const io::Tensor codes = io::read_npy(run.input.path, run.input.format.type);
  if (codes.datatype == lw_f64) require_widens_to_f32(run.input, codes.datatype);
  const StaticJob job(options, codes, codes.datatype);
  // Fractional zero points are offsets, not codes, and may have any value.
  if (job.zero_points.datatype == lw_s32 && !are_codes(job.zero_points, codes.datatype)) {
    throw io::Error("--zero-point " + *options.zero_point + " is outside " + lw_datatype_name(codes.datatype) +
                    ", the type of " + run.input.path);
  }
  const Result result(output_type(run, lw_f32), codes.dims);
  launch(run, lw_run_dequantize_nd, &job.scheme, Argument(codes), nullptr, job.scales.data(), job.zero_points.data(),
         result.argument());
  io::write_npy(run.output.path, result.tensor());
}

void run_dynamic_quantize(const QuantizeOptions& options, const RunOptions& run) {
  const lw_datatype output = output_type(run, lw_s8);
  lw_scheme scheme = symmetric_scheme(options);
  if (options.zero_point) scheme.zero_point_type = output;
  const io::Tensor input = read_real_input(run);
  const io::Shape shape = shape_of(lw::Layout::of_scales(scheme, input.dims));
  const Result codes(output, input.dims);
  const Result scales(scheme.scale_type, shape);
  const Result zero_points(output, shape);
  launch(run, lw_run_dynamic_quantize_nd, &scheme, options.convention, Argument(input), nullptr, scales.data(),
         options.zero_point ? zero_points.data() : nullptr, codes.argument(), OutputRange(run));

  io::NamedTensors outputs = {{run.output.path, codes.tensor()}, {options.scale, scales.tensor()}};
  if (options.zero_point) outputs.emplace_back(*options.zero_point, zero_points.tensor());
  io::write_npy(outputs);
}

}  // namespace lanewise::cli
