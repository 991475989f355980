#include "test/reference/cast.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "test/reference/codec.h"

namespace lanewise::test {
namespace {

// What rounding left out of sum = a + b: Knuth's two-sum.
double residue_of(double sum, double a, double b) {
  const double b_part = sum - a;
  return (a - (sum - b_part)) + (b - b_part);
}

Number from_halves(double high, uint64_t bits) {
  const double low = static_cast<uint32_t>(bits);
  const double sum = high * 0x1p32 + low;
  return {sum, 0, residue_of(sum, high * 0x1p32, low), bits};
}

}  // namespace

bool is_integer(lw_datatype type) { return (type >= lw_s8 && type <= lw_u64) || type == lw_s4 || type == lw_u4; }

lw_datatype component_type(lw_datatype type) {
  if (!is_complex(type)) return type;
  return type == lw_c64 ? lw_f32 : lw_f64;
}

Number from_integer(int64_t value) {
  return from_halves(static_cast<int32_t>(value >> 32), static_cast<uint64_t>(value));
}

Number widen(lw_format format, Element element) {
  const lw_datatype type = format.datatype;
  if (is_complex(type)) return {decode(component_type(type), element[0]), decode(component_type(type), element[1])};
  if (type == lw_u64) return from_halves(static_cast<uint32_t>(element[0] >> 32), element[0]);
  if (type == lw_s64) return from_integer(static_cast<int64_t>(element[0]));
  if (is_integer(type) || type == lw_bool) return from_integer(static_cast<int64_t>(decode(type, element[0])));
  return {decode(format, element[0])};
}

double add_rounding_to_odd(double a, double b) {
  if (b == 0) return a == 0 ? a + b : a;
  const double sum = a + b;
  const double residue = residue_of(sum, a, b);
  if (!std::isfinite(sum) || residue == 0 || bit_cast<uint64_t>(sum) % 2 == 1) return sum;
  return std::nextafter(sum, residue * kInfinity);
}

double round_up_to(lw_datatype type, double value) {
  const double largest = highest_value(type);
  if (value > largest) return kInfinity;
  if (value < -largest) return std::isinf(value) && type != lw_f8e4m3fn ? value : -largest;
  const double step = ulp(type, value);
  return std::ceil(value / step) * step;
}

lw_range storable_limits(lw_datatype type, const std::optional<lw_range>& range) {
  if (is_float(type)) {
    return range ? lw_range{round_up_to(type, range->min), -round_up_to(type, -range->max)}
                 : lw_range{-kInfinity, kInfinity};
  }
  const lw_range ends{lowest_value(type), highest_value(type)};
  return range ? lw_range{std::max(ends.min, std::ceil(range->min)), std::min(ends.max, std::floor(range->max))} : ends;
}

Narrowing::Narrowing(lw_format format, const std::optional<lw_range>& range, bool saturate)
    : format_(format),
      clamps_integers_(range.has_value()),
      limits_(storable_limits(component_type(format.datatype), range)) {
  if (saturate) {
    limits_.min = std::max(limits_.min, lowest_value(component_type(format.datatype)));
    limits_.max = std::min(limits_.max, highest_value(component_type(format.datatype)));
  }
}

Element Narrowing::operator()(const Number& number) const {
  const lw_datatype type = format_.datatype;
  if (type == lw_bool) return {number.real != 0 || number.imaginary != 0 ? 1U : 0U};
  if (is_integer(type)) return {to_integer(number)};
  if (is_quantized(type)) {
    const double value = add_rounding_to_odd(number.real, number.residue);
    return {encode(type, std::clamp(decode(type, encode(format_, value)), limits_.min, limits_.max))};
  }
  return {to_float(number.real, number.residue), is_complex(type) ? to_float(number.imaginary, 0) : 0};
}

uint64_t Narrowing::to_float(double value, double residue) const {
  const lw_datatype type = component_type(format_.datatype);
  if (type != lw_f64 && residue != 0) value = add_rounding_to_odd(value, residue);
  return encode(type, minimum(maximum(value, limits_.min), limits_.max));
}

uint64_t Narrowing::to_integer(const Number& number) const {
  const lw_datatype type = format_.datatype;
  if (!number.integer) {
    return encode(type, std::clamp(std::isnan(number.real) ? 0 : std::trunc(number.real), limits_.min, limits_.max));
  }
  if (clamps_integers_) {
    const auto beyond = [&](double limit) { return (number.real - limit) + number.residue; };
    if (beyond(limits_.min) <= 0) return encode(type, limits_.min);
    if (beyond(limits_.max) >= 0) return encode(type, limits_.max);
  }
  return *number.integer & (~uint64_t{0} >> (64 - bits_of(type)));
}

}  // namespace lanewise::test
