#include "src/core/runtime/thresholds.h"

#include "src/core/runtime/cpu.h"

namespace lanewise {

Thresholds thresholds;

void fit_thresholds_to_chip() {
  const Chip chip = examine_chip();
  if (chip.kinds_of_core != 0) thresholds.task_cost.set(task_cost_for(chip.kinds_of_core > 1));
  if (chip.largest_cache_bytes != 0) thresholds.prefetched_bytes.set(chip.largest_cache_bytes);
}

}  // namespace lanewise
