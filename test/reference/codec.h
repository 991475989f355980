// Every datatype to and from double, written from the formats' definitions and sharing nothing with the library.
// Its rounding assumes the default floating-point mode.
// Stored elements travel as the low bits of a uint64_t. A complex tensor is twice as many elements of its component
// type. Of S64 and U64 values, double holds only those up to 2^53: compare their bits instead.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

namespace lanewise::test {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <typename To, typename From>
To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

// The types of the operators that compute in F32.
inline constexpr lw_datatype kActivationTypes[] = {lw_f32, lw_f16, lw_bf16, lw_qs8, lw_qu8};
// All that are byte-sized or wider.
inline constexpr lw_datatype kUnpackedTypes[] = {lw_f32, lw_f16, lw_bf16, lw_f64,      lw_c64,   lw_c128, lw_bool,
                                                 lw_s8,  lw_u8,  lw_s16,  lw_u16,      lw_s32,   lw_u32,  lw_s64,
                                                 lw_u64, lw_qs8, lw_qu8,  lw_f8e4m3fn, lw_f8e5m2};

// The format of a type that has no scale or zero point.
constexpr lw_format plain(lw_datatype type) { return {type, 0, 0}; }

size_t bits_of(lw_datatype type);
inline size_t bytes_of(lw_datatype type, size_t count) { return (bits_of(type) * count + 7) / 8; }
bool is_float(lw_datatype type);  // Real floats, FP8 to F64.
inline bool is_quantized(lw_datatype type) { return type == lw_qs8 || type == lw_qu8; }
// A valid format of any type, in which each stored value stands for itself.
inline lw_format unit_format(lw_datatype type) { return {type, is_quantized(type) ? 1.0F : 0.0F, 0}; }

// The ends of a type's finite stored values: codes, for a quantized type.
double lowest_value(lw_datatype type);
double highest_value(lw_datatype type);

// Element access, packed nibbles included.
uint64_t load_bits(lw_datatype type, const void* data, size_t index);
void store_bits(lw_datatype type, void* data, size_t index, uint64_t bits);

// The stored value: the code, for a quantized type.
double decode(lw_datatype type, uint64_t bits);
// The value that an operator sees: for a quantized format, (code - zero_point) * scale rounded to F32.
double decode(lw_format format, uint64_t bits);

// The nearest stored value, ties to even. Floats overflow to infinity (E4M3: NaN). Integers and codes saturate, with
// NaN to 0, and a bool is value != 0.
uint64_t encode(lw_datatype type, double value);
// Narrowing as operators do it: a quantized format takes the pytorch convention's code for value as an F32.
uint64_t encode(lw_format format, double value);

// Stored values (Format is lw_datatype) or real values (lw_format), in memory.
template <typename Format>
lw_datatype type_of(Format format) {
  if constexpr (std::is_same_v<Format, lw_format>) {
    return format.datatype;
  } else {
    return format;
  }
}
template <typename Format>
double load(Format format, const void* data, size_t index) {
  return decode(format, load_bits(type_of(format), data, index));
}
template <typename Format>
void store(Format format, void* data, size_t index, double value) {
  store_bits(type_of(format), data, index, encode(format, value));
}
template <typename Format>
double round_to(Format format, double value) {
  return decode(format, encode(format, value));
}

std::vector<uint8_t> encode_all(lw_format format, const std::vector<double>& values);
std::vector<double> decode_all(lw_format format, const void* data, size_t count);

// The same bits, or both NaN: only a NaN's sign and payload are left free by the library.
bool same_bits(lw_datatype type, uint64_t a, uint64_t b);
// The first element that is not same_bits, or count.
size_t first_difference(lw_datatype type, const void* a, const void* b, size_t count);

// The spacing of a type's stored values at |value|; 1 for integers and codes.
double ulp(lw_datatype type, double value);
// |actual - exact| in ULPs at exact, with infinity counted as the next power of two after the largest finite value.
// Two NaNs are 0 apart, and one NaN is infinitely far.
double ulp_error(lw_datatype type, double actual, double exact);

// For failure messages: "f16" or "qs8(scale 0.5, zero point 3)", and "1.5 (0x3e00)".
std::string describe(lw_format format);
std::string describe(lw_format format, uint64_t bits);

}  // namespace lanewise::test
