// Every name that LANEWISE_ONLY_OPERATORS takes, with a line for each family. The names are enumerators here, so that
// the compiler points out a misspelt one. This file adds no code to the library.
#include "src/binary/kinds.h"
#include "src/reduce/kinds.h"
#include "src/unary/kinds.h"

namespace lanewise::operator_names {

#define LW_NAME(name, ...) name,
// clang-format off
enum Name {
  attention,
  LW_BINARY_KINDS(LW_NAME)
  compare,
  fused,
  layer_norm, rms_norm,
  quantize, dequantize, dynamic_quantize,
  LW_REDUCE_KINDS(LW_NAME)
  select,
  softmax,
  LW_UNARY_KINDS(LW_NAME)
};
// clang-format on
#undef LW_NAME

#ifdef LANEWISE_ONLY_OPERATORS
[[maybe_unused]] constexpr Name kListed[] = {LANEWISE_ONLY_OPERATORS};
#endif

}  // namespace lanewise::operator_names
