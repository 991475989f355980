// Comparing one block of consecutive row-major elements, whatever the types and strides.
#pragma once

#include "src/compare/statistics.h"
#include "src/core/engine/casts.h"
#include "src/core/engine/plan.h"

namespace lanewise {

class BlockComparer {
 public:
  // Golden, then actual: their places in the loop nest too.
  static constexpr size_t kSides = 2;

  // With no tolerance, the stored bits decide what is a mismatch.
  lw_status configure(lw_format golden, lw_format actual, const lw_tolerance* tolerance);
  void plan(const Tensor& golden, const Tensor& actual);
  void bind(const void* golden, const void* actual) {
    data_[0] = golden;
    data_[1] = actual;
  }

  lw_datatype type(size_t side) const { return types_[side]; }
  bool is_bitwise() const { return is_bitwise_; }
  size_t block_size() const { return block_size_; }

  // Any number of elements.
  bool bits_differ(size_t begin, size_t end) const;

  // At most one block. What earlier blocks showed spares the kernels work, and changes no count or maximum of the
  // whole.
  Statistics measure(size_t begin, size_t count, const Statistics& earlier = {}) const;

 private:
  static constexpr size_t kBlockBytes = 8192;  // At the widened type. The four buffers then fit L1.
  struct Buffer {
    alignas(kCacheLine) char bytes[kBlockBytes];
  };

  // The cast of a block's stored elements to the type `widened_`.
  struct Widening {
    ProgramOf<2 + kMostCastNodes> program;
    PlanOf<1 + kMostCastNodes> plan;
    bool is_needed;
  };

  // One block of both sides: as stored, and as the type `widened_`.
  struct Pairs {
    size_t count;
    const void *stored[kSides], *widened[kSides];
  };

  lw_status plan_widening(size_t side, lw_format format);
  bool is_contiguous(size_t side, const Rectangle& rectangle) const;
  const void* fetch(size_t side, size_t begin, size_t count, Buffer& buffer) const;
  bool try_kernel(CompareKernels::SumPairs sum, const Pairs& pairs, const Statistics& earlier,
                  Statistics& result) const;
  Statistics measure_reals(Pairs pairs, Buffer (&buffers)[kSides], const Statistics& earlier) const;

  const CompareKernels* kernels_;
  MatchRule rule_;
  bool is_bitwise_;
  lw_datatype widened_;  // F32, F64 or a complex type.
  double mask_;          // The finite value that models put in masked attention scores: their type's lowest.
  size_t block_size_;
  lw_datatype types_[kSides];
  Widening widenings_[kSides];
  const void* data_[kSides];
  LoopNest nest_;
};

}  // namespace lanewise
