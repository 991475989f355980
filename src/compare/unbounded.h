// A double with an exponent of its own, for sums of squares that would overflow or underflow.
#pragma once

#include <algorithm>
#include <cmath>

namespace lanewise {

class Unbounded {
 public:
  // Whether x is so far from the ends of F64 that sums of products of such values neither overflow nor underflow.
  // The significand is always moderate, and is rescaled only when it ceases to be.
  static bool is_moderate(double x) { return (std::fabs(x) <= 0x1p400 && std::fabs(x) >= 0x1p-400) || x == 0; }

  // significand * 2^exponent, for a finite significand.
  Unbounded(double significand = 0, int exponent = 0) : significand_(significand), exponent_(exponent) {
    if (!is_moderate(significand)) normalize();
  }

  explicit operator double() const { return scaled_to(0); }  // May overflow or underflow.
  bool is_zero() const { return significand_ == 0; }

  Unbounded operator-() const { return {-significand_, exponent_}; }
  [[gnu::noinline]] Unbounded operator+(Unbounded other) const {
    if (is_zero() || other.is_zero()) return is_zero() ? other : *this;
    const int common = exponent_ > other.exponent_ ? exponent_ : other.exponent_;
    return {scaled_to(common) + other.scaled_to(common), common};
  }
  Unbounded operator-(Unbounded other) const { return *this + -other; }
  Unbounded operator*(Unbounded other) const {
    return {significand_ * other.significand_, exponent_ + other.exponent_};
  }
  Unbounded operator/(Unbounded other) const {
    return {significand_ / other.significand_, exponent_ - other.exponent_};
  }
  void operator+=(Unbounded other) { *this = *this + other; }
  bool operator>(Unbounded other) const { return (*this - other).significand_ > 0; }

  friend Unbounded abs(Unbounded x) { return x.significand_ < 0 ? -x : x; }
  // The exponent is made even, so that it can be halved.
  friend Unbounded sqrt(Unbounded x) { return {std::sqrt(x.scaled_to(x.exponent_ / 2 * 2)), x.exponent_ / 2}; }

  // For x >= 0. The C library's log10 would give each platform its own last bits.
  friend double log10(Unbounded x) {
    if (x.is_zero()) return -HUGE_VAL;
    // Bring the significand m within a factor of sqrt(2) of 1. Then t = (m - 1) / (m + 1) is below 0.172, and eleven
    // terms of ln(m) = 2 (t + t^3 / 3 + t^5 / 5 + ...) reach a double's precision.
    x.normalize();
    if (x.significand_ * x.significand_ < 0.5) x = {2 * x.significand_, x.exponent_ - 1};
    const double t = (x.significand_ - 1) / (x.significand_ + 1);
    double series = 0;
    for (int power = 21; power > 0; power -= 2) series = series * t * t + 1.0 / power;
    constexpr double kLog10OfE = 0.43429448190325183, kLog10Of2 = 0.30102999566398120;
    return 2 * t * series * kLog10OfE + x.exponent_ * kLog10Of2;
  }

 private:
  [[gnu::noinline, gnu::cold]] void normalize() {
    int shift = 0;
    significand_ = std::frexp(significand_, &shift);
    exponent_ += shift;
  }

  // The significand that gives this value with another exponent.
  double scaled_to(int exponent) const {
    if (exponent == exponent_) return significand_;
    // Some C libraries scale in the x87 unit, whose rounding mode is the caller's. So these calls are exact, and only
    // the product rounds.
    int own = 0;
    const double fraction = std::frexp(significand_, &own);
    const int shift = std::clamp(own + exponent_ - exponent, -1100, 1100);
    return std::ldexp(fraction, shift / 2) * std::ldexp(1.0, shift - shift / 2);
  }

  double significand_;
  int exponent_;
};

}  // namespace lanewise
