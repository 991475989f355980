// The C++ type of each lw_datatype.
#pragma once

#include <tuple>

#include "lanewise.h"
#include "src/base/elements.h"
#include "src/simd/target.h"

namespace lanewise::LW_ISA {

// In the order of the enum.
template <lw_datatype kType>
using Stored =
    std::tuple_element_t<kType, std::tuple<void, float, Half, BFloat, double, Complex<float>, Complex<double>, Boolean,
                                           int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t,
                                           Quantized<int8_t>, Quantized<uint8_t>, void, void, E4M3, E5M2>>;

// Calls visit(type) for each of the types, as a constant.
template <lw_datatype... kTypes, class Visit>
constexpr void for_types(Visit visit) {
  (visit(std::integral_constant<lw_datatype, kTypes>()), ...);
}

}  // namespace lanewise::LW_ISA
