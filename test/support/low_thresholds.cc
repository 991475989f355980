#include "test/support/low_thresholds.h"

#include <utility>

#include "src/core/runtime/thresholds.h"

namespace lanewise::test {
namespace {

void swap_thresholds() {
#ifndef LANEWISE_SHARED_LIBRARY
  static Thresholds other{/*task_cost=*/256, /*shared_cost=*/512, /*streamed_bytes=*/64, /*prefetched_bytes=*/64};
  std::swap(thresholds, other);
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
