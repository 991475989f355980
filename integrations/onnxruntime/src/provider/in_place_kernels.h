// The runtime never lets a group write over its input, but it does let a single node's kernel. That saves a fifth of
// the time on a tensor beyond the caches, so the operators that often stand alone on large tensors have such kernels.
#pragma once

#include "provider/runtime.h"

namespace lanewise_ep {

// The flags are for their fused graphs, and must outlive the registry.
Ort::KernelRegistry in_place_kernels(uint32_t* flags);

}  // namespace lanewise_ep
