// Runs lw_unary_convert on every path and judges its output.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstdint>
#include <optional>

#include "test/support/every_path.h"
#include "test/support/random.h"
#include "test/support/tensor.h"

namespace lanewise::test {

struct Cast {
  uint32_t flags = 0;
  std::optional<lw_range> range = std::nullopt;
};

inline bool is_allowed(lw_datatype from, lw_datatype to) {
  return !is_complex(from) || is_complex(to) || to == lw_bool;
}

// The tensors are [batch_size, channels], with a stride of 1 along the channels.
lw_status run_cast(const Cast& cast, const Tensor& input, const Tensor& output, const Runner& run = run_here);

// The output has the bits of `expected`, and its gaps are left alone.
testing::AssertionResult gives(const Cast& cast, const Tensor& input, const Tensor& expected);

// Writes the reference's results to `output`, and expects them.
testing::AssertionResult matches_reference(const Cast& cast, const Tensor& input, const Tensor& output);

// Awkward values, and values at or just beside the points where the result in `target` changes.
void fill_near_boundaries(Random& random, const Tensor& input, lw_datatype target);

}  // namespace lanewise::test
