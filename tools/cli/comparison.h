// The comparison of two tensors of one shape.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "lanewise.hpp"
#include "tools/cli/operand.h"
#include "tools/cli/progress.h"
#include "tools/cli/report.h"

namespace lanewise::cli {

bool is_complex(lw_datatype datatype);

// What torch.testing.assert_close allows between these types.
lw_tolerance default_tolerance(lw_datatype golden, lw_datatype actual);

class Comparison {
 public:
  // No tolerance means bit for bit. Complex tensors are compared as real ones with a last axis of 2.
  Comparison(const Operand& golden, const Operand& actual, const std::optional<lw_tolerance>& tolerance);

  Measurement measure(Progress& progress);

  // The first `count` mismatches, in row-major order.
  std::vector<Difference> first_differences(const Measurement& measurement, size_t count);

 private:
  // A box of elements that are consecutive in row-major order.
  struct Region {
    size_t first;
    io::Shape dims;
  };

  void bind(const Region& region, lw_compare_report* statistics);
  void search(const Region& region, size_t first_mismatch, size_t count, std::vector<Difference>& found);

  Operand golden_, actual_;
  io::Shape dims_;  // For coordinates. The operands are flat if this has more dimensions than the library takes.
  std::optional<lw_tolerance> tolerance_;
  lw::PrecisionCompare op_;
  uint32_t verdict_ = LW_COMPARE_MATCH;
};

}  // namespace lanewise::cli
