// The method: check each contender's output, then time them in turn and keep each one's best.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bench/operator.h"
#include "bench/tensor.h"

namespace lanewise::bench {

// The real value of an output element; NaN leaves it unchecked, and an empty function all of them.
using Expected = std::function<double(size_t index)>;

// Work to time, and how to tell that it was done.
struct Job {
  Run run;
  size_t elements;
  std::vector<Tensor> inputs;
  Tensor output;
  Expected expected;
  std::vector<std::pair<Tensor, Expected>> more_outputs = {};
  double margins = 1;  // How many times the margin of one operator a float output may be off.

  // The same work on the same buffers, done by other code; nothing if `other` is empty.
  [[nodiscard]] std::optional<Job> done_by(Run other) const;
};

// The peer is another library, or Lanewise itself under the conditions that a cell is measured against.
struct Race {
  Job lanewise;
  std::optional<Job> peer = {};
  std::string peer_name = {};
};

// For an operator that memory should limit: its peer is a memcpy of the same traffic.
Race against_memcpy(const Job& job);

// Best times, in nanoseconds per element.
struct Result {
  double lanewise;
  std::optional<double> peer;
  double memcpy;
};

// Throws std::runtime_error if an output is wrong.
Result measure(const Race& race);

// In place of timing, for bench/model: after the same checks, runs Lanewise and then the peer once, each between calls
// of lanewise_trace_begin and lanewise_trace_end.
void trace(const Race& race);

}  // namespace lanewise::bench
