#include "tools/cli/operand.h"

#include <cstdlib>
#include <limits>

#include "tools/io/error.h"
#include "tools/io/file.h"
#include "tools/io/npy.h"

namespace lanewise::cli {

void check(lw_status status) {
  if (status != lw_status_success) throw io::Error(lw_last_error());
}

ThreadPool make_thread_pool(size_t threads) {
  ThreadPool pool(pthreadpool_create(threads), pthreadpool_destroy);
  if (pool == nullptr) throw io::Error("cannot create a thread pool");
  return pool;
}

lw_format resolve_format(const FormatOptions& options, lw_datatype usual) {
  lw_datatype type = options.type == lw_datatype_undefined ? usual : options.type;
  if (options.scale && type == lw_s8) type = lw_qs8;
  if (options.scale && type == lw_u8) type = lw_qu8;

  const std::string option = "--" + options.role;
  const bool quantized = type == lw_qs8 || type == lw_qu8;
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
  return io::about(file.path, [&] { return load_operand(io::parse_npy(io::map_file(file.path)), file.format); });
}

Result::Result(lw_datatype datatype, const io::Shape& dims)
    : memory_(io::allocate_scratch(io::byte_size(datatype, dims))),
      tensor_{datatype, dims, {}, {memory_, io::byte_size(datatype, dims)}} {}

io::Tensor cast(const Operand& operand, lw_datatype datatype) {
  const Result result(datatype, operand.tensor.dims);
  const size_t count = io::element_count(operand.tensor.dims);
  check(lw_run_unary_nc(lw_unary_convert, nullptr, operand.format, {datatype, 0, 0}, nullptr, 0, 1, count, count, count,
                        operand.tensor.data(), result.data(), nullptr));
  return result.tensor();
}

io::Shape shape_of(const std::optional<lw::Layout>& layout) {
  if (!layout) throw io::Error(lw_last_error());
  const lw_layout view = layout->get();
  return {view.dims, view.dims + view.rank};
}

lw::Range output_range(const RunOptions& run) {
  if (!run.output_min && !run.output_max) return std::nullopt;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return lw_range{run.output_min.value_or(-kInfinity), run.output_max.value_or(kInfinity)};
}

void run_and_save(lw::Operator& op, const Result& result, const RunOptions& run) {
  check(op.run(make_thread_pool(run.threads).get()));
  io::write_npy(run.output.path, result.tensor());
}

std::optional<double> parse_number(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0') return std::nullopt;
  return value;
}

}  // namespace lanewise::cli
