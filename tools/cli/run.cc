// lanewise run, for the unary, binary and row operators.
#include <charconv>
#include <cstdlib>
#include <string>
#include <system_error>

#include "lanewise.hpp"
#include "tools/cli/commands.h"
#include "tools/cli/operand.h"
#include "tools/io/error.h"
#include "tools/io/npy.h"

namespace lanewise::cli {
namespace {

// Codes keep their type only if the output has a scale of its own: the input's seldom suits the result.
lw_format output_format(const RunOptions& run, lw_datatype first_input, lw_datatype computed) {
  const lw_datatype real = is_quantized(computed) ? lw_f32 : computed;
  return resolve_format(run.output.format, run.output.format.scale && is_quantized(first_input) ? first_input : real);
}

// An input as the [batch, channels] operators see it, and the format of their output.
struct Rows {
  explicit Rows(const RunOptions& run) : input(read_operand(run.input)) {
    input.tensor = io::row_major(input.tensor);
    output = output_format(run, input.format.datatype, input.format.datatype);
    channels = input.tensor.dims.empty() ? 1 : input.tensor.dims.back();
    batch_size = channels == 0 ? 0 : io::element_count(input.tensor.dims) / channels;
  }

  // `parameters` are the operator's tensors between its input and its output.
  template <typename Operator, typename... Parameters>
  void run_through(Operator op, const RunOptions& run, Parameters... parameters) const {
    check(op.reshape(batch_size, channels));
    const Result result(output.datatype, input.tensor.dims);
    check(op.setup(input.tensor.data(), parameters..., result.data()));
    run_and_save(op, result, run);
  }

  Operand input;
  lw_format output = {};
  size_t channels = 0;
  size_t batch_size = 0;
};

// As in Python: 2 is an integer, 2.0 is real, and 3j and 2+3j are complex.
lw_scalar parse_alpha(const std::string& text) {
  int64_t integer = 0;
  const char* const end = text.data() + text.size();
  const bool has_plus = text.size() > 1 && text[0] == '+' && text[1] != '-';  // from_chars takes only a minus.
  if (const auto parsed = std::from_chars(text.data() + (has_plus ? 1 : 0), end, integer);
      parsed.ec == std::errc() && parsed.ptr == end) {
    return lw::integer(integer);
  }
  if (const auto real = parse_number(text)) return lw::real(*real);
  if (text.size() > 1 && text.back() == 'j') {
    const std::string parts = text.substr(0, text.size() - 1);
    if (const auto imaginary = parse_number(parts)) return lw::complex(0, *imaginary);
    char* rest = nullptr;
    const double real = std::strtod(parts.c_str(), &rest);
    const auto imaginary = parse_number(rest);
    if (imaginary && (*rest == '+' || *rest == '-')) return lw::complex(real, *imaginary);
  }
  throw io::Error("--alpha: " + io::in_quotes(text) + " is not a number such as 2, -0.5 or 1+2j");
}

// A weight or a bias as F32, which holds F16 and BF16 exactly, so that the two need not have one type.
io::Tensor read_channel_vector(const std::optional<std::string>& path, size_t channels) {
  if (!path) return {};
  const io::Tensor vector = io::read_npy(*path);
  return io::about(*path, [&] {
    if (io::element_count(vector.dims) != channels || (!vector.dims.empty() && vector.dims.back() != channels)) {
      throw io::Error("has shape " + io::shape_text(vector.dims) + ", but the input's rows need " +
                      io::shape_text({channels}));
    }
    const lw_datatype type = vector.datatype;
    if (type != lw_f32 && type != lw_f16 && type != lw_bf16 && type != lw_f64) {
      throw io::Error(std::string("holds ") + lw_datatype_name(type) + ", not floats");
    }
    return cast({vector, {type, 0, 0}}, lw_f32);
  });
}

}  // namespace

void run_unary(const lw::Function& function, const RunOptions& run) {
  const Rows rows(run);
  if (function.kind != lw_unary_convert) require_widens_to_f32(run.input, rows.input.format.datatype);
  rows.run_through(lw::Unary(function, rows.input.format, rows.output, output_range(run), run.flags), run);
}

void run_softmax(float multiplier, const RunOptions& run) {
  const Rows rows(run);
  require_widens_to_f32(run.input, rows.input.format.datatype);
  rows.run_through(lw::Softmax(rows.input.format, rows.output, multiplier, run.flags), run);
}

void run_norm(lw_norm_kind kind, const NormOptions& options, const RunOptions& run) {
  const Rows rows(run);
  require_widens_to_f32(run.input, rows.input.format.datatype);
  const io::Tensor weight = read_channel_vector(options.weight, rows.channels);
  const io::Tensor bias = read_channel_vector(options.bias, rows.channels);
  rows.run_through(lw::Norm(kind, rows.input.format, lw_f32, rows.output, options.epsilon), run, weight.data(),
                   bias.data());
}

void run_binary(lw_binary_kind kind, const BinaryOptions& options, const RunOptions& run) {
  const Operand a = read_operand(options.a);
  const Operand b = read_operand(options.b);
  if (kind == lw_binary_swiglu || kind == lw_binary_geglu || kind == lw_binary_geglu_tanh) {
    require_widens_to_f32(options.a, a.format.datatype);
    require_widens_to_f32(options.b, b.format.datatype);
  }
  lw_datatype promoted = lw_datatype_undefined;
  check(lw_promote_types(a.format.datatype, b.format.datatype, &promoted));
  const lw_format output = output_format(run, a.format.datatype, promoted);
  lw::Binary op = options.alpha
                      ? lw::Binary(kind, parse_alpha(*options.alpha), a.format, b.format, output, output_range(run))
                      : lw::Binary(kind, a.format, b.format, output, output_range(run));

  const lw::Layout a_layout = lw::Layout(a.tensor.dims).strided(io::strides_of(a.tensor));
  const lw::Layout b_layout = lw::Layout(b.tensor.dims).strided(io::strides_of(b.tensor));
  check(op.reshape(a_layout, b_layout));
  const Result result(output.datatype, shape_of(lw::Layout::broadcast(a_layout, b_layout)));
  check(op.setup(a.tensor.data(), b.tensor.data(), result.data()));
  run_and_save(op, result, run);
}

}  // namespace lanewise::cli
