// What the library knows about each lw_datatype.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lanewise.h"

namespace lanewise {

inline constexpr size_t kDatatypeCount = lw_f8e5m2 + 1;

class TypeSet {
 public:
  template <class... Types>
  constexpr explicit TypeSet(Types... types) : bits_((0u | ... | (1u << types))) {}

  // False for an unknown value too.
  constexpr bool has(lw_datatype type) const {
    return static_cast<unsigned>(type) < kDatatypeCount && ((bits_ >> type) & 1) != 0;
  }

  constexpr bool meets(TypeSet other) const { return (bits_ & other.bits_) != 0; }

  constexpr TypeSet operator|(TypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }

  constexpr TypeSet operator-(TypeSet other) const {
    other.bits_ = bits_ & ~other.bits_;
    return other;
  }

 private:
  uint32_t bits_;
};

inline constexpr TypeSet kModelFloats(lw_f32, lw_f16, lw_bf16);
inline constexpr TypeSet kFloat8s(lw_f8e4m3fn, lw_f8e5m2);
inline constexpr TypeSet kFloats = kModelFloats | kFloat8s | TypeSet(lw_f64);
inline constexpr TypeSet kComplexes(lw_c64, lw_c128);
inline constexpr TypeSet kIntegers(lw_s8, lw_u8, lw_s16, lw_u16, lw_s32, lw_u32, lw_s64, lw_u64);
inline constexpr TypeSet kArithmeticIntegers(lw_s8, lw_u8, lw_s16, lw_s32, lw_s64);  // Those that PyTorch computes in.
inline constexpr TypeSet kWiderThanF32(lw_f64, lw_s32, lw_u32, lw_s64, lw_u64);
inline constexpr TypeSet kQuantizeds(lw_qs8, lw_qu8);
inline constexpr TypeSet kNibbles(lw_s4, lw_u4);
inline constexpr TypeSet kActivationTypes = kModelFloats | kQuantizeds;
inline constexpr TypeSet kUnpackedReals = kFloats | kIntegers | kQuantizeds | TypeSet(lw_bool);

struct DatatypeInfo {
  const char* name;
  uint8_t bits;
  lw_datatype storage;   // What one stored number is: a quantized or unpacked 4-bit code, or half of a complex.
  int8_t mantissa_bits;  // With min_exponent, a float's grid. 0 for integers.
  int16_t min_exponent;
  double lowest, highest;  // Finite. Rounded up to a power of two for 64-bit integers.
};

extern const DatatypeInfo kDatatypes[kDatatypeCount];

inline const DatatypeInfo& info(lw_datatype type) { return kDatatypes[type]; }

// An array of one of these lengths is indexed by an lw_datatype, up to the one that it names.
inline constexpr size_t kUpToBf16 = lw_bf16 + 1, kUpToU16 = lw_u16 + 1, kUpToS64 = lw_s64 + 1, kUpToQu8 = lw_qu8 + 1;

// Bytes in one element, with 4-bit codes unpacked.
inline size_t element_size(lw_datatype type) { return (info(type).bits + 7u) / 8; }

// log2 of that, which indexes the kernels that depend only on an element's size.
inline constexpr size_t kSizeClasses = 5;
inline size_t size_class(size_t size) { return static_cast<size_t>(__builtin_ctz(static_cast<unsigned>(size))); }

constexpr lw_format plain(lw_datatype type) { return {type, 0, 0}; }

// The gap between neighbouring values of type at a finite magnitude; 1 for an integer type.
double spacing(lw_datatype type, double magnitude);

// The least value of type that is at least x, and the greatest that is at most x. A float type counts its infinities;
// where an integer type has no such value, the result lies outside it.
double round_up_to(lw_datatype type, double x);
double round_down_to(lw_datatype type, double x);

}  // namespace lanewise
