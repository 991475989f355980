// An operation is a kernel with its parameters, and with the role that tells the engine which operands it accepts.
#pragma once

#include <cstdint>

#include "src/core/base/kernel.h"

namespace lanewise {

enum class Role : uint8_t {
  kLoad,         // Its value is a tensor. It has no kernel.
  kConstant,     // Its value is its own params. It has no kernel.
  kStore,        // Writes a value to a tensor. Its kernel is a move, which takes any strides.
  kElementwise,  // Each input's columns must be contiguous, unless one of its Forms takes that input broadcast.
  kAnyStrides,   // Elementwise too. Each input may be contiguous or broadcast, which the kernel tells by its stride.
  kReduction,    // Takes each row of its first input to a few values. Any other inputs have one value for each row.
  kRowFunction,  // See RowFunction.
};

struct Operation {
  // These take the parameters in their own type, and so construct them in place. Copying a Params that was just written
  // field by field would stall store forwarding, which is measurable in a small one-shot call.
  template <class T = Params>
  LW_INLINE static Operation elementwise(Kernel kernel, const T& params) {
    return {kernel, {}, params, Role::kElementwise};
  }
  template <class T = Params>
  LW_INLINE static Operation elementwise(const Forms& forms, const T& params) {
    return {forms.elementwise, {&forms}, params, Role::kElementwise};
  }

  static Operation any_strides(Kernel kernel, const Params& params) { return {kernel, {}, params, Role::kAnyStrides}; }
  static Operation store(Kernel move) { return {move, {}, {}, Role::kStore}; }
  static Operation along_rows(const Reduction& reduction, const Params& params) {
    Operation operation = {reduction.along_rows, {}, params, Role::kReduction};
    operation.reduction = &reduction;
    return operation;
  }
  static Operation along_rows(const RowFunction& function, const Params& params) {
    Operation operation = {function.whole_rows, {}, params, Role::kRowFunction};
    operation.row_function = &function;
    return operation;
  }

  bool works_along_rows() const { return role == Role::kReduction || role == Role::kRowFunction; }
  bool works_in_place() const {
    return role == Role::kElementwise || role == Role::kAnyStrides || role == Role::kRowFunction;
  }

  // Picks the kernel of an elementwise operation. On entry, bit i of `*broadcast` says that input i has one value for
  // each row. On return, only the bits of the inputs that the kernel accepts in that form are set; the caller must
  // expand the others.
  LW_INLINE Kernel kernel_for(size_t input_count, uint32_t* broadcast) const {
    if (*broadcast == 0 || role == Role::kAnyStrides) return kernel;
    const uint32_t first = 1, rest = (1U << input_count) - 2;
    if (forms != nullptr && forms->rest_per_row != nullptr && (*broadcast & rest) == rest) {
      *broadcast = rest;
      return forms->rest_per_row;
    }
    const bool takes_first = forms != nullptr && forms->first_per_row != nullptr && (*broadcast & first) != 0;
    *broadcast = takes_first ? first : 0;
    return takes_first ? forms->first_per_row : kernel;
  }

  Kernel kernel;         // The one for whole rows of contiguous operands.
  union {                // By role.
    const Forms* forms;  // May be null.
    const Reduction* reduction;
    const RowFunction* row_function;
  };
  Params params;
  Role role;
  bool can_stream = false;  // Whether the kernel honours Tile::streams.
};

}  // namespace lanewise
