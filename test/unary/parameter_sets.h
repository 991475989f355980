// Named sweeps of a UnaryOperatorTester's settings.
#pragma once

#include <lanewise.h>

#include <functional>
#include <ostream>
#include <vector>

#include "test/unary/operator_tester.h"

namespace lanewise::test {

struct ParameterSet {
  using Visit = std::function<void()>;

  const char* name;
  // Gives a new tester each of the set's settings for the type in turn, and calls visit after each.
  void (*sweep)(UnaryOperatorTester& tester, lw_datatype type, const Visit& visit);
};

inline void PrintTo(const ParameterSet& set, std::ostream* out) { *out << set.name; }

// Batches and strides, each over channels 1 to 100.
std::vector<ParameterSet> shape_sets();
// For QS8 and QU8: limits, scales and zero points, each on all 256 codes.
std::vector<ParameterSet> quantization_sets();

}  // namespace lanewise::test
