// A scheme applied to tensors: which scale each element takes.
#pragma once

#include "src/core/engine/loop_nest.h"
#include "src/core/runtime/tensor.h"

namespace lanewise {

// Their indices in a program. A symmetric scheme has no zero points.
enum ScaledTensor : size_t { kOutput, kInput, kScales, kZeroPoints, kScaledTensors };

// All but the zero point type, which depends on the codes.
lw_status check_scheme(const lw_scheme* scheme);

// Where the group size does not divide the axis, the short last groups need loops, and a plan, of their own.
enum class Groups { kWhole, kShortLast };
inline constexpr Groups kBothGroups[] = {Groups::kWhole, Groups::kShortLast};

class ScaledTensors {
 public:
  struct Types {
    lw_datatype input, output;
  };

  lw_status reshape(const lw_scheme& scheme, Types types, Access scale_access, const lw_layout* input_layout,
                    const lw_layout* scale_layout, const lw_layout* output_layout);

  const Tensor& operator[](size_t index) const { return tensors_[index]; }
  const Tensor* all() const { return tensors_; }
  size_t count() const { return count_; }

  bool has(Groups groups) const { return groups == Groups::kWhole || has_last_group_; }

  // Gives `between` the loops that go from one scale to another, and `within` those over the elements of one scale.
  // They may be one nest. Neither is arranged yet.
  void find_loops(Groups groups, LoopNest& between, LoopNest& within) const;

 private:
  lw_status match_scales(const Shape& expected, const Shape& groups);

  Tensor tensors_[kScaledTensors];
  size_t count_;
  bool has_last_group_;
  size_t group_sizes_[LW_MAX_RANK];       // Along each axis, how many neighbours share a scale; SIZE_MAX for all.
  ptrdiff_t scale_strides_[LW_MAX_RANK];  // By the axes of the input.
};

}  // namespace lanewise
