#include "tools/sweep/block.h"

#include <algorithm>
#include <cmath>

#include "test/reference/codec.h"

namespace lanewise::sweep {
namespace {

// In Newton's form, over an input's index in its block.
struct Cubic {
  std::array<double, 4> nodes, coefficients;

  double operator()(double i) const {
    const auto& c = coefficients;
    return c[0] + (i - nodes[0]) * (c[1] + (i - nodes[1]) * (c[2] + (i - nodes[2]) * c[3]));
  }
};

Cubic cubic_through(const std::array<double, 4>& nodes, std::array<double, 4> values) {
  for (size_t order = 1; order < 4; order++) {
    for (size_t k = 3; k >= order; k--) values[k] = (values[k] - values[k - 1]) / (nodes[k] - nodes[k - order]);
  }
  return {nodes, values};
}

LANEWISE_VECTORISED void count_up(uint32_t first_bits, uint32_t stride, uint32_t count, float* inputs) {
  for (uint32_t i = 0; i < count; i++) inputs[i] = test::bit_cast<float>(first_bits + i * stride);
}

LANEWISE_VECTORISED void evaluate(Cubic cubic, int count, double* estimates) {
  for (int i = 0; i < count; i++) estimates[i] = cubic(i);
}

// Returns the number of results so near to zero that the rounding of their terms may show.
LANEWISE_VECTORISED size_t combine(double a, const double* u, double b, const double* v, double near_zero, size_t count,
                                   double* estimates) {
  size_t cancelled = 0;
  for (size_t i = 0; i < count; i++) {
    estimates[i] = a * u[i] + b * v[i];
    cancelled += std::fabs(estimates[i]) < near_zero ? 1 : 0;
  }
  return cancelled;
}

}  // namespace

void Block::fill(uint32_t first_bits, uint32_t stride, size_t input_count) {
  count = input_count;
  count_up(first_bits, stride, static_cast<uint32_t>(count), inputs.data());
}

Estimator::Estimator(const test::UnaryFunction& function, bool direct)
    : reference_(function.reference()),
      kind_(function.kind),
      direct_(direct || function.tolerance(lw_f32).correctly_rounded()) {}

void Estimator::estimate(Block& block) {
  constexpr size_t kShortestWorthEstimating = 64;
  if (!direct_ && block.count >= kShortestWorthEstimating) {
    const float first = block.inputs[0];
    if ((kind_ == lw_unary_sin || kind_ == lw_unary_cos) && std::isfinite(first) && std::fabs(first) >= 1) {
      add_angles(block);
      return;
    }
    if (interpolate(block)) return;
  }
  for (size_t i = 0; i < block.count; i++) block.estimates[i] = reference_at(block, i);
}

double Estimator::reference_at(const Block& block, size_t index) const {
  return std::clamp(reference_(block.inputs[index]), -kOverflow, kOverflow);
}

// Fits a cubic at the four Chebyshev nodes. Its error peaks at the five points around them, so it is checked there,
// with a margin. A kink, a pole or a zero in the block fails that check.
bool Estimator::interpolate(Block& block) const {
  static constexpr std::array<double, 9> kPlaces = {0, 0.038, 0.146, 0.309, 0.5, 0.691, 0.854, 0.962, 1};
  std::array<double, 9> at{};
  std::array<double, 9> values{};
  for (size_t k = 0; k < kPlaces.size(); k++) {
    at[k] = std::floor(kPlaces[k] * static_cast<double>(block.count - 1));
    values[k] = reference_at(block, static_cast<size_t>(at[k]));
  }
  if (std::all_of(values.begin(), values.end(), [](double value) { return value == 0; })) {
    std::fill_n(block.estimates.begin(), block.count, values[0]);  // A cubic would lose the sign.
    return true;
  }
  const Cubic cubic = cubic_through({at[1], at[3], at[5], at[7]}, {values[1], values[3], values[5], values[7]});

  if (!std::all_of(values.begin(), values.end(), [](double value) { return std::isnan(value); })) {
    const double allowed = kEstimateError / 4 * std::min(test::ulp(lw_f32, values[0]), test::ulp(lw_f32, values[8]));
    for (size_t k = 0; k < kPlaces.size(); k += 2) {
      const bool fits = std::fabs(cubic(at[k]) - values[k]) <= allowed;
      if (!fits || std::signbit(values[k]) != std::signbit(values[0])) return false;
    }
  }
  evaluate(cubic, static_cast<int>(block.count), block.estimates.data());
  return true;
}

// Large inputs lie too far apart for a cubic, but f(x + d) = f(x) cos(d) + f'(x) sin(d) for both sin and cos, and all
// the blocks of one exponent have the same offsets d.
void Estimator::add_angles(Block& block) {
  const double first = block.inputs[0];
  const double step = block.inputs[1] - first;
  if (step != angle_step_) {
    angle_step_ = step;
    for (size_t i = 0; i < kBlockSize; i++) {
      sines_[i] = std::sin(static_cast<double>(i) * step);
      cosines_[i] = std::cos(static_cast<double>(i) * step);
    }
  }
  constexpr double kNearZero = 0x1p-16;
  const double slope = kind_ == lw_unary_sin ? std::cos(first) : -std::sin(first);
  const double value = reference_(first);
  if (combine(value, cosines_.data(), slope, sines_.data(), kNearZero, block.count, block.estimates.data()) == 0)
    return;
  for (size_t i = 0; i < block.count; i++) {
    if (std::fabs(block.estimates[i]) < kNearZero) block.estimates[i] = reference_at(block, i);
  }
}

}  // namespace lanewise::sweep
