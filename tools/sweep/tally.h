// The largest error and the violations among one implementation's results.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "test/reference/tolerance.h"
#include "tools/sweep/block.h"

namespace lanewise::sweep {

// How often something happened, and the first input at which it did.
struct Occurrences {
  void add(float input) {
    if (count++ == 0) first_input = input;
  }

  uint64_t count = 0;
  float first_input = 0;
};

struct Findings {
  double largest_error = 0;  // In ULPs, short of the true largest by less than 2 * kEstimateError.
  float worst_input = 0;
  std::array<Occurrences, static_cast<size_t>(test::Fault::kBound) + 1> faults{};  // By test::Fault.
};

class Tally {
 public:
  // A peer never promised our bounds, so for one only the error is measured, where neither side is NaN.
  enum class Scope { kContract, kErrorOnly };

  Tally(test::RealFunction reference, const test::Tolerance& tolerance, Scope scope)
      : reference_(std::move(reference)), tolerance_(tolerance), scope_(scope) {}

  void add(const Block& block, const Floats& outputs);
  const Findings& findings() const { return findings_; }

 private:
  test::RealFunction reference_;
  test::Tolerance tolerance_;
  Scope scope_;
  Findings findings_;
};

// Counts the inputs at which two implementations give different bits, other than those of two NaNs.
void count_differences(const Block& block, const Floats& a, const Floats& b, Occurrences& differences);

}  // namespace lanewise::sweep
