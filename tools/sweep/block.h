// A run of evenly spaced F32 inputs, and quick estimates of a function's true results on it.
//
// Calling libm in double for each of 2^32 inputs takes minutes a function. But over a few thousand neighbouring floats
// a function is a cubic to well within an F32 ULP, so nine calls do for a block. The estimates only pick out the
// results that could be the worst or a violation: each of those is then judged against the reference itself.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "test/reference/unary.h"

// The tool is built for the baseline CPU, so its hot loops come in one copy for each vector width.
#if defined(__x86_64__) && defined(__GLIBC__)
#define LANEWISE_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define LANEWISE_VECTORISED
#endif

namespace lanewise::sweep {

inline constexpr size_t kBlockSize = 2048;
// An estimate is within this many F32 ULPs of the reference.
inline constexpr double kEstimateError = 0x1p-9;
// Errors count infinity as this.
inline constexpr double kOverflow = 0x1p128;

// With room for a peer that reads past the end.
struct alignas(64) Floats : std::array<float, kBlockSize + 64> {};
struct alignas(64) Doubles : std::array<double, kBlockSize> {};

struct Block {
  // The inputs must share one sign and exponent.
  void fill(uint32_t first_bits, uint32_t stride, size_t input_count);

  size_t count = 0;
  Floats inputs{};
  Doubles estimates{};  // Within +-kOverflow, or NaN.
};

class Estimator {
 public:
  // With `direct`, or for a correctly rounded function, each estimate is a call of the reference.
  Estimator(const test::UnaryFunction& function, bool direct);

  void estimate(Block& block);

 private:
  double reference_at(const Block& block, size_t index) const;
  bool interpolate(Block& block) const;
  void add_angles(Block& block);

  test::RealFunction reference_;
  lw_unary_kind kind_;
  bool direct_;
  double angle_step_ = 0;
  Doubles sines_{}, cosines_{};  // Of each multiple of angle_step_.
};

}  // namespace lanewise::sweep
