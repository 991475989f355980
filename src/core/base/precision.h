#pragma once

namespace lanewise {

// How accurate an approximation has to be: for an F32 result, or for one that is about to be rounded to 16 bits.
enum class Precision { kSingle, kHalf };

}  // namespace lanewise
