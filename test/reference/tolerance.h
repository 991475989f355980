// How far a unary operator's result may lie from the true one, and the check of one result against that.
#pragma once

#include <lanewise.h>

#include <cmath>
#include <functional>

#include "test/reference/codec.h"

#include "test/reference/order.h"

namespace lanewise::test {

// The true real result for an input, to about 50 bits.
using RealFunction = std::function<double(double)>;

struct Tolerance {
  // The largest error, in ULPs of the output type. With 0, the result is the true one rounded to F32, then narrowed.
  double ulps = 0;
  // An error this small passes however many ULPs it is.
  double absolute = 0;
  // In a tail that decays towards -inf, a true result of smaller magnitude may come out as zero.
  double tail = 0;
  // No result lies outside these, by however little.
  double min = -kInfinity, max = kInfinity;
  // Where |input| is below this, a true result within a quarter of a ULP of 1 or -1 must come out as exactly that.
  double flat_below = 0;
  // A result that the type holds must be met exactly at the zeros and the infinities, and with this, at 1 and -1.
  bool is_exact_at_one = true;
  bool zero_has_either_sign = false;
  bool subnormals_may_be_zero = false;

  bool is_exact_at(double input) const {
    return input == 0 || std::isinf(input) || (is_exact_at_one && std::fabs(input) == 1);
  }
  bool correctly_rounded() const { return ulps == 0; }
  // The least that counts as one ULP, which folds the absolute allowance into a single measure of error.
  double smallest_ulp() const { return correctly_rounded() ? 0 : absolute / ulps; }
};

// The inputs below this are in a decaying tail; a tiny result nearer to zero is that of a tiny input.
inline constexpr double kTailStart = -1;

enum class Fault { kNone, kSpecialValue, kRange, kSign, kBound };
const char* describe(Fault fault);

struct Verdict {
  Fault fault;
  double error;  // In ULPs no smaller than smallest_ulp(); 0 for a zero that the tolerance excuses.
};

// Checks an operator from a float type to the same type.
Verdict judge(const RealFunction& function, const Tolerance& tolerance, lw_datatype type, double input, double output);

}  // namespace lanewise::test
