// The method: check each contender's output, then time them in turn and keep each one's best.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/tensor.h"

namespace lanewise::bench {

// One call of an operator that is set up.
using Run = std::function<void()>;

// Work to time, and how to tell that it was done.
struct Job {
  Run run;
  size_t elements;
  std::vector<Tensor> inputs;
  Tensor output;
  // The real value of an output element; NaN leaves it unchecked.
  std::function<double(size_t index)> expected;

  // The same work on the same buffers, done by other code; nothing if `other` is empty.
  [[nodiscard]] std::optional<Job> done_by(Run other) const;
};

// The peer is another library, or Lanewise itself under the conditions that a cell is measured against.
struct Race {
  Job lanewise;
  std::optional<Job> peer = {};
  std::string peer_name = {};
};

// Best times, in nanoseconds per element.
struct Result {
  double lanewise;
  std::optional<double> peer;
  double memcpy;
};

// Throws std::runtime_error if an output is wrong.
Result measure(const Race& race);

// Throws std::runtime_error with Lanewise's message, unless the call succeeded.
void check(lw_status status);

// Owns a Lanewise operator, and is the Run that calls it.
class Operator {
 public:
  template <class Create, class... Arguments>
  explicit Operator(Create create, Arguments... arguments) {
    lw_operator_t op = nullptr;
    check(create(arguments..., &op));
    op_.reset(op, lw_delete_operator);
  }

  [[nodiscard]] lw_operator_t get() const { return op_.get(); }
  void use_threads(size_t threads);

  void operator()() const {
    if (const lw_status status = lw_run_operator(op_.get(), pool_.get()); status != lw_status_success) check(status);
  }

 private:
  std::shared_ptr<lw_operator> op_;
  std::shared_ptr<pthreadpool> pool_;
};

}  // namespace lanewise::bench
