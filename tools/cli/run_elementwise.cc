// lanewise run, for the unary and binary operators and select.
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string>
#include <system_error>

#include "lanewise.hpp"
#include "tools/cli/commands.h"
#include "tools/cli/launch.h"
#include "tools/cli/operand.h"
#include "tools/io/error.h"
#include "tools/io/npy.h"

namespace lanewise::cli {
namespace {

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

// Whether the library calls it a mistake to give the kind an F32 and a `b`, for an F32 result. What a trimmed library
// merely lacks has another status.
bool is_invalid(lw_binary_kind kind, lw_datatype b, const lw_scalar* alpha = nullptr) {
  const lw::Format f32(lw_f32);
  lw_operator_t op = nullptr;
  const lw_status status = lw_create_binary_nd(kind, alpha, f32, lw::Format(b), f32, nullptr, 0, &op);
  lw_delete_operator(op);
  return status == lw_status_invalid_parameter;
}

lw_datatype result_type(lw_binary_kind kind, const BinaryOptions& options, lw_datatype a, lw_datatype b) {
  if (gives_bool(kind)) return lw_bool;
  lw_datatype promoted = lw_datatype_undefined;
  check(lw_promote_types(a, b, &promoted));
  const bool refuses_integers = is_invalid(kind, lw_s32);
  // pow takes an integer beside a float, so there it is an F64 operand that is at fault.
  if (kind == lw_binary_pow && b == lw_f64) require_widens_to_f32(options.b, b);
  if (refuses_integers || (kind == lw_binary_pow && !widens_to_f32(promoted))) {
    require_widens_to_f32(options.a, a);
    require_widens_to_f32(options.b, b);
  }
  return promoted;
}

}  // namespace

bool gives_bool(lw_binary_kind kind) { return is_invalid(kind, lw_f32); }

bool takes_alpha(lw_binary_kind kind) {
  const lw_scalar alpha = lw::integer(2);
  return !is_invalid(kind, lw_f32, &alpha);
}

void run_unary(const lw::Function& function, const RunOptions& run) {
  const Operand input = read_operand(run.input);
  const lw_datatype type = input.format.datatype;
  if (function.kind != lw_unary_convert) require_widens_to_f32(run.input, type);
  // As a vector, because a file may have more dimensions than the library takes.
  const io::Shape flat = {io::element_count(input.tensor.dims)};
  const Result result(output_format(run, type, type), flat);
  launch(run, lw_run_unary_nd, function.kind, function.params ? &*function.params : nullptr,
         Argument(reshaped(input, flat)), result.argument(), OutputRange(run));
  io::write_npy(run.output.path, result.tensor_as(input.tensor.dims));
}

void run_binary(lw_binary_kind kind, const BinaryOptions& options, const RunOptions& run) {
  const Operand a = read_operand(options.a);
  const Operand b = read_operand(options.b);
  const lw_datatype computed = result_type(kind, options, a.format.datatype, b.format.datatype);
  const std::optional<lw_scalar> alpha = options.alpha ? std::optional(parse_alpha(*options.alpha)) : std::nullopt;
  const Result result(output_format(run, a.format.datatype, computed), broadcast(a.tensor.dims, b.tensor.dims));
  launch(run, lw_run_binary_nd, kind, alpha ? &*alpha : nullptr, Argument(a), Argument(b), result.argument(),
         OutputRange(run));
  io::write_npy(run.output.path, result.tensor());
}

void run_select(const SelectOptions& options, const RunOptions& run) {
  const Operand condition = read_operand(options.condition);
  const Operand a = read_operand(options.a);
  const Operand b = read_operand(options.b);
  const auto require_type = [](const FileOptions& file, const Operand& operand, lw_datatype type, const char* what) {
    if (operand.format.datatype == type) return;
    throw io::Error(file.path + ": holds " + lw_datatype_name(operand.format.datatype) + ", but " + what + " " +
                    lw_datatype_name(type) + "; first " + convert_command(file, type));
  };
  require_type(options.condition, condition, lw_bool, "a condition is");
  require_type(options.b, b, a.format.datatype, "the other choice is");
  const Result result(a.format, broadcast(condition.tensor.dims, broadcast(a.tensor.dims, b.tensor.dims)));
  launch(run, lw_run_select_nd, Argument(condition), Argument(a), Argument(b), result.argument());
  io::write_npy(run.output.path, result.tensor());
}

}  // namespace lanewise::cli
