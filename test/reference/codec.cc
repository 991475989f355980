#include "test/reference/codec.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <stdexcept>

namespace lanewise::test {
namespace {

constexpr uint64_t low_bits(size_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

// For exponents of normal doubles.
double power_of_two(int exponent) { return bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }
int exponent_of(double value) { return static_cast<int>((bit_cast<uint64_t>(value) >> 52) & 0x7FF) - 1023; }

// A binary float narrower than double. Its magnitudes, read as integers, count its values in order from zero.
struct FloatLayout {
  int exponent_bits, mantissa_bits;
  bool has_infinity;

  int min_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  uint64_t sign() const { return uint64_t{1} << (exponent_bits + mantissa_bits); }
  uint64_t nan() const { return sign() - 1; }
  uint64_t overflow() const { return has_infinity ? low_bits(exponent_bits) << mantissa_bits : nan(); }

  // The value of a magnitude, as if the finite values went on past the largest.
  double value_of(uint64_t magnitude) const {
    const int binade = std::max(static_cast<int>(magnitude >> mantissa_bits) - 1, 0);
    const auto steps = static_cast<int32_t>(magnitude - (static_cast<uint64_t>(binade) << mantissa_bits));
    return steps * power_of_two(min_exponent() + binade - mantissa_bits);
  }

  double decode(uint64_t bits) const {
    const uint64_t magnitude = bits & (sign() - 1);
    if (magnitude > overflow() || magnitude == nan()) return kNan;
    const double value = magnitude == overflow() ? kInfinity : value_of(magnitude);
    return (bits & sign()) != 0 ? -value : value;
  }

  uint64_t encode(double value) const {
    if (std::isnan(value)) return nan();
    const uint64_t sign_bit = std::signbit(value) ? sign() : 0;
    const int exponent = std::max(exponent_of(value), min_exponent());
    if (std::isinf(value)) return sign_bit | overflow();
    const auto steps = static_cast<uint32_t>(std::rint(std::fabs(value) / power_of_two(exponent - mantissa_bits)));
    return sign_bit | std::min((static_cast<uint64_t>(exponent - min_exponent()) << mantissa_bits) + steps, overflow());
  }
};

const FloatLayout* narrow_float(lw_datatype type) {
  static constexpr FloatLayout kF32{8, 23, true};
  static constexpr FloatLayout kF16{5, 10, true};
  static constexpr FloatLayout kBf16{8, 7, true};
  static constexpr FloatLayout kE4M3{4, 3, false};
  static constexpr FloatLayout kE5M2{5, 2, true};
  switch (type) {
    case lw_f32:
      return &kF32;
    case lw_f16:
      return &kF16;
    case lw_bf16:
      return &kBf16;
    case lw_f8e4m3fn:
      return &kE4M3;
    case lw_f8e5m2:
      return &kE5M2;
    default:
      return nullptr;
  }
}

bool is_signed_integer(lw_datatype type) {
  return type == lw_s4 || type == lw_s8 || type == lw_qs8 || type == lw_s16 || type == lw_s32 || type == lw_s64;
}

// The bits of an integer type's largest value.
uint64_t highest_bits(lw_datatype type) { return low_bits(bits_of(type) - (is_signed_integer(type) ? 1 : 0)); }

template <typename T>
uint64_t load_as(const void* data, size_t index) {
  T element;
  std::memcpy(&element, static_cast<const uint8_t*>(data) + index * sizeof(T), sizeof(T));
  return element;
}

template <typename T>
void store_as(void* data, size_t index, uint64_t bits) {
  const auto element = static_cast<T>(bits);
  std::memcpy(static_cast<uint8_t*>(data) + index * sizeof(T), &element, sizeof(T));
}

}  // namespace

size_t bits_of(lw_datatype type) {
  switch (type) {
    case lw_s4:
    case lw_u4:
      return 4;
    case lw_bool:
    case lw_s8:
    case lw_u8:
    case lw_qs8:
    case lw_qu8:
    case lw_f8e4m3fn:
    case lw_f8e5m2:
      return 8;
    case lw_f16:
    case lw_bf16:
    case lw_s16:
    case lw_u16:
      return 16;
    case lw_f32:
    case lw_s32:
    case lw_u32:
      return 32;
    case lw_f64:
    case lw_c64:
    case lw_s64:
    case lw_u64:
      return 64;
    case lw_c128:
      return 128;
    default:
      return 0;
  }
}

bool is_float(lw_datatype type) { return type == lw_f64 || narrow_float(type) != nullptr; }

double highest_value(lw_datatype type) {
  if (const FloatLayout* layout = narrow_float(type)) return layout->value_of(layout->overflow() - 1);
  return type == lw_f64 ? std::numeric_limits<double>::max() : decode(type, highest_bits(type));
}

double lowest_value(lw_datatype type) {
  if (is_float(type)) return -highest_value(type);
  return is_signed_integer(type) ? decode(type, highest_bits(type) + 1) : 0;
}

uint64_t load_bits(lw_datatype type, const void* data, size_t index) {
  switch (bits_of(type)) {
    case 4:
      return (load_as<uint8_t>(data, index / 2) >> (index % 2 * 4)) & 0xF;
    case 8:
      return load_as<uint8_t>(data, index);
    case 16:
      return load_as<uint16_t>(data, index);
    case 32:
      return load_as<uint32_t>(data, index);
    case 64:
      return load_as<uint64_t>(data, index);
    default:
      throw std::invalid_argument("load_bits: the type has no elements of 64 bits or fewer");
  }
}

void store_bits(lw_datatype type, void* data, size_t index, uint64_t bits) {
  switch (bits_of(type)) {
    case 4: {
      const size_t shift = index % 2 * 4;
      const uint64_t neighbour = load_as<uint8_t>(data, index / 2) & (0xF0U >> shift);
      store_as<uint8_t>(data, index / 2, neighbour | ((bits & 0xF) << shift));
      break;
    }
    case 8:
      store_as<uint8_t>(data, index, bits);
      break;
    case 16:
      store_as<uint16_t>(data, index, bits);
      break;
    case 32:
      store_as<uint32_t>(data, index, bits);
      break;
    case 64:
      store_as<uint64_t>(data, index, bits);
      break;
    default:
      throw std::invalid_argument("store_bits: the type has no elements of 64 bits or fewer");
  }
}

double decode(lw_datatype type, uint64_t bits) {
  if (type == lw_f32) return bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == lw_f64) return bit_cast<double>(bits);
  if (const FloatLayout* layout = narrow_float(type)) return layout->decode(bits);
  if (type == lw_bool) return bits != 0 ? 1 : 0;
  if (bits <= highest_bits(type)) return static_cast<double>(bits);
  return -static_cast<double>((~bits + 1) & low_bits(bits_of(type)));
}

double decode(lw_format format, uint64_t bits) {
  const double stored = decode(format.datatype, bits);
  return is_quantized(format.datatype) ? static_cast<float>(stored - format.zero_point) * format.scale : stored;
}

uint64_t encode(lw_datatype type, double value) {
  if (type == lw_f64) return bit_cast<uint64_t>(value);
  if (const FloatLayout* layout = narrow_float(type)) return layout->encode(value);
  if (type == lw_bool) return value != 0 ? 1 : 0;
  if (std::isnan(value)) return 0;
  if (value >= highest_value(type)) return highest_bits(type);
  const double whole = std::rint(std::max(value, lowest_value(type)));
  const auto magnitude = static_cast<uint64_t>(std::fabs(whole));
  return (whole < 0 ? ~magnitude + 1 : magnitude) & low_bits(bits_of(type));
}

uint64_t encode(lw_format format, double value) {
  if (!is_quantized(format.datatype)) return encode(format.datatype, value);
  const float steps = std::rint(static_cast<float>(round_to(lw_f32, value)) * (1 / format.scale));
  return encode(format.datatype, (std::isnan(steps) ? 0.0 : steps) + format.zero_point);
}

std::vector<uint8_t> encode_all(lw_format format, const std::vector<double>& values) {
  std::vector<uint8_t> bytes(bytes_of(format.datatype, values.size()));
  for (size_t i = 0; i < values.size(); i++) store(format, bytes.data(), i, values[i]);
  return bytes;
}

std::vector<double> decode_all(lw_format format, const void* data, size_t count) {
  std::vector<double> values(count);
  for (size_t i = 0; i < count; i++) values[i] = load(format, data, i);
  return values;
}

bool same_bits(lw_datatype type, uint64_t a, uint64_t b) {
  return a == b || (std::isnan(decode(type, a)) && std::isnan(decode(type, b)));
}

size_t first_difference(lw_datatype type, const void* a, const void* b, size_t count) {
  if (count == 0 || std::memcmp(a, b, bytes_of(type, count)) == 0) return count;
  size_t i = 0;
  while (i < count && same_bits(type, load_bits(type, a, i), load_bits(type, b, i))) i++;
  return i;
}

double ulp(lw_datatype type, double value) {
  if (type == lw_f64) return std::ldexp(1.0, std::clamp(exponent_of(value), -1022, 1023) - 52);
  const FloatLayout* layout = narrow_float(type);
  if (layout == nullptr) return 1;
  const int max_exponent = exponent_of(layout->value_of(layout->overflow() - 1));
  return power_of_two(std::clamp(exponent_of(value), layout->min_exponent(), max_exponent) - layout->mantissa_bits);
}

double ulp_error(lw_datatype type, double actual, double exact) {
  if (std::isnan(actual) || std::isnan(exact)) return std::isnan(actual) && std::isnan(exact) ? 0 : kInfinity;
  if (actual == exact) return 0;
  const FloatLayout* layout = narrow_float(type);
  const double limit = layout != nullptr ? layout->value_of(layout->overflow()) : kInfinity;
  return std::fabs(std::clamp(actual, -limit, limit) - std::clamp(exact, -limit, limit)) / ulp(type, exact);
}

std::string describe(lw_format format) {
  char parameters[64] = "";
  if (is_quantized(format.datatype)) {
    std::snprintf(parameters, sizeof(parameters), "(scale %.9g, zero point %d)", format.scale, format.zero_point);
  }
  const char* name = lw_datatype_name(format.datatype);
  return std::string(name != nullptr ? name : "unknown") + parameters;
}

std::string describe(lw_format format, uint64_t bits) {
  char text[64];
  std::snprintf(text, sizeof(text), "%.9g (0x%llx)", decode(format, bits), static_cast<unsigned long long>(bits));
  return text;
}

}  // namespace lanewise::test
