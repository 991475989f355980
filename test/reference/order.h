// IEEE 754's minimum and maximum, which pass NaN on and put -0 below +0.
#pragma once

#include <cmath>

namespace lanewise::test {

inline double minimum(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

inline double maximum(double a, double b) { return -minimum(-a, -b); }

inline double clamp(double x, double min, double max) { return minimum(maximum(x, min), max); }

}  // namespace lanewise::test
