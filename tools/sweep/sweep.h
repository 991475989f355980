// Takes one unary function through the F32 inputs, on every ISA.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "test/reference/unary.h"
#include "tools/sweep/tally.h"

namespace lanewise::sweep {

struct Options {
  std::vector<std::string> isas;  // The first runs on every input.
  uint32_t stride = 1;            // Between the mantissas tried, for each sign and exponent.
  uint32_t scalar_stride = 61;    // Unless it comes first, the scalar backend runs on one block in this many.
  bool fast_math = false;
  bool direct = false;  // Call the reference for every input.
};

// A peer's error over all inputs is often that of some far corner, so it is also measured on magnitudes in this range.
inline constexpr int kOrdinaryMinExponent = -14, kOrdinaryMaxExponent = 4;

struct Result {
  bool passed(const Options& options) const;

  test::UnaryFunction function;
  test::Tolerance tolerance;
  Findings findings;        // Over all ISAs.
  Occurrences differences;  // From the first ISA.
  std::optional<Findings> xnnpack, xnnpack_ordinary;
};

uint64_t input_count(const Options& options);

Result sweep(const test::UnaryFunction& function, const Options& options,
             const std::function<void(double fraction_done)>& progress);

}  // namespace lanewise::sweep
