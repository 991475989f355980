// Routes a cast between any two types through F32, F64 or S32, so that the kernels grow with the number of types and
// not with its square. Every route rounds once.
#include "src/core/engine/casts.h"

namespace lanewise {
namespace {

// Integers of one size have the same bits once they wrap.
lw_datatype signed_of_size(lw_datatype type) {
  constexpr lw_datatype kBySize[] = {lw_s8, lw_s16, lw_s32, lw_s64};
  return kBySize[size_class(element_size(type))];
}

// An integer's two's complement. 2^63 and 2^64 stand for the highest value of their type.
uint64_t bits_of(double limit, lw_datatype type) {
  if (info(type).bits == 64 && limit >= info(type).highest) return type == lw_u64 ? UINT64_MAX : INT64_MAX;
  return limit < 0 ? static_cast<uint64_t>(static_cast<int64_t>(limit)) : static_cast<uint64_t>(limit);
}

Value add_plain_cast(Program& program, Value x, lw_datatype to) {
  return x.type == to ? x : program.map(program.casts().cast[x.type][to], {}, to, x);
}

Value add_quantized_cast(Program& program, Value x, lw_datatype to, lw_format quantized) {
  return x.type == to ? x : program.map(program.casts().cast[x.type][to], quantization_of(quantized), to, x);
}

Value add_wrap(Program& program, Value x, lw_datatype to) {
  if (element_size(x.type) != element_size(to)) {
    if (x.type != lw_u32 || element_size(to) != 8) {
      if (element_size(x.type) >= 4) x.type = signed_of_size(x.type);
      x = add_plain_cast(program, x, lw_s32);
    }
    x = add_plain_cast(program, x, signed_of_size(to));
  }
  return {x.id, to};
}

// The clamp comes before the cast, since a cast wraps, and could bring a value from outside the limits into them.
Value add_integer_cast(Program& program, Value x, lw_datatype to, const Limits& limits) {
  if (x.type == lw_bool) x = add_plain_cast(program, x, element_size(to) == 1 ? lw_u8 : lw_s32);
  if (!limits.is_set) return add_wrap(program, x, to);

  // The limits are doubles, which hold them exactly, except that 2^63 and 2^64 stand for one less; see bits_of().
  const DatatypeInfo& from = info(x.type);
  const bool are_all_below = from.bits == 64 ? limits.low >= from.highest : limits.low > from.highest;
  if (are_all_below || limits.high < from.lowest) {
    const double only = are_all_below ? limits.low : limits.high;
    return add_clamp(program, add_wrap(program, x, to), {only, only, true});
  }
  const IntegerLimits params = {bits_of(larger(limits.low, from.lowest), x.type),
                                limits.high < from.highest ? bits_of(limits.high, to) : bits_of(from.highest, x.type)};
  return add_wrap(program, program.map(program.casts().clamp[x.type], params, x.type, x), to);
}

}  // namespace

Value add_clamp(Program& program, Value x, const Limits& limits) {
  if (!limits.is_set) return x;
  const lw_datatype type = kComplexes.has(x.type) ? x.type : info(x.type).storage;
  const Params params = kIntegers.has(type)
                            ? Params(IntegerLimits{bits_of(limits.low, type), bits_of(limits.high, type)})
                            : Params(RealLimits{limits.low, limits.high});
  return program.map(program.casts().clamp[type], params, x.type, x);
}

Value add_cast(Program& program, Value x, lw_format from, lw_format to, const Limits& limits) {
  const lw_datatype target = to.datatype;
  // Bool and the codes are converted by value, and FP8 has no clamp of its own.
  const bool keeps_bits =
      (kModelFloats | kIntegers | TypeSet(lw_f64)).has(target) || (kFloat8s.has(target) && !limits.is_set);
  if (x.type == target && keeps_bits) return add_clamp(program, x, limits);
  if ((kIntegers.has(x.type) || x.type == lw_bool) && kIntegers.has(target)) {
    return add_integer_cast(program, x, target, limits);
  }
  if ((kIntegers.has(x.type) || x.type == lw_bool) && target == lw_bool) {
    // Whether an integer is 0 does not depend on its sign.
    if (element_size(x.type) == 1) return {add_plain_cast(program, {x.id, lw_bool}, lw_u8).id, lw_bool};
    return add_plain_cast(program, {x.id, signed_of_size(x.type)}, lw_bool);
  }
  if (kComplexes.has(x.type)) return add_clamp(program, add_plain_cast(program, x, target), limits);
  if ((x.type == lw_f16 && kQuantizeds.has(target)) || (kQuantizeds.has(x.type) && target == lw_f16)) {
    return add_clamp(program, add_quantized_cast(program, x, target, target == lw_f16 ? from : to), limits);
  }

  const lw_datatype real = kComplexes.has(target) ? info(target).storage : target;
  const bool is_narrow_float = kFloats.has(target) && element_size(target) < 4;
  const bool needs_f64 = real == lw_f64 || (x.type == lw_f64 && (kIntegers.has(target) || target == lw_bool));
  if (kWiderThanF32.has(x.type) && needs_f64) {
    x = add_plain_cast(program, x, lw_f64);
  } else if (kWiderThanF32.has(x.type) && is_narrow_float) {
    x = program.map(program.casts().to_odd_f32[x.type], {}, lw_f32, x);
  } else {
    x = add_quantized_cast(program, x, lw_f32, from);
    if (needs_f64) x = add_plain_cast(program, x, lw_f64);
  }

  // Rounding is monotonic, so clamping to limits that the output can hold gives the same numbers before the cast as
  // after it. Only NaN decides. A cast to E4M3 turns an overflow into NaN, so floats are clamped before. A cast to an
  // integer or a code turns NaN into a number, which may be outside the limits, so those are clamped after.
  if (kFloats.has(target)) return add_plain_cast(program, add_clamp(program, x, limits), target);
  return add_clamp(program, add_quantized_cast(program, x, target, to), limits);
}

}  // namespace lanewise
