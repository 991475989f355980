#include "src/unary/line.h"

#include <algorithm>
#include <cmath>

namespace lanewise {

Line line_between(lw_format input, lw_format output, int least, int greatest) {
  const double slope = smaller(double{input.scale} / output.scale, 16.0);  // So that a rise fits a byte.
  double fractions[16];
  const auto fractions_below = [&](double limit) {
    return static_cast<uint8_t>(std::count_if(fractions, fractions + 16, [=](double part) { return part < limit; }));
  };

  Line line;
  for (int low = 0; low < 16; ++low) {
    line.rise[low] = static_cast<uint8_t>(slope * low);
    fractions[low] = slope * low - line.rise[low];
  }
  for (int low = 0; low < 16; ++low) line.rank[low] = fractions_below(fractions[low]) + 1;

  for (int high = 0; high < 16; ++high) {
    const int code = 16 * high - (input.datatype == lw_qs8 && high >= 8 ? 256 : 0);
    const double start = slope * (code - input.zero_point) + output.zero_point + 0.5;
    const int base = static_cast<int>(std::floor(start));
    const int least_rise = std::clamp(least - base, 0, 255);
    line.threshold[high] = fractions_below(1 - (start - base));
    line.least_rise[high] = static_cast<uint8_t>(least_rise);
    line.greatest_rise[high] = static_cast<uint8_t>(std::clamp(greatest - base, 0, 255));
    line.base[high] = static_cast<uint8_t>(std::clamp(base + least_rise, least, greatest) - least_rise);
  }
  return line;
}

Bend bend_through(const uint8_t* table, lw_format input, lw_format output) {
  const auto flip_of = [](lw_format format) { return static_cast<uint8_t>(format.datatype == lw_qs8 ? 0x80 : 0); };
  const uint8_t input_flip = flip_of(input), output_flip = flip_of(output);
  const auto input_zero = static_cast<int16_t>(input.zero_point + input_flip);
  const auto output_zero = static_cast<int16_t>(output.zero_point + output_flip);

  // Each result confines its side's slope to an interval, which is open at one end if the result is saturated.
  constexpr float kSteepest = 63;
  float least[2] = {-kSteepest, -kSteepest}, greatest[2] = {kSteepest, kSteepest};
  for (int code = 0; code < 256; ++code) {
    if (code == input_zero) continue;
    const int result = table[code ^ input_flip] ^ output_flip, side = code > input_zero ? 1 : 0;
    const auto rise = static_cast<float>(result - output_zero), run = static_cast<float>(code - input_zero);
    const float ends[] = {(result == 0 ? -kInfinity : rise - 0.5f) / run,
                          (result == 255 ? kInfinity : rise + 0.5f) / run};
    least[side] = larger(least[side], ends[1 - side]);
    greatest[side] = smaller(greatest[side], ends[side]);
  }

  // The gentlest slopes leave the most bits for their fractions.
  float slopes[2];
  for (const int side : {0, 1}) {
    const float margin = smaller((greatest[side] - least[side]) / 2, 0.01f);
    slopes[side] =
        std::clamp(smaller(larger(0.0f, least[side] + margin), greatest[side] - margin), -kSteepest, kSteepest);
  }
  int16_t shift = 0;
  while (larger(std::fabs(slopes[0]), std::fabs(slopes[1])) > 0.999f * static_cast<float>(1 << shift)) ++shift;
  const auto multiplier = [&](int side) {
    return static_cast<int16_t>(std::floor(std::ldexp(slopes[side], 15 - shift) + 0.5f));
  };
  return {{multiplier(0), multiplier(1)}, input_zero, output_zero, shift, input_flip, output_flip};
}

}  // namespace lanewise
