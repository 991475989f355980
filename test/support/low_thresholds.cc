#include "test/support/low_thresholds.h"

#include <lanewise.h>

#include <utility>

#include "src/core/runtime/thresholds.h"

namespace lanewise::test {
namespace {

void swap_thresholds() {
#ifndef LANEWISE_SHARED_LIBRARY
  lw_isa_name();  // The first call fits the thresholds to the chip, and would undo the swap if it came later.
  static std::pair<AdjustableSize*, size_t> others[] = {{&thresholds.task_cost, 256},
                                                        {&thresholds.shared_cost, 512},
                                                        {&thresholds.streamed_bytes, 64},
                                                        {&thresholds.prefetched_bytes, 64}};
  for (auto& [threshold, other] : others) threshold->set(std::exchange(other, *threshold));
#endif
}

}  // namespace

bool can_lower_thresholds() {
#ifdef LANEWISE_SHARED_LIBRARY
  return false;
#else
  return true;
#endif
}

ScopedLowThresholds::ScopedLowThresholds() { swap_thresholds(); }
ScopedLowThresholds::~ScopedLowThresholds() { swap_thresholds(); }

}  // namespace lanewise::test
