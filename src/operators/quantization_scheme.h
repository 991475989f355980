// A scheme applied to tensors: which scale each element takes.
#pragma once

#include "src/runtime/loop_nest.h"

namespace lanewise {

// Their positions in a Dimension's strides.
enum ScaledOperand : size_t { kOutput, kInput, kScales, kZeroPoints };

// All but the zero point type, which depends on the codes.
lw_status check_scheme(const lw_scheme* scheme);

// A short last group has loops of its own.
enum class Part { kWholeGroups, kLastGroup };
inline constexpr Part kParts[] = {Part::kWholeGroups, Part::kLastGroup};

class ScaledTensors {
 public:
  struct Types {
    lw_datatype input, output;
  };

  lw_status reshape(const lw_scheme& scheme, Types types, Access scale_access, const lw_layout* input_layout,
                    const lw_layout* scale_layout, const lw_layout* output_layout);

  // Gives `between` the loops that go from one scale to another, and `within` those over the elements of one scale.
  // They may be one nest. Neither is planned yet.
  void find_loops(Part part, LoopNest& between, LoopNest& within) const;

  Tensor input, scales, zero_points, output;  // A symmetric scheme's zero points are empty.

 private:
  lw_status match_scales(const Shape& expected, const Shape& groups);

  size_t group_sizes_[LW_MAX_RANK];       // Along each axis, how many neighbours share a scale; SIZE_MAX for all.
  ptrdiff_t scale_strides_[LW_MAX_RANK];  // By the axes of the input.
};

}  // namespace lanewise
