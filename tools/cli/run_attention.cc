// lanewise run attention.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lanewise.hpp"
#include "tools/cli/commands.h"
#include "tools/cli/launch.h"
#include "tools/cli/operand.h"
#include "tools/io/error.h"
#include "tools/io/npy.h"

namespace lanewise::cli {
namespace {

// Reads a tensor of floats, or of one other type.
io::Tensor read_floats_or(lw_datatype other, const FileOptions& file) {
  const io::Tensor tensor = read_operand(file).tensor;
  if (tensor.datatype != other) require_widens_to_f32(file, tensor.datatype);
  return tensor;
}

io::Tensor read_heads(const FileOptions& file, lw_datatype other_type) {
  const io::Tensor tensor = read_floats_or(other_type, file);
  if (tensor.dims.size() == 4) return tensor;
  throw io::Error(file.path + ": has shape " + io::shape_text(tensor.dims) +
                  ", but attention needs [batch, heads, tokens, size]");
}

// An option's number or .npy file, as F64.
io::Tensor read_numbers(const std::string& argument) {
  const std::optional<double> number = parse_number(argument);
  const io::Tensor given = number ? io::view(lw_f64, {}, &*number) : io::read_npy(argument);
  if (given.datatype == lw_c64 || given.datatype == lw_c128) throw io::Error(argument + ": holds complex numbers");
  return cast({given, {given.datatype, 0, 0}}, lw_f64);
}

// A cast would round or saturate in silence.
void require_whole_numbers(const io::Tensor& numbers, lw_datatype type) {
  const int64_t end = int64_t{1} << (lw_datatype_bits(type) - 1);
  const auto fits = [limit = static_cast<double>(end)](double x) {
    return x >= -limit && x < limit && x == std::trunc(x);
  };
  const auto* first = static_cast<const double*>(numbers.data());
  if (std::all_of(first, first + io::element_count(numbers.dims), fits)) return;
  throw io::Error("takes only integers from " + std::to_string(-end) + " to " + std::to_string(end - 1));
}

// Reads the arrays of lw_attention_extras, and keeps them alive.
class Arrays {
 public:
  // The option's values, broadcast to a dense array; or null, if it is not given.
  template <typename Element>
  const Element* read(const std::string& option, const std::optional<std::string>& argument, lw_datatype type,
                      const io::Shape& dims) {
    if (!argument) return nullptr;
    return io::about(option, [&] {
      const io::Tensor numbers = read_numbers(*argument);
      if (type != lw_f32) require_whole_numbers(numbers, type);
      const auto broadcasts = [](size_t from, size_t to) { return from == 1 || from == to; };
      if (numbers.dims.size() > dims.size() ||
          !std::equal(numbers.dims.rbegin(), numbers.dims.rend(), dims.rbegin(), broadcasts)) {
        throw io::Error(*argument + " has shape " + io::shape_text(numbers.dims) + ", which does not broadcast to " +
                        io::shape_text(dims));
      }
      const Result& array = arrays_.emplace_back(type, dims);
      check(lw_run_unary_nd(lw_unary_convert, nullptr, Argument(numbers), array.argument(), nullptr, 0, nullptr));
      return static_cast<const Element*>(array.data());
    });
  }

 private:
  std::vector<Result> arrays_;
};

// The library refuses these too, but in the words of its own arguments.
void check_options(const AttentionOptions& options, const RunOptions& run, lw_datatype cache_type) {
  if ((run.flags & LW_FLAG_CAUSAL) == 0 && (options.window != 0 || options.positions)) {
    throw io::Error(std::string(options.positions ? "--positions" : "--window") + " needs --causal");
  }
  if (!options.mask && options.mask_type != lw_datatype_undefined) throw io::Error("--mask-type needs --mask");
  for (const CacheOptions* cache : {&options.key, &options.value}) {
    const std::string option = "--" + cache->file.format.role;
    if (cache_type == lw_s8 && !cache->scale) throw io::Error("int8 keys and values need " + option + "-scale");
    if (cache_type != lw_s8 && (cache->scale || cache->zero_point)) {
      throw io::Error(option + (cache->scale ? "-scale" : "-zero-point") + " is only for int8 keys and values");
    }
  }
}

}  // namespace

void run_attention(const AttentionOptions& options, const RunOptions& run) {
  const io::Tensor query = read_heads(options.query, lw_f32);
  const io::Tensor key = read_heads(options.key.file, lw_s8), value = read_heads(options.value.file, lw_s8);
  if (key.datatype != value.datatype) {
    throw io::Error(options.key.file.path + " holds " + lw_datatype_name(key.datatype) + " and " +
                    options.value.file.path + " " + lw_datatype_name(value.datatype) + ", but they need one type");
  }
  check_options(options, run, key.datatype);
  const io::Tensor mask =
      options.mask ? read_floats_or(lw_bool, {*options.mask, {"mask", options.mask_type}}) : io::Tensor();

  const size_t batch = query.dims[0], heads = query.dims[1], queries = query.dims[2], size = query.dims[3];
  const io::Shape tokens(key.dims.begin(), key.dims.end() - 1);
  const lw_layout scales = {tokens.size(), tokens.data(), nullptr};
  Arrays arrays;
  lw_attention_extras extras = {arrays.read<int32_t>("--key-counts", options.key_counts, lw_s32, {batch}),
                                arrays.read<int32_t>("--positions", options.positions, lw_s32, {batch}),
                                arrays.read<float>("--sinks", options.sinks, lw_f32, {heads}),
                                arrays.read<float>("--key-scale", options.key.scale, lw_f32, tokens),
                                arrays.read<float>("--value-scale", options.value.scale, lw_f32, tokens),
                                arrays.read<int8_t>("--key-zero-point", options.key.zero_point, lw_s8, tokens),
                                arrays.read<int8_t>("--value-zero-point", options.value.zero_point, lw_s8, tokens),
                                nullptr};

  const Result result(resolve_format(run.output.format, query.datatype), {batch, heads, queries, value.dims[3]});
  io::NamedTensors outputs = {{run.output.path, result.tensor()}};
  if (options.log_sums_out) {
    const Result log_sums(lw_f32, {batch, heads, queries});
    outputs.emplace_back(*options.log_sums_out, log_sums.tensor());  // This keeps its memory alive.
    extras.log_sums_out = static_cast<float*>(log_sums.data());
  }
  const auto usual_scale = static_cast<float>(1 / std::sqrt(std::max<size_t>(size, 1)));
  const lw_attention_params params = {options.scale.value_or(usual_scale), options.softcap, options.window};
  const Argument mask_argument(mask);
  launch(run, lw_run_attention_nd, &params, Argument(query), Argument(key), Argument(value),
         options.mask ? static_cast<const lw_tensor*>(mask_argument) : nullptr,
         key.datatype == lw_s8 ? &scales : nullptr, &extras, result.argument());
  io::write_npy(outputs);
}

}  // namespace lanewise::cli
