#include "tools/sweep/sweep.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "tools/sweep/block.h"
#include "tools/sweep/implementations.h"

namespace lanewise::sweep {
namespace {

constexpr uint32_t kMantissas = 1U << 23;
constexpr uint32_t kSignsAndExponents = 1U << 9;

uint32_t inputs_per_exponent(const Options& options) { return (kMantissas - 1) / options.stride + 1; }

class Sweeper {
 public:
  Sweeper(const test::UnaryFunction& function, const Options& options)
      : function_(function),
        flags_(options.fast_math ? LW_FLAG_FAST_MATH : 0),
        estimator_(function, options.direct),
        ours_(function.reference(), function.tolerance(lw_f32, flags_), Tally::Scope::kContract),
        xnnpack_(xnnpack_implementation(function, options.isas.front())),
        theirs_(function.reference(), function.tolerance(lw_f32), Tally::Scope::kErrorOnly),
        theirs_ordinary_(theirs_) {
    for (const std::string& isa : options.isas) {
      backends_.push_back(
          {lanewise_implementation(function, isa, flags_), isa == "scalar" ? options.scalar_stride : 1});
    }
  }

  void add_block(uint32_t first_bits, uint32_t stride, size_t count) {
    block_.fill(first_bits, stride, count);
    estimator_.estimate(block_);
    add_lanewise();
    if (xnnpack_) add_xnnpack();
    blocks_done_++;
  }

  Result result() const {
    Result result{function_, function_.tolerance(lw_f32, flags_), ours_.findings(), differences_, {}, {}};
    if (xnnpack_) {
      result.xnnpack = theirs_.findings();
      result.xnnpack_ordinary = theirs_ordinary_.findings();
    }
    return result;
  }

 private:
  struct Backend {
    Implementation run;
    uint32_t block_stride;
  };

  void add_lanewise() {
    backends_.front().run(block_, first_outputs_);
    ours_.add(block_, first_outputs_);
    for (size_t i = 1; i < backends_.size(); i++) {
      if (blocks_done_ % backends_[i].block_stride != 0) continue;
      backends_[i].run(block_, outputs_);
      const uint64_t before = differences_.count;
      count_differences(block_, first_outputs_, outputs_, differences_);
      if (differences_.count != before) ours_.add(block_, outputs_);
    }
  }

  void add_xnnpack() {
    xnnpack_(block_, outputs_);
    theirs_.add(block_, outputs_);
    const int exponent = std::ilogb(block_.inputs[0]);
    if (exponent >= kOrdinaryMinExponent && exponent < kOrdinaryMaxExponent) theirs_ordinary_.add(block_, outputs_);
  }

  Block block_;
  Floats first_outputs_{}, outputs_{};
  test::UnaryFunction function_;
  uint32_t flags_;
  uint32_t blocks_done_ = 0;
  Estimator estimator_;
  std::vector<Backend> backends_;
  Tally ours_;
  Occurrences differences_;
  Implementation xnnpack_;
  Tally theirs_, theirs_ordinary_;
};

}  // namespace

bool Result::passed(const Options& options) const {
  const auto happened = [](const Occurrences& occurrences) { return occurrences.count != 0; };
  return std::none_of(findings.faults.begin(), findings.faults.end(), happened) &&
         (options.fast_math || !happened(differences));
}

uint64_t input_count(const Options& options) { return uint64_t{kSignsAndExponents} * inputs_per_exponent(options); }

Result sweep(const test::UnaryFunction& function, const Options& options, const std::function<void(double)>& progress) {
  const auto sweeper = std::make_unique<Sweeper>(function, options);
  const uint32_t count = inputs_per_exponent(options);
  for (uint32_t top = 0; top < kSignsAndExponents; top++) {
    progress(static_cast<double>(top) / kSignsAndExponents);
    for (uint32_t done = 0; done < count; done += kBlockSize) {
      sweeper->add_block(top * kMantissas + done * options.stride, options.stride,
                         std::min<size_t>(kBlockSize, count - done));
    }
  }
  return sweeper->result();
}

}  // namespace lanewise::sweep
