#include "src/core/base/datatype.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace lanewise {

const DatatypeInfo kDatatypes[kDatatypeCount] = {
    {"undefined", 0, lw_datatype_undefined, 0, 0, 0, 0},
    {"f32", 32, lw_f32, 23, -126, -FLT_MAX, FLT_MAX},
    {"f16", 16, lw_f16, 10, -14, -65504, 65504},
    {"bf16", 16, lw_bf16, 7, -126, -0x1.fep127, 0x1.fep127},
    {"f64", 64, lw_f64, 52, -1022, -DBL_MAX, DBL_MAX},
    {"c64", 64, lw_f32, 23, -126, -FLT_MAX, FLT_MAX},
    {"c128", 128, lw_f64, 52, -1022, -DBL_MAX, DBL_MAX},
    {"bool", 8, lw_bool, 0, 0, 0, 1},
    {"s8", 8, lw_s8, 0, 0, INT8_MIN, INT8_MAX},
    {"u8", 8, lw_u8, 0, 0, 0, UINT8_MAX},
    {"s16", 16, lw_s16, 0, 0, INT16_MIN, INT16_MAX},
    {"u16", 16, lw_u16, 0, 0, 0, UINT16_MAX},
    {"s32", 32, lw_s32, 0, 0, INT32_MIN, INT32_MAX},
    {"u32", 32, lw_u32, 0, 0, 0, UINT32_MAX},
    {"s64", 64, lw_s64, 0, 0, -0x1p63, 0x1p63},
    {"u64", 64, lw_u64, 0, 0, 0, 0x1p64},
    {"qs8", 8, lw_s8, 0, 0, INT8_MIN, INT8_MAX},
    {"qu8", 8, lw_u8, 0, 0, 0, UINT8_MAX},
    {"s4", 4, lw_s8, 0, 0, -8, 7},
    {"u4", 4, lw_u8, 0, 0, 0, 15},
    {"f8e4m3fn", 8, lw_f8e4m3fn, 3, -6, -448, 448},
    {"f8e5m2", 8, lw_f8e5m2, 2, -14, -57344, 57344},
};

double spacing(lw_datatype type, double magnitude) {
  const DatatypeInfo& grid = info(type);
  if (grid.mantissa_bits == 0) return 1;
  const int exponent = magnitude == 0 ? grid.min_exponent : std::max<int>(std::ilogb(magnitude), grid.min_exponent);
  return std::ldexp(1.0, exponent - grid.mantissa_bits);
}

namespace {

double round_up_within(lw_datatype type, double x, double lowest, double highest) {
  if (x > highest) return HUGE_VAL;
  if (x < lowest) return std::isinf(x) && kFloats.has(type) ? x : lowest;
  const double step = spacing(type, std::fabs(x));
  // The quotient of a tiny x may underflow.
  return x > 0 && x < step ? step : std::ceil(x / step) * step;
}

}  // namespace

double round_up_to(lw_datatype type, double x) {
  return round_up_within(type, x, info(type).lowest, info(type).highest);
}

double round_down_to(lw_datatype type, double x) {
  return -round_up_within(type, -x, -info(type).highest, -info(type).lowest);
}

}  // namespace lanewise

const char* lw_datatype_name(lw_datatype datatype) {
  return static_cast<unsigned>(datatype) < lanewise::kDatatypeCount ? lanewise::info(datatype).name : nullptr;
}

size_t lw_datatype_bits(lw_datatype datatype) {
  return lw_datatype_name(datatype) != nullptr ? lanewise::info(datatype).bits : 0;
}
