// a * b + c with one rounding, for CPUs that have no such instruction. Both need the default floating-point mode.
//
// The C library's fmaf and fma will not do. Several round twice (MinGW, musl, WASI, 32-bit Android), which would give
// those platforms other bits, and glibc's changes the rounding mode in every call, which is very slow.
#pragma once

#include <cstdint>

#include "src/core/base/inline.h"

namespace lanewise {

double software_fma(double a, double b, double c);

// x + y if that is a double, and otherwise the one of its two neighbours whose last bit is odd. Such a result is
// never a float, nor halfway between two, so it rounds to the float that the exact sum rounds to.
[[gnu::const]] double sum_rounded_to_odd(double x, double y);

// The product of two floats is exact as a double, so the sum is rounded only to a double and then to a float. Rounding
// twice goes wrong only if the first lands exactly halfway between two floats, which is rare and easy to see.
LW_INLINE float software_fma(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;

  // A normal float lacks the last 29 bits of a double. A subnormal one lacks more, so those all take the slow way.
  constexpr uint64_t kDroppedBits = (uint64_t{1} << 29) - 1, kHalfway = uint64_t{1} << 28;
  const bool may_be_halfway = (bit_cast<uint64_t>(sum) & kDroppedBits) == kHalfway || __builtin_fabs(sum) < 0x1p-126;
  return static_cast<float>(unlikely(may_be_halfway) ? sum_rounded_to_odd(product, c) : sum);
}

}  // namespace lanewise
