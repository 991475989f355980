// Precision compare. A block is what a kernel sums in one call, and a stretch is the run of blocks that a thread takes.
// Both are fixed ranges of row-major indices, and their sums are added in order, so the report does not depend on
// strides or threads.
#include <atomic>

#include "src/compare/blocks.h"
#include "src/core/runtime/operator.h"

namespace lanewise {
namespace {

constexpr size_t kNone = SIZE_MAX;

// The statistics of some blocks, and the start of the block that holds each element which the report names.
struct Stretch {
  Statistics statistics;
  size_t first_mismatch = kNone, first_broken = kNone, worst = kNone;

  void append(const Stretch& next) {
    if (statistics.mismatches == 0) first_mismatch = next.first_mismatch;
    if (statistics.broken_pairs == 0) first_broken = next.first_broken;
    if (next.statistics.max_error > statistics.max_error) worst = next.worst;
    statistics.add(next.statistics);
  }
};

lw_status check_tolerance(const char* field, double value) {
  return value >= 0 ? kOk : refuse("tolerance.%s is %g: must not be negative or NaN", field, value);
}

lw_status check_same_format(lw_format golden, lw_format actual) {
  constexpr const char* kRule = "with no tolerance, the formats must be equal";
  if (golden.datatype != actual.datatype) {
    return refuse("golden.datatype is %s and actual.datatype is %s: %s", info(golden.datatype).name,
                  info(actual.datatype).name, kRule);
  }
  if (golden.scale == actual.scale && golden.zero_point == actual.zero_point) return kOk;
  return refuse("golden has scale %g and zero point %ld, and actual has %g and %ld: %s", golden.scale,
                static_cast<long>(golden.zero_point), actual.scale, static_cast<long>(actual.zero_point), kRule);
}

class Compare : public lw_operator {
 public:
  lw_status configure(lw_format golden, lw_format actual, const lw_tolerance* tolerance, uint32_t flags) {
    LW_TRY(check_kept(kCompare));
    const TypeSet types = kUnpackedReals | kNibbles | (tolerance == nullptr ? kComplexes : TypeSet());
    LW_TRY(check_format("golden", golden, types));
    LW_TRY(check_format("actual", actual, types));
    LW_TRY(check_flags(flags, 0));
    if (tolerance == nullptr) {
      LW_TRY(check_same_format(golden, actual));
    } else {
      LW_TRY(check_tolerance("absolute", tolerance->absolute));
      LW_TRY(check_tolerance("relative", tolerance->relative));
      LW_TRY(check_tolerance("ulps", tolerance->ulps));
    }
    return blocks_.configure(golden, actual, tolerance);
  }

  lw_status plan(const lw_layout* golden, const lw_layout* actual) {
    LW_TRY(read_layout("golden", golden, blocks_.type(0), Access::kRead, &golden_));
    LW_TRY(read_layout("actual", actual, blocks_.type(1), Access::kRead, &actual_));
    LW_TRY(check_same_shape(actual_, golden_));
    blocks_.plan(golden_, actual_);
    // A smaller stretch would not repay a thread's wake-up, and the cap on their number keeps the scratch constant.
    constexpr size_t kLeastStretch = size_t{1} << 15, kMostStretches = 256;
    stretch_size_ =
        round_up(larger(kLeastStretch, divide_round_up(golden_.count, kMostStretches)), blocks_.block_size());
    stretch_count_ = divide_round_up(golden_.count, stretch_size_);
    return reserve_scratch(*this, stretch_count_ * sizeof(Stretch));
  }

  lw_status bind(const void* golden, const void* actual, uint32_t* verdict, lw_compare_report* report) {
    blocks_.bind(golden, actual);
    verdict_ = verdict;
    report_ = report;
    if (verdict == nullptr) return missing("verdict_out");
    const auto check_result = [&](const char* name, const auto* result, Tensor& tensor) {
      constexpr size_t kBytes = sizeof(*result), kAlignment = alignof(decltype(*result));
      if (reinterpret_cast<uintptr_t>(result) % kAlignment != 0) {
        return refuse("%s is at %p: must be aligned to %zu bytes", name, static_cast<const void*>(result), kAlignment);
      }
      const lw_layout layout = {1, &kBytes, nullptr};
      LW_TRY(read_layout(name, &layout, lw_u8, Access::kWrite, &tensor));
      LW_TRY(check_overlap(tensor, result, golden_, golden, /*may_coincide=*/false));
      return check_overlap(tensor, result, actual_, actual, /*may_coincide=*/false);
    };
    LW_TRY(check_data(golden_, golden));
    LW_TRY(check_data(actual_, actual));
    Tensor verdict_bytes, report_bytes;
    LW_TRY(check_result("verdict_out", verdict, verdict_bytes));
    if (report == nullptr) return kOk;
    LW_TRY(check_result("report_out", report, report_bytes));
    return check_overlap(verdict_bytes, verdict, report_bytes, report, /*may_coincide=*/false);
  }

