#include "src/core/base/software_fma.h"

#include <cfloat>

namespace lanewise {
namespace {

constexpr int kFractionBits = 52;
constexpr int kExponentBias = 1023;
constexpr uint64_t kLeadingOne = uint64_t{1} << kFractionBits;
constexpr uint64_t kInfinityBits = uint64_t{0x7FF} << kFractionBits;

// 32-bit targets have no __int128.
struct Uint128 {
  uint64_t high, low;
};

Uint128 operator+(Uint128 x, Uint128 y) {
  const uint64_t low = x.low + y.low;
  return {x.high + y.high + (low < x.low ? 1 : 0), low};
}

// -x in two's complement, or x. Signs are unpredictable, so this does not branch.
Uint128 negate_if(bool condition, Uint128 x) {
  const uint64_t one = condition ? 1 : 0;
  return Uint128{x.high ^ -one, x.low ^ -one} + Uint128{0, one};
}

// For factors below 2^63.
Uint128 multiply(uint64_t x, uint64_t y) {
  const uint64_t x_high = x >> 32, x_low = x & UINT32_MAX;
  const uint64_t y_high = y >> 32, y_low = y & UINT32_MAX;
  const uint64_t middle = x_high * y_low + x_low * y_high;
  return Uint128{x_high * y_high, x_low * y_low} + Uint128{middle >> 32, middle << 32};
}

// x >> count, with the last bit set if any one was shifted out. That "sticky" bit is all that rounding needs of them.
Uint128 shift_right_sticky(Uint128 x, int count) {
  for (count = smaller(count, 128); count >= 64; count -= 64) x = {0, x.high | (x.low != 0 ? 1 : 0)};
  const auto shifted_out = [=](uint64_t word) { return word << 1 << (63 - count); };
  return {x.high >> count, shifted_out(x.high) | x.low >> count | (shifted_out(x.low) != 0 ? 1 : 0)};
}

// The number significand * 2^exponent, with a sign.
template <class Integer>
struct Parts {
  bool is_negative;
  Integer significand;
  int exponent;
};

// For a finite x that is not zero. The significand's leading one is at bit 62.
Parts<uint64_t> split(double x) {
  const auto bits = bit_cast<uint64_t>(x);
  const auto field = static_cast<int>((bits & kInfinityBits) >> kFractionBits);
  const uint64_t significand = (bits & (kLeadingOne - 1)) | (field != 0 ? kLeadingOne : 0);
  const int shift = __builtin_clzll(significand) - 1;
  return {bits >> 63 != 0, significand << shift, larger(field, 1) - kExponentBias - kFractionBits - shift};
}

// The nearest double, ties to even, to a number that is not zero.
double round_to_double(Parts<Uint128> x) {
  // Keep the digits that the result has room for, fewer if it is subnormal, and below them a half and a sticky bit.
  const Uint128 digits = x.significand;
  const int leading_bit = digits.high != 0 ? 127 - __builtin_clzll(digits.high) : 63 - __builtin_clzll(digits.low);
  const int field = larger(leading_bit + x.exponent + kExponentBias, 1);
  const int excess = field - kExponentBias - kFractionBits - 2 - x.exponent;
  const uint64_t kept = excess >= 0 ? shift_right_sticky(digits, excess).low : digits.low << -excess;
  const uint64_t rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;

  // The leading one, and any carry out of the rounding, add themselves to the exponent field.
  const uint64_t size = smaller((static_cast<uint64_t>(field - 1) << kFractionBits) + rounded, kInfinityBits);
  return bit_cast<double>(size | (x.is_negative ? uint64_t{1} << 63 : 0));
}

// For any finite operands that are not zero, but several times as slow as the way in floating point.
double fma_in_integers(double a, double b, double c) {
  // Both terms lead at bit 124 or 125, which leaves room for a carry and a sign, and end in 20 or more zeros. So
  // aligning loses digits only of a term that is far the smaller, and then the two cannot cancel.
  const Parts<uint64_t> x = split(a), y = split(b), z = split(c);
  const Parts<Uint128> product = {x.is_negative != y.is_negative, multiply(x.significand, y.significand),
                                  x.exponent + y.exponent};
  const Parts<Uint128> addend = {z.is_negative, {z.significand >> 1, 0}, z.exponent - 63};

  const int exponent = larger(product.exponent, addend.exponent);
  const auto aligned = [=](const Parts<Uint128>& term) LW_INLINE_LAMBDA {
    return negate_if(term.is_negative, shift_right_sticky(term.significand, exponent - term.exponent));
  };
  const Uint128 sum = aligned(product) + aligned(addend);
  if ((sum.high | sum.low) == 0) return 0;
  const bool is_negative = sum.high >> 63 != 0;
  return round_to_double({is_negative, negate_if(is_negative, sum), exponent});
}

bool is_finite(double x) { return __builtin_fabs(x) <= DBL_MAX; }

// Products of such numbers, and of their halves, neither overflow nor underflow.
bool is_moderate(double x) { return __builtin_fabs(x) >= 0x1p-400 && __builtin_fabs(x) <= 0x1p400; }

// A result as it was rounded, and exactly what the rounding lost.
struct Rounded {
  double value, lost;
};

// Knuth's two-sum.
Rounded exact_sum(double x, double y) {
  const double sum = x + y;
  const double y_in_sum = sum - x;
  return {sum, (x - (sum - y_in_sum)) + (y - y_in_sum)};
}

// Dekker's product, for moderate factors. Each is cut into halves of 26 bits, and any two of those multiply exactly.
Rounded exact_product(double x, double y) {
  const auto upper_half = [](double whole) {
    const double scaled = whole * (0x1p27 + 1);
    return scaled - (scaled - whole);
  };
  const double x_high = upper_half(x), x_low = x - x_high;
  const double y_high = upper_half(y), y_low = y - y_high;
  const double product = x * y;
  return {product, x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low};
}

}  // namespace

double sum_rounded_to_odd(double x, double y) {
  const auto [sum, lost] = exact_sum(x, y);
  const uint64_t is_inexact = __builtin_fabs(lost) > 0 ? 1 : 0;  // After an infinite sum, `lost` is NaN.
  const uint64_t signs_differ = (bit_cast<uint64_t>(sum) ^ bit_cast<uint64_t>(lost)) >> 63;
  // Take the neighbour nearer to zero. If that one is even, the odd one is the next.
  return bit_cast<double>((bit_cast<uint64_t>(sum) - (is_inexact & signs_differ)) | is_inexact);
}

double software_fma(double a, double b, double c) {
  if (likely(is_moderate(a) && is_moderate(b) && __builtin_fabs(c) <= 0x1p900)) {
    // Factors of at most 26 significant bits, as widened floats are, have an exact product.
    constexpr uint64_t kLast27Bits = (uint64_t{1} << 27) - 1;
    if (((bit_cast<uint64_t>(a) | bit_cast<uint64_t>(b)) & kLast27Bits) == 0) return a * b + c;

    // Boldo and Melquiond's method. The two losses are added with rounding to odd, so that they cannot make the last
    // addition look like a tie when it is none.
    const Rounded product = exact_product(a, b);
    const Rounded sum = exact_sum(product.value, c);
    return sum.value + sum_rounded_to_odd(product.lost, sum.lost);
  }

  if (a == 0 || b == 0 || !is_finite(a) || !is_finite(b)) return a * b + c;
  if (!is_finite(c)) return c;  // Even if a * b would overflow: the true product is finite.
  if (c == 0) return a * b;     // Even if that underflows: the true product is not zero, and gives its sign.
  return fma_in_integers(a, b, c);
}

}  // namespace lanewise
