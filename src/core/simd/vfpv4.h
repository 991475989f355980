// 32-bit Arm with VFPv4: the scalar backend, compiled for a CPU that has a fused multiply-add.
#pragma once

#include "src/core/simd/scalar.h"
