// Casts between any two datatypes, exact for 64-bit integers too, with output ranges and saturation.
#pragma once

#include <lanewise.h>

#include <array>
#include <cstdint>
#include <optional>

#include "test/reference/order.h"

namespace lanewise::test {

// The stored bits of one element. Only a complex one uses the second word.
using Element = std::array<uint64_t, 2>;

inline bool is_complex(lw_datatype type) { return type == lw_c64 || type == lw_c128; }
bool is_integer(lw_datatype type);  // S4 to U64; neither bool nor the quantized types.

// F32 for C64, F64 for C128, and any other type itself.
lw_datatype component_type(lw_datatype type);

// The value of an element, with nothing rounded: real + residue + i * imaginary. Only a 64-bit integer that a double
// cannot hold has a residue.
struct Number {
  double real = 0;
  double imaginary = 0;
  double residue = 0;
  std::optional<uint64_t> integer = std::nullopt;  // Two's complement, for integer types and bool.
};

Number from_integer(int64_t value);
Number widen(lw_format format, Element element);

// a + b with an inexact result forced to an odd last bit, so that rounding it to a narrower float rounds only once.
double add_rounding_to_odd(double a, double b);

// The smallest stored value that is at least `value`, for a float type.
double round_up_to(lw_datatype type, double value);

// A range's limits, rounded inward to stored values. With no range, the ends of the type: infinite for a float.
lw_range storable_limits(lw_datatype type, const std::optional<lw_range>& range);

// How results become stored elements.
class Narrowing {
 public:
  explicit Narrowing(lw_format format, const std::optional<lw_range>& range = std::nullopt, bool saturate = false);
  Element operator()(const Number& number) const;

 private:
  uint64_t to_float(double value, double residue) const;
  uint64_t to_integer(const Number& number) const;

  lw_format format_;
  bool clamps_integers_;
  lw_range limits_;
};

}  // namespace lanewise::test
