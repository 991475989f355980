// The kernels that the engine puts around a family's own, of which each ISA has a table, and their parameters.
#pragma once

#include "src/core/base/elements.h"
#include "src/core/base/isa_list.h"
#include "src/core/base/kernel.h"
#include "src/core/base/trimming.h"

namespace lanewise {

// The parameters of a clamp. Integer limits are cut to the kernel's type.
struct RealLimits {
  double low, high;
};
struct IntegerLimits {
  uint64_t low, high;
};

struct CastKernels {
  size_t lanes;  // Of F32, in a register.

  // By the types of input and output. Most go to or from F32, F64 or S32, and casts.cc chains those into the others. A
  // cast to or from a quantized type takes its Quantization.
  Kernel cast[kDatatypeCount][kDatatypeCount];
  Kernel to_odd_f32[kDatatypeCount];  // From the wide types. It rounds to odd, so that a second rounding is right.
  Kernel clamp[kDatatypeCount];

  Kernel move[kSizeClasses];  // Copies between any strides, so it also gathers, scatters, transposes and fills.
  Kernel stream;              // Copies with non-temporal stores. Null where the CPU chooses those by itself.
  void (*finish_streams)();   // The fence after such stores.

  // These convert between packed 4-bit codes and one code to a byte. A code has no address of its own, so its operand
  // is laid out as if each code took a byte. A third operand gives the tensor's start, and the difference of the two is
  // the code's index. Packing preserves the other half of a byte that it writes only in part.
  Kernel unpack_signed, unpack_unsigned, pack;
};

}  // namespace lanewise
