// The library splits a job into tasks, prefetches and uses streaming stores only past sizes that few tests can afford.
#pragma once

namespace lanewise::test {

// False for a shared library, which hides its thresholds. ScopedLowThresholds does nothing then.
bool can_lower_thresholds();

// During its life, tensors of a few dozen elements count as large. It does not nest, and no operator may be running
// when it starts or ends.
class ScopedLowThresholds {
 public:
  ScopedLowThresholds();
  ScopedLowThresholds(const ScopedLowThresholds&) = delete;
  ScopedLowThresholds& operator=(const ScopedLowThresholds&) = delete;
  ~ScopedLowThresholds();
};

}  // namespace lanewise::test
