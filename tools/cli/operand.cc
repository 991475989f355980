#include "tools/cli/operand.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "tools/io/error.h"
#include "tools/io/file.h"
#include "tools/io/npy.h"

namespace lanewise::cli {

namespace {

// A message starts with the name of the call that failed, which means nothing to the command's user.
[[noreturn]] void throw_last_error() {
  const std::string_view message = lw_last_error();
  const size_t colon = message.find(": ");
  throw io::Error(colon < message.find(' ') ? message.substr(colon + 2) : message);
}

}  // namespace

void check(lw_status status) {
  if (status != lw_status_success) throw_last_error();
}

lw_format resolve_format(const FormatOptions& options, lw_datatype usual) {
  lw_datatype type = options.type == lw_datatype_undefined ? usual : options.type;
  if (options.scale && type == lw_s8) type = lw_qs8;
  if (options.scale && type == lw_u8) type = lw_qu8;

  const std::string option = "--" + options.role;
  const bool quantized = is_quantized(type);
  if (!options.scale && (quantized || options.zero_point)) {
    throw io::Error((quantized ? lw_datatype_name(type) : option + "-zero-point") + " needs " + option + "-scale");
  }
  if (options.scale && !quantized) {
    throw io::Error(option + "-scale goes with " + option + "-type qs8 or qu8, not with " + lw_datatype_name(type));
  }
  return {type, options.scale.value_or(0.0F), options.zero_point.value_or(0)};
}

Operand load_operand(const io::StoredTensor& stored, const FormatOptions& options) {
  const lw_format format = resolve_format(options, stored.datatype);
  return {io::load(stored, format.datatype), format};
}

Operand read_operand(const FileOptions& file) {
  Operand operand =
      io::about(file.path, [&] { return load_operand(io::parse_npy(io::map_file(file.path)), file.format); });
  operand.tensor = io::unpack_nibbles(operand.tensor);
  operand.format.datatype = operand.tensor.datatype;
  return operand;
}

bool is_quantized(lw_datatype type) { return type == lw_qs8 || type == lw_qu8; }

bool widens_to_f32(lw_datatype type) {
  return type == lw_f32 || type == lw_f16 || type == lw_bf16 || is_quantized(type);
}

std::string convert_command(const FileOptions& file, lw_datatype type) {
  const lw_datatype named = file.format.type;
  return "`lanewise run convert " + file.path +
         (named == lw_datatype_undefined ? "" : std::string(" --input-type ") + lw_datatype_name(named)) +
         " --output-type " + lw_datatype_name(type) + " -o NEW.npy`";
}

void require_widens_to_f32(const FileOptions& file, lw_datatype type) {
  if (widens_to_f32(type)) return;
  throw io::Error(file.path + ": holds " + lw_datatype_name(type) + ", but this operator computes in f32; first " +
                  convert_command(file, lw_f32));
}

// Codes keep their type only if the output has a scale of its own: the input's seldom suits the result.
lw_format output_format(const RunOptions& run, lw_datatype first_input, lw_datatype computed) {
  const lw_datatype real = is_quantized(computed) ? lw_f32 : computed;
  return resolve_format(run.output.format, run.output.format.scale && is_quantized(first_input) ? first_input : real);
}

Operand reshaped(Operand operand, io::Shape dims) {
  operand.tensor = io::row_major(operand.tensor);
  operand.tensor.dims = std::move(dims);
  return operand;
}

size_t resolve_axis(int axis, const io::Shape& dims) {
  const int rank = std::max(static_cast<int>(dims.size()), 1);
  if (axis < -rank || axis >= rank) {
    throw io::Error("--axis " + std::to_string(axis) + ": shape " + io::shape_text(dims) + " has the axes " +
                    std::to_string(-rank) + " to " + std::to_string(rank - 1));
  }
  return static_cast<size_t>(axis < 0 ? axis + rank : axis);
}

Result::Result(lw::Format format, const io::Shape& dims)
    : memory_(io::allocate_scratch(io::byte_size(format.datatype, dims))),
      operand_{{format.datatype, dims, {}, {memory_, io::byte_size(format.datatype, dims)}}, format} {}

io::Tensor cast(const Operand& operand, lw_datatype datatype) {
  const Result result(datatype, operand.tensor.dims);
  const size_t count = io::element_count(operand.tensor.dims);
  check(lw_run_unary_nc(lw_unary_convert, nullptr, operand.format, {datatype, 0, 0}, nullptr, 0, 1, count, count, count,
                        operand.tensor.data(), result.data(), nullptr));
  return result.tensor();
}

io::Shape shape_of(const std::optional<lw::Layout>& layout) {
  if (!layout) throw_last_error();
  const lw_layout view = layout->get();
  return {view.dims, view.dims + view.rank};
}

io::Shape broadcast(const io::Shape& a, const io::Shape& b) { return shape_of(lw::Layout::broadcast(a, b)); }

std::optional<double> parse_number(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0') return std::nullopt;
  return value;
}

}  // namespace lanewise::cli
