#include "src/binary/fixed_sum.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lanewise {
namespace {

bool agree_on_every_pair(Kernel one, const Params& its_params, Kernel other, const Params& other_params) {
  constexpr size_t kCodes = 256;
  // b is a window on the codes that slides by one each time, so that each meets every a.
  char codes[2 * kCodes], results[2][kCodes];
  std::iota(reinterpret_cast<uint8_t*>(codes), reinterpret_cast<uint8_t*>(codes + 2 * kCodes), uint8_t{0});
  for (size_t slide = 0; slide < kCodes; ++slide) {
    Operand operands[] = {{results[0], 0, 1}, {codes, 0, 1}, {codes + slide, 0, 1}};
    one({1, kCodes}, operands, its_params);
    operands[0].data = results[1];
    other({1, kCodes}, operands, other_params);
    if (!std::equal(results[0], results[0] + kCodes, results[1])) return false;
  }
  return true;
}

}  // namespace

bool find_fixed_sum(Kernel fixed, Kernel exact, const BinaryParams& params, double a_factor, double b_factor,
                    FixedSum* found) {
  const auto [output, a, b] = params.formats;
  const double a_slope = a_factor * a.scale / output.scale, b_slope = b_factor * b.scale / output.scale;
  // The products may wrap, so long as their sum fits. With fewer bits of fraction than this, no search would succeed.
  const double reach = (std::fabs(a_slope) + std::fabs(b_slope)) * 255 + 1;
  if (!(reach < 0x1p13)) return false;
  const int shift = 30 - std::ilogb(reach);
  const auto in_fixed_point = [shift](double x) {
    return static_cast<int64_t>(std::floor(std::ldexp(x, shift) + 0.5));
  };
  const int64_t a_multiplier = in_fixed_point(a_slope), b_multiplier = in_fixed_point(b_slope);

  // F32 rounds a few sums that are very near a half to the wrong side, and a bias slightly off a half may do the same.
  for (const double nudge : {0.0, -0x1p-17, 0x1p-17}) {
    const int64_t bias = in_fixed_point(0.5 + nudge) - a_multiplier * a.zero_point - b_multiplier * b.zero_point;
    *found = {static_cast<int32_t>(a_multiplier), static_cast<int32_t>(b_multiplier), static_cast<int32_t>(bias), shift,
              output.zero_point};
    if (agree_on_every_pair(fixed, *found, exact, params)) return true;
  }
  return false;
}

}  // namespace lanewise
