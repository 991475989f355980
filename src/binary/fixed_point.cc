#include "src/binary/fixed_point.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lanewise {
namespace {

bool agree_on_every_pair(const BinaryForm& one, const BinaryForm& other) {
  constexpr size_t kCodes = 256;
  // b is a window on the codes that slides by one each time, so that each meets every a.
  char codes[2 * kCodes], results[2][kCodes];
  std::iota(reinterpret_cast<uint8_t*>(codes), reinterpret_cast<uint8_t*>(codes + 2 * kCodes), uint8_t{0});
  for (size_t slide = 0; slide < kCodes; ++slide) {
    Operand operands[] = {{results[0], 0, 1}, {codes, 0, 1}, {codes + slide, 0, 1}};
    one.forms->elementwise({1, kCodes}, operands, one.params);
    operands[0].data = results[1];
    other.forms->elementwise({1, kCodes}, operands, other.params);
    if (!std::equal(results[0], results[0] + kCodes, results[1])) return false;
  }
  return true;
}

int64_t in_fixed_point(double x, int shift) { return static_cast<int64_t>(std::floor(std::ldexp(x, shift) + 0.5)); }

// In codes: (a - a_zero) * a_slope + (b - b_zero) * b_slope + rounding, rounded down, plus zero_point.
struct Sum {
  double a_slope, b_slope, rounding;
  int32_t a_zero, b_zero, zero_point;

  double reach() const { return (std::fabs(a_slope) + std::fabs(b_slope)) * 255 + 1; }

  int64_t bias(int shift) const {
    return in_fixed_point(rounding, shift) - in_fixed_point(a_slope, shift) * a_zero -
           in_fixed_point(b_slope, shift) * b_zero;
  }
};

// The products may wrap, so long as their sum fits.
FixedSum as_fixed_sum(const Sum& sum) {
  const int shift = 30 - std::ilogb(sum.reach());
  return {static_cast<int32_t>(in_fixed_point(sum.a_slope, shift)),
          static_cast<int32_t>(in_fixed_point(sum.b_slope, shift)), static_cast<int32_t>(sum.bias(shift)), shift,
          sum.zero_point};
}

// The last digit takes all that is left.
template <class Digit>
void split_into_digits(int64_t x, Digit (&digits)[DigitSum::kDigits]) {
  for (int i = 0; i < DigitSum::kDigits; ++i) {
    digits[i] = i + 1 < DigitSum::kDigits ? Digit{static_cast<int8_t>(x)} : static_cast<Digit>(x);
    x = (x - digits[i]) / 256;
  }
}

DigitSum as_digit_sum(Sum sum, lw_datatype type) {
  constexpr int kShift = 8 * (DigitSum::kDigits - 1) + DigitSum::kLastShift;
  if (type == lw_qu8) sum.a_zero -= 128, sum.b_zero -= 128;
  sum.rounding += sum.zero_point;
  DigitSum digits;
  split_into_digits(in_fixed_point(sum.a_slope, kShift), digits.a_digits);
  split_into_digits(in_fixed_point(sum.b_slope, kShift), digits.b_digits);
  split_into_digits(sum.bias(kShift), digits.biases);
  return digits;
}

BinaryForm cheapest_sum(const BinaryKernels& table, lw_binary_kind kind, lw_datatype type, const BinaryForm& exact) {
  const auto params = exact.params.as<BinaryParams>();
  const auto [output, a, b] = params.formats;
  const double a_factor = kind == lw_binary_rsub ? params.alpha : 1,
               b_factor = kind == lw_binary_rsub ? 1 : params.alpha;
  Sum sum = {a_factor * a.scale / output.scale,
             b_factor * b.scale / output.scale,
             0.5,
             a.zero_point,
             b.zero_point,
             output.zero_point};
  if (!(sum.reach() < 0x1p13)) return exact;  // With fewer bits of fraction than that leaves, no search would succeed.
  for (const Forms* forms : {&table.digit_sum[type], &table.fixed_sum[type]}) {
    if (forms->elementwise == nullptr) continue;
    // F32 rounds a few sums that are very near a half to the wrong side, and a bias slightly off a half may do the
    // same.
    for (const double nudge : {0.0, -0x1p-17, 0x1p-17}) {
      sum.rounding = 0.5 + nudge;
      const BinaryForm fixed = {
          forms, forms == &table.digit_sum[type] ? Params(as_digit_sum(sum, type)) : Params(as_fixed_sum(sum))};
      if (agree_on_every_pair(fixed, exact)) return fixed;
    }
  }
  return exact;
}

BinaryForm cheapest_product(const Forms& forms, const BinaryForm& exact) {
  const auto params = exact.params.as<BinaryParams>();
  const auto [output, a, b] = params.formats;
  const double slope = double{a.scale} * b.scale / output.scale;
  if (forms.elementwise == nullptr || slope >= 1) return exact;
  const BinaryForm fixed = {
      &forms, FixedProduct{static_cast<int16_t>(a.zero_point), static_cast<int16_t>(b.zero_point),
                           static_cast<int16_t>(output.zero_point), static_cast<int32_t>(in_fixed_point(slope, 31))}};
  return agree_on_every_pair(fixed, exact) ? fixed : exact;
}

}  // namespace

BinaryForm cheapest_form(const BinaryKernels& table, lw_binary_kind kind, lw_datatype type, const BinaryForm& exact) {
  if (kBinaryKinds[kind].of_class == BinaryClass::kScaledSum) return cheapest_sum(table, kind, type, exact);
  return kind == lw_binary_multiply ? cheapest_product(table.fixed_product[type], exact) : exact;
}

}  // namespace lanewise
