// One or more operators of every family behind one interface, for the rules that all must keep.
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <vector>

#include "test/support/guarded_buffer.h"
#include "test/support/nc_operation.h"

namespace lanewise::test {

// Enough memory for any job on rows x channels elements. The input reads as ordinary positive numbers in every type,
// so it also serves as second operand, scales and weights.
struct Tensors {
  Tensors(size_t row_count, size_t channel_count, uint64_t seed = 0);

  // All that a run has written.
  Bytes results() const;
  void clear_results() const;

  size_t rows, channels;
  GuardedBuffer input, output, side_output;
};

// No step allocates anything itself.
struct Job {
  const char* name;
  const char* family;  // As in lw_create_<family>.
  lw_status (*create)(lw_operator_t* op_out);
  lw_status (*reshape)(lw_operator_t op, size_t rows, size_t channels);
  lw_status (*setup)(lw_operator_t op, const void* input, void* output, void* side_output);

  lw_status bind(lw_operator_t op, const Tensors& tensors) const {
    return setup(op, tensors.input.data(), tensors.output.data(), tensors.side_output.data());
  }
  // An operator that is ready to run.
  Operator prepare(const Tensors& tensors) const;
  // By a new operator on this thread. The tensors' results are clear afterwards.
  Bytes expected_results(const Tensors& tensors) const;
};

const std::vector<Job>& jobs();

inline void PrintTo(const Job& job, std::ostream* out) { *out << job.name; }

#define LANEWISE_FOR_EVERY_JOB(suite) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(jobs()), testing::PrintToStringParamName())

}  // namespace lanewise::test
