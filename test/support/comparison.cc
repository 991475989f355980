#include "test/support/comparison.h"

#include "test/support/operator.h"

namespace lanewise::test {

lw_status run_comparison(const Tensor& golden, const Tensor& actual, const std::optional<lw_tolerance>& tolerance,
                         uint32_t* verdict, lw_compare_report* report, const Runner& run) {
  Operator op;
  lw_status status =
      lw_create_precision_compare_nd(golden.format(), actual.format(), tolerance ? &*tolerance : nullptr, 0, op.out());
  if (status != lw_status_success) return status;
  status = lw_reshape_precision_compare_nd(op, golden.layout().get(), actual.layout().get());
  if (status != lw_status_success) return status;
  status = lw_setup_precision_compare_nd(op, golden.data(), actual.data(), verdict, report);
  return status == lw_status_success ? run(op) : status;
}

}  // namespace lanewise::test
