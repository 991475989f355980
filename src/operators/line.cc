#include "src/operators/line.h"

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

}  // namespace lanewise
