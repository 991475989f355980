#include "test/support/every_path.h"

#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "test/support/float_mode.h"
#include "test/support/isa.h"
#include "test/support/low_thresholds.h"
#include "test/support/operator.h"
#include "test/support/threads.h"

namespace lanewise::test {
namespace {

enum class Workers : uint8_t { kNone, kPool, kExecutor };

struct Path {
  std::string isa;
  Workers workers;
  bool low_thresholds = false, unusual_mode = false, one_shot = false;
};

constexpr FloatMode kPathMode = *std::rbegin(kUnusualFloatModes);

std::string describe_path(const Path& path) {
  constexpr const char* kWorkers[] = {"", ", on a pool", ", on an executor that runs the last task first"};
  return path.isa + (path.one_shot ? ", as a one-shot" : "") + kWorkers[static_cast<size_t>(path.workers)] +
         (path.low_thresholds ? ", with low thresholds" : "") +
         (path.unusual_mode ? std::string(", rounding ") + kPathMode.name : "");
}

std::vector<Path> next_paths(bool has_one_shot) {
  std::vector<Path> paths;
  for (const std::string& isa : available_isas()) {
    paths.push_back({isa, Workers::kNone});
    paths.push_back({isa, Workers::kPool});
    paths.push_back({isa, Workers::kExecutor, /*low_thresholds=*/true});
  }
  const std::string best = paths.back().isa;
  // Waking a pool can take milliseconds on a busy machine, so only some of the small cases go there.
  static size_t calls = 0;
  if (calls++ % 64 == 0) paths.push_back({best, Workers::kPool, /*low_thresholds=*/true});
  paths.push_back({best, Workers::kExecutor, /*low_thresholds=*/false, /*unusual_mode=*/true});
  if (has_one_shot) {
    paths.push_back({best, Workers::kNone, /*low_thresholds=*/false, /*unusual_mode=*/true, /*one_shot=*/true});
    paths.push_back({best, Workers::kExecutor, /*low_thresholds=*/true, /*unusual_mode=*/true, /*one_shot=*/true});
  }
  return paths;
}

const Executor& path_executor() {
  static const Executor executor(1);
  return executor;
}

testing::AssertionResult succeeds_on(const Path& path, const std::function<lw_status(const Runner&)>& compute,
                                     const OneShot& one_shot) {
  static const ThreadPool pool = make_pool(3);
  const lw_executor* executor = path.workers == Workers::kExecutor ? path_executor().get() : nullptr;
  const Runner run = [&](lw_operator_t op) {
    if (executor != nullptr) return lw_run_operator_on(op, executor);
    return lw_run_operator(op, path.workers == Workers::kPool ? pool.get() : nullptr);
  };
  const ScopedIsa isa(path.isa);
  std::optional<ScopedLowThresholds> low;
  if (path.low_thresholds) low.emplace();
  const ScopedFloatMode mode(path.unusual_mode ? kPathMode : FloatMode{"to nearest", FE_TONEAREST, false});
  const lw_status status = path.one_shot ? one_shot(executor) : compute(run);
  if (!mode.intact()) return testing::AssertionFailure() << "the caller's floating-point mode was changed";
  return succeeds(status);
}

}  // namespace

testing::AssertionResult on_every_path(const std::function<lw_status(const Runner&)>& compute,
                                       const std::function<testing::AssertionResult()>& check,
                                       const OneShot& one_shot) {
  for (const Path& path : next_paths(one_shot != nullptr)) {
    testing::AssertionResult result = succeeds_on(path, compute, one_shot);
    if (result) result = check();
    if (!result) return result << "\n  on " << describe_path(path);
  }
  return testing::AssertionSuccess();
}

size_t tasks_run_on_every_path() { return path_executor().tasks_run(); }

}  // namespace lanewise::test
