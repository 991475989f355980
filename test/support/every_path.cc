#include "test/support/every_path.h"

#include <iterator>
#include <string>

#include "test/support/float_mode.h"
#include "test/support/isa.h"
#include "test/support/operator.h"
#include "test/support/threads.h"

namespace lanewise::test {

testing::AssertionResult on_every_path(const std::function<lw_status(const Runner&)>& compute,
                                       const std::function<testing::AssertionResult()>& check) {
  static const ThreadPool pool = make_pool(3);
  const Runner run_on_pool = [](lw_operator_t op) { return lw_run_operator(op, pool.get()); };
  const auto judge = [&](lw_status status) { return status == lw_status_success ? check() : succeeds(status); };

  for (const std::string& name : available_isas()) {
    const ScopedIsa isa(name);
    if (auto result = judge(compute(run_here)); !result) return result << "\n  on " << name;
    if (auto result = judge(compute(run_on_pool)); !result) return result << "\n  on " << name << " with a pool";
  }

  const FloatMode mode = *std::rbegin(kUnusualFloatModes);
  const Executor executor(1);
  lw_status status = lw_status_success;
  {
    const ScopedFloatMode scope(mode);
    status = compute([&](lw_operator_t op) { return lw_run_operator_on(op, executor.get()); });
    if (!scope.intact()) return testing::AssertionFailure() << "the caller's floating-point mode was changed";
  }
  if (auto result = judge(status); !result) return result << "\n  on an executor, rounding " << mode.name;
  return testing::AssertionSuccess();
}

}  // namespace lanewise::test
