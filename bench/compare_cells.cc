#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "bench/cells.h"

namespace lanewise::bench {
namespace {

constexpr lw_tolerance kTolerance = {1e-5, 1e-3, 0};

// The tensors must match, so that no contender can stop early.
Job compare_job(const Tensor& golden, const Tensor& actual, const lw_tolerance* tolerance, bool with_report) {
  const Tensor verdict(format_of(lw_s32), 1);
  const auto report = with_report ? std::make_shared<lw_compare_report>() : nullptr;
  const size_t size = golden.size();
  const lw_layout layout = {1, &size, nullptr};
  const Operator op(lw_create_precision_compare_nd, golden.format(), actual.format(), tolerance, 0U);
  op.step(lw_reshape_precision_compare_nd, &layout, &layout);
  op.step(lw_setup_precision_compare_nd, golden.data(), actual.data(), verdict.data<uint32_t>(), report.get());
  return {[op, report] { op(); }, kElements, {golden, actual}, verdict, [](size_t) { return LW_COMPARE_MATCH; }};
}

// The elements of F32 attention scores that hold a mask, on both sides.
struct Masking {
  const char* name;
  bool (*covers)(size_t index);
  double mask;
};

bool is_past_diagonal(size_t index) { return index % 256 > index / 256; }

constexpr Masking kUnmasked = {"", [](size_t) { return false; }, 0};
constexpr Masking kMaskings[] = {{"one_in_2048", [](size_t index) { return index % 2048 == 0; }, -HUGE_VAL},
                                 {"causal", is_past_diagonal, -HUGE_VAL},
                                 {"causal_lowest", is_past_diagonal, -FLT_MAX}};

// A report needs some error to sum.
Job report_job(const Masking& masking) {
  const Tensor golden = random_tensor(format_of(lw_f32), kElements);
  const Tensor actual(golden.format(), kElements);
  for (size_t i = 0; i < kElements; ++i) {
    if (masking.covers(i)) golden.set(i, masking.mask);
    actual.set(i, golden[i] * (masking.covers(i) ? 1 : 1.0001));
  }
  return compare_job(golden, actual, &kTolerance, true);
}

// The bytes of kElements ordinary F32 values on each side, read as F32 or as C64, and compared bit for bit.
Job bits_job(lw_datatype datatype, bool with_report) {
  const Tensor values = random_tensor(format_of(lw_f32), kElements);
  const auto copy = [&] {
    const Tensor tensor(format_of(datatype), kElements * 32 / lw_datatype_bits(datatype));
    std::memcpy(tensor.data(), values.data(), values.bytes());
    return tensor;
  };
  return compare_job(copy(), copy(), nullptr, with_report);
}

Job integer_job(int64_t least) {
  const Tensor golden(format_of(lw_s64), kElements), actual(golden.format(), kElements);
  for (size_t i = 0; i < kElements; ++i) {
    golden.data<int64_t>()[i] = least + static_cast<int64_t>(i * i);
    actual.data<int64_t>()[i] = golden.data<int64_t>()[i] + 3;
  }
  return compare_job(golden, actual, &kTolerance, true);
}

Race against_memcmp() {
  const Job job = bits_job(lw_f32, false);
  const auto by_memcmp = [golden = job.inputs[0], actual = job.inputs[1], verdict = job.output.data<uint32_t>()] {
    const bool same = std::memcmp(golden.data(), actual.data(), golden.bytes()) == 0;
    *verdict = same ? LW_COMPARE_MATCH : LW_COMPARE_MISMATCH;
  };
  return {job, job.done_by(by_memcmp), "memcmp"};
}

}  // namespace

void add_compare_cells(std::vector<Cell>& cells) {
  cells.push_back({{"compare", "f32", "bits"}, against_memcmp});
  cells.push_back({{"compare", "f32", "report"}, [] { return Race{report_job(kUnmasked)}; }});
  for (const Masking& masking : kMaskings) {
    cells.push_back({{"compare", "f32", masking.name},
                     [masking] { return Race{report_job(masking), report_job(kUnmasked), "usual data"}; }});
  }
  cells.push_back({{"compare", "c64", "report"},
                   [] { return Race{bits_job(lw_c64, true), bits_job(lw_f32, true), "its bytes as F32"}; }});
  cells.push_back({{"compare", "s64", "large"},
                   [] { return Race{integer_job(int64_t{1} << 60), integer_job(1 << 20), "small values"}; }});
}

}  // namespace lanewise::bench
