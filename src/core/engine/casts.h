// Adds casts and clamps to a program. Every family puts them around its own kernel.
#pragma once

#include "src/core/engine/program.h"
#include "src/core/runtime/arguments.h"

namespace lanewise {

// A cast adds at most this many nodes.
inline constexpr size_t kMostCastNodes = 4;

inline Quantization quantization_of(lw_format format) { return {format.scale, format.zero_point}; }

// `from` is x's format. The result lies within the limits.
Value add_cast(Program& program, Value x, lw_format from, lw_format to, const Limits& limits = {});
Value add_clamp(Program& program, Value x, const Limits& limits);

// As add_cast, but a value that already has the type is only clamped, even if it is quantized with another scale.
inline Value add_conversion(Program& program, Value x, lw_format from, lw_format to, const Limits& limits = {}) {
  if (x.type != to.datatype) return add_cast(program, x, from, to, limits);
  return limits.is_set ? add_clamp(program, x, limits) : x;
}

inline Value add_conversion(Program& program, Value x, lw_datatype to) {
  return add_conversion(program, x, plain(x.type), plain(to));
}

inline Value load_as(Program& program, size_t tensor, lw_format format, lw_datatype type) {
  return add_conversion(program, program.load(tensor, format.datatype), format, plain(type));
}

inline void store_as(Program& program, size_t tensor, lw_format format, Value x, const Limits& limits = {}) {
  const lw_format unpacked = kNibbles.has(format.datatype) ? plain(info(format.datatype).storage) : format;
  program.store(tensor, format.datatype, add_conversion(program, x, plain(x.type), unpacked, limits));
}

}  // namespace lanewise
