// What the one-shot calls of `lanewise run` share.
#pragma once

#include <limits>

#include "lanewise.h"
#include "tools/cli/commands.h"
#include "tools/cli/operand.h"
#include "tools/cli/workers.h"

namespace lanewise::cli {

// Calls a one-shot with these arguments and the two that end each of them: the flags and an executor. The threads are
// gone on return, so a signal that comes while a file is written finds only the thread that writes it.
template <typename OneShot, typename... Arguments>
void launch(const RunOptions& run, OneShot* one_shot, const Arguments&... arguments) {
  Workers workers(run.threads);
  check(one_shot(arguments..., run.flags, &workers.executor()));
}

// --output-min and --output-max, as an argument: NULL if there is neither.
class OutputRange {
 public:
  explicit OutputRange(const RunOptions& run)
      : is_given_(run.output_min || run.output_max),
        range_{run.output_min.value_or(-kInfinity), run.output_max.value_or(kInfinity)} {}
  operator const lw_range*() const { return is_given_ ? &range_ : nullptr; }

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  bool is_given_;
  lw_range range_;
};

}  // namespace lanewise::cli
