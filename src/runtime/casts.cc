// Routes a cast between any two types through F32, F64 or S32, so that the kernels grow with the number of types and
// not with its square. Every route rounds once.
#include "src/runtime/chain.h"

namespace lanewise {
namespace {

constexpr TypeSet kWiderThanF32(lw_f64, lw_s32, lw_u32, lw_s64, lw_u64);

// Integers of one size have the same bits once they wrap.
lw_datatype signed_of_size(lw_datatype type) {
  constexpr lw_datatype kBySize[] = {lw_s8, lw_s16, lw_s32, lw_s64};
  return kBySize[__builtin_ctzl(element_size(type))];
}

// An integer's two's complement. 2^63 and 2^64 stand for the highest value of their type.
uint64_t bits_of(double limit, lw_datatype type) {
  if (info(type).bits == 64 && limit >= info(type).highest) return type == lw_u64 ? UINT64_MAX : INT64_MAX;
  return limit < 0 ? static_cast<uint64_t>(static_cast<int64_t>(limit)) : static_cast<uint64_t>(limit);
}

}  // namespace

void Chain::append_plain_cast(lw_datatype to) {
  if (output_ != to) append(kernels_->cast[output_][to], {}, to);
}

void Chain::append_clamp(const Limits& limits) {
  if (!limits.is_set) return;
  const lw_datatype type = kComplexes.has(output_) ? output_ : info(output_).storage;
  MapParams params;
  if (kIntegers.has(type)) {
    params.integer_limits = {bits_of(limits.low, type), bits_of(limits.high, type)};
  } else {
    params.real_limits = {limits.low, limits.high};
  }
  append(kernels_->clamp[type], params, output_);
}

void Chain::append_wrap(lw_datatype to) {
  if (element_size(output_) != element_size(to)) {
    if (output_ != lw_u32 || element_size(to) != 8) {
      if (element_size(output_) >= 4) output_ = signed_of_size(output_);
      append_plain_cast(lw_s32);
    }
    append_plain_cast(signed_of_size(to));
  }
  output_ = to;
}

// Limits come first: afterwards, a value may have wrapped into them.
void Chain::append_integer_cast(lw_datatype to, const Limits& limits) {
  if (output_ == lw_bool) append_plain_cast(lw_s32);
  if (!limits.is_set) return append_wrap(to);

  // Doubles hold these limits exactly, but for 2^63 and 2^64, which bits_of() reads as one less.
  const lw_datatype from = output_;
  const bool are_all_below = info(from).bits == 64 ? limits.low >= info(from).highest : limits.low > info(from).highest;
  if (are_all_below || limits.high < info(from).lowest) {
    const double only = are_all_below ? limits.low : limits.high;
    append_wrap(to);
    return append_clamp({only, only, true});
  }
  MapParams params;
  params.integer_limits = {
      bits_of(larger(limits.low, info(from).lowest), from),
      limits.high < info(from).highest ? bits_of(limits.high, to) : bits_of(info(from).highest, from)};
  append(kernels_->clamp[from], params, from);
  append_wrap(to);
}

void Chain::append_cast(lw_format from, lw_format to, const Limits& limits) {
  const lw_datatype target = to.datatype;
  const auto with_quantization = [](lw_format format) {
    MapParams params;
    params.quantization = quantization_of(format);
    return params;
  };
  if (output_ == target && (kModelFloats | kIntegers | TypeSet(lw_f64)).has(target)) return append_clamp(limits);
  if ((kIntegers.has(output_) || output_ == lw_bool) && kIntegers.has(target))
    return append_integer_cast(target, limits);
  if (kComplexes.has(output_)) {
    append_plain_cast(target);
    return append_clamp(limits);
  }

  if ((output_ == lw_f16 && kQuantizeds.has(target)) || (kQuantizeds.has(output_) && target == lw_f16)) {
    append(kernels_->cast[output_][target], with_quantization(target == lw_f16 ? from : to), target);
    return append_clamp(limits);
  }

  const lw_datatype part = kComplexes.has(target) ? info(target).storage : target;
  const bool is_narrow_float = kFloats.has(target) && element_size(target) < 4;
  const bool needs_f64 = part == lw_f64 || (output_ == lw_f64 && (kIntegers.has(target) || target == lw_bool));
  if (kWiderThanF32.has(output_) && needs_f64) {
    append_plain_cast(lw_f64);
  } else if (kWiderThanF32.has(output_) && is_narrow_float) {
    append(kernels_->to_odd_f32[output_], {}, lw_f32);
  } else {
    if (output_ != lw_f32) append(kernels_->cast[output_][lw_f32], with_quantization(from), lw_f32);
    if (needs_f64) append_plain_cast(lw_f64);
  }

  // Rounding keeps order, so limits that the output can store may come before it or after. E4M3 rounds an overflow to
  // NaN, so floats take them before; integers and codes turn NaN into a number, so they take them after.
  const bool clamps_first = kFloats.has(target);
  if (clamps_first) append_clamp(limits);
  if (output_ != target) append(kernels_->cast[output_][target], with_quantization(to), target);
  if (!clamps_first) append_clamp(limits);
}

}  // namespace lanewise
