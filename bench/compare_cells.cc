#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "bench/cells.h"

namespace lanewise::bench {
namespace {

constexpr lw_tolerance kTolerance = {1e-5, 1e-3, 0};

// The tensors match, so that no contender can stop early. A report needs a tolerance and some error to sum.
Job compare_job(bool with_report) {
  const Tensor golden = random_tensor(format_of(lw_f32), kElements);
  const Tensor actual(golden.format(), kElements);
  for (size_t i = 0; i < kElements; ++i) actual.set(i, golden[i] * (with_report ? 1.0001 : 1));
  const Tensor verdict(format_of(lw_s32), 1);
  const auto report = with_report ? std::make_shared<lw_compare_report>() : nullptr;

  const lw_layout layout = {1, &kElements, nullptr};
  const Operator op(lw_create_precision_compare_nd, golden.format(), actual.format(),
                    with_report ? &kTolerance : nullptr, 0U);
  check(lw_reshape_precision_compare_nd(op.get(), &layout, &layout));
  check(lw_setup_precision_compare_nd(op.get(), golden.data(), actual.data(), verdict.data<uint32_t>(), report.get()));
  return {[op, report] { op(); }, kElements, {golden, actual}, verdict, [](size_t) { return LW_COMPARE_MATCH; }};
}

Race against_memcmp() {
  const Job job = compare_job(false);
  const auto by_memcmp = [golden = job.inputs[0], actual = job.inputs[1], verdict = job.output.data<uint32_t>()] {
    const bool same = std::memcmp(golden.data(), actual.data(), golden.bytes()) == 0;
    *verdict = same ? LW_COMPARE_MATCH : LW_COMPARE_MISMATCH;
  };
  return {job, job.done_by(by_memcmp), "memcmp"};
}

}  // namespace

void add_compare_cells(std::vector<Cell>& cells) {
  cells.push_back({{"compare", "f32", "bits"}, against_memcmp});
  cells.push_back({{"compare", "f32", "report"}, [] { return Race{compare_job(true)}; }});
}

}  // namespace lanewise::bench