  lw_status compute(const Threads& threads) const {
    const bool differs = report_ == nullptr && blocks_.is_bitwise() ? compare_bits(threads) : compare_values(threads);
    *verdict_ = differs ? LW_COMPARE_MISMATCH : LW_COMPARE_MATCH;
    return kOk;
  }

 private:
  bool compare_bits(const Threads& threads) const {
    std::atomic<bool> differs(false);
    threads.split(golden_.count, element_size(golden_.type), blocks_.block_size(), [&](size_t begin, size_t end) {
      if (!differs.load(std::memory_order_relaxed) && blocks_.bits_differ(begin, end)) differs = true;
    });
    return differs;
  }

  bool compare_values(const Threads& threads) const {
    auto* stretches = static_cast<Stretch*>(scratch);
    threads.for_each(stretch_count_,
                     [&](size_t index) { new (stretches + index) Stretch(measure_stretch(index * stretch_size_)); });
    Stretch whole;
    in_default_float_mode([&] {
      for (size_t index = 0; index < stretch_count_; ++index) whole.append(stretches[index]);
      if (report_ != nullptr) *report_ = make_report(whole);
    });
    return whole.statistics.mismatches != 0;
  }

  Stretch measure_stretch(size_t begin) const {
    Stretch stretch;
    const size_t end = begin + smaller(stretch_size_, golden_.count - begin);
    for (size_t at = begin; at < end; at += blocks_.block_size()) {
      const size_t count = smaller(blocks_.block_size(), end - at);
      stretch.append({blocks_.measure(at, count, stretch.statistics), at, at, at});
    }
    return stretch;
  }

  // The kernels keep no indices. The first element of a block that has some property is found by halving.
  template <class Holds>
  uint64_t locate(size_t begin, Holds holds) const {
    for (size_t count = smaller(blocks_.block_size(), golden_.count - begin); count > 1;) {
      const size_t half = count / 2;
      const bool is_in_first = holds(blocks_.measure(begin, half));
      begin += is_in_first ? 0 : half;
      count = is_in_first ? half : count - half;
    }
    return begin;
  }

  lw_compare_report make_report(const Stretch& whole) const {
    const Statistics& total = whole.statistics;
    lw_compare_report report = {};
    total.describe(golden_.count, report);
    report.first_mismatch = report.worst = UINT64_MAX;
    if (total.mismatches != 0) {
      report.first_mismatch = locate(whole.first_mismatch, [](const Statistics& part) { return part.mismatches != 0; });
    }
    if (total.broken_pairs != 0) {
      report.worst = locate(whole.first_broken, [](const Statistics& part) { return part.broken_pairs != 0; });
    } else if (!total.max_error.is_zero()) {
      report.worst = locate(whole.worst, [&](const Statistics& part) { return !(total.max_error > part.max_error); });
    }
    return report;
  }

  BlockComparer blocks_;
  Tensor golden_, actual_;
  size_t stretch_size_, stretch_count_;
  uint32_t* verdict_;
  lw_compare_report* report_;
};

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_precision_compare_nd(lw_format golden, lw_format actual, const lw_tolerance* tolerance,
                                         uint32_t flags, lw_operator_t* op_out) {
  return create<Compare>(__func__, op_out, [&](Compare& op) { return op.configure(golden, actual, tolerance, flags); });
}

lw_status lw_reshape_precision_compare_nd(lw_operator_t op, const lw_layout* golden, const lw_layout* actual) {
  return reshape<Compare>(__func__, op, [&](Compare& self) { return self.plan(golden, actual); });
}

lw_status lw_setup_precision_compare_nd(lw_operator_t op, const void* golden, const void* actual, uint32_t* verdict_out,
                                        lw_compare_report* report_out) {
  return setup<Compare>(__func__, op,
                        [&](Compare& self) { return self.bind(golden, actual, verdict_out, report_out); });
}
