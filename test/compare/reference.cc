#include "test/compare/reference.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace lanewise::test {
namespace {

constexpr uint64_t kNone = UINT64_MAX;

// A double whose exponent never overflows or underflows, so that the statistics can be written as they are defined.
class Wide {
 public:
  Wide(double value = 0, int exponent = 0) {  // NOLINT(google-explicit-constructor): mixes with doubles.
    fraction_ = std::frexp(value, &exponent_);
    exponent_ = value == 0 ? kZeroExponent : exponent_ + exponent;
  }

  double value() const { return std::ldexp(fraction_, exponent_); }
  bool is_zero() const { return fraction_ == 0; }
  double log10() const { return std::log10(2 * fraction_) + (exponent_ - 1) * std::log10(2.0); }
  Wide abs() const { return {std::fabs(fraction_), exponent_}; }
  Wide sqrt() const { return {std::sqrt(std::ldexp(fraction_, exponent_ % 2)), exponent_ / 2}; }

  friend Wide operator+(Wide a, Wide b) {
    const int top = std::max(a.exponent_, b.exponent_);
    return {std::ldexp(a.fraction_, a.exponent_ - top) + std::ldexp(b.fraction_, b.exponent_ - top), top};
  }
  friend Wide operator-(Wide a, Wide b) { return a + Wide(-b.fraction_, b.exponent_); }
  friend Wide operator*(Wide a, Wide b) { return {a.fraction_ * b.fraction_, a.exponent_ + b.exponent_}; }
  friend Wide operator/(Wide a, Wide b) { return {a.fraction_ / b.fraction_, a.exponent_ - b.exponent_}; }
  friend bool operator<=(Wide a, Wide b) { return (a - b).fraction_ <= 0; }

 private:
  static constexpr int kZeroExponent = -100000;
  double fraction_;
  int exponent_ = 0;
};

bool is_finite(const Number& x) { return std::isfinite(x.real) && std::isfinite(x.imaginary); }
bool is_same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

struct Sums {
  double pairs = 0;
  Wide largest_error, error, error_squared, golden_squared, actual_squared, product;
};

void finish(const Sums& sums, lw_compare_report& report) {
  report.max_absolute_error = sums.largest_error.value();
  report.mean_absolute_error = (sums.error / std::max(sums.pairs, 1.0)).value();
  report.rmse = (sums.error_squared / std::max(sums.pairs, 1.0)).sqrt().value();
  const Wide norms = (sums.golden_squared * sums.actual_squared).sqrt();
  const bool both_zero = sums.golden_squared.is_zero() && sums.actual_squared.is_zero();
  report.cosine_similarity = norms.is_zero() ? (both_zero ? 1 : 0) : (sums.product / norms).value();
  report.sqnr_db = sums.error.is_zero() ? INFINITY : 10 * (sums.golden_squared / sums.error_squared).log10();
}

void mark_broken(uint64_t first_pair, lw_compare_report& report) {
  report.worst = first_pair;
  report.max_absolute_error = report.max_relative_error = report.max_ulp_error = INFINITY;
  report.mean_absolute_error = report.rmse = INFINITY;
  report.sqnr_db = -INFINITY;
  report.cosine_similarity = 0;
}

// Adds a finite pair to the statistics, and returns whether it is within the tolerance.
bool add_pair(size_t index, const Number& golden, const Number& actual, double step, const lw_tolerance& tolerance,
              Sums& sums, lw_compare_report& report) {
  const auto modulus = [](Wide x, Wide y) { return y.is_zero() ? x.abs() : (x * x + y * y).sqrt(); };
  const Wide g = modulus(golden.real, golden.imaginary);
  const Wide a = modulus(actual.real, actual.imaginary);
  const Wide error = modulus((Wide(actual.real) - golden.real) + (actual.residue - golden.residue),
                             Wide(actual.imaginary) - golden.imaginary);
  if (!(error <= sums.largest_error)) {
    sums.largest_error = error;
    report.worst = index;
  }
  if (!g.is_zero()) report.max_relative_error = std::max(report.max_relative_error, (error / g).value());
  report.max_ulp_error = std::max(report.max_ulp_error, (error / step).value());
  sums.pairs++;
  sums.error = sums.error + error;
  sums.error_squared = sums.error_squared + error * error;
  sums.golden_squared = sums.golden_squared + g * g;
  sums.actual_squared = sums.actual_squared + a * a;
  sums.product = sums.product + Wide(golden.real) * actual.real + Wide(golden.imaginary) * actual.imaginary;
  return error <= tolerance.absolute + tolerance.relative * g || error <= Wide(tolerance.ulps) * step;
}

}  // namespace

lw_compare_report reference_report(const Tensor& golden, const Tensor& actual,
                                   const std::optional<lw_tolerance>& tolerance) {
  lw_compare_report report{};
  report.elements = golden.size();
  report.first_mismatch = report.worst = kNone;
  Sums sums;
  uint64_t first_broken = kNone;
  for (size_t i = 0; i < golden.size(); i++) {
    const Number g = golden.number(i);
    const Number a = actual.number(i);
    report.golden_nonfinite += is_finite(g) ? 0 : 1;
    report.actual_nonfinite += is_finite(a) ? 0 : 1;
    bool matches = is_same(g.real, a.real) && is_same(g.imaginary, a.imaginary);
    if (is_finite(g) && is_finite(a)) {
      const double part = std::max(std::fabs(g.real), std::fabs(g.imaginary));
      const double step =
          is_quantized(actual.type()) ? actual.format().scale : ulp(component_type(actual.type()), part);
      matches = add_pair(i, g, a, step, tolerance.value_or(lw_tolerance{}), sums, report);
    } else if (!matches) {
      first_broken = std::min<uint64_t>(first_broken, i);
    }
    if (tolerance ? !matches : golden.element(i) != actual.element(i)) {
      report.mismatches++;
      report.first_mismatch = std::min<uint64_t>(report.first_mismatch, i);
    }
  }
  finish(sums, report);
  if (first_broken != kNone) mark_broken(first_broken, report);
  return report;
}

}  // namespace lanewise::test
