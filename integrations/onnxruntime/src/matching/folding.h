// Exporters spell GELU, the norms and rotary embedding out in many small nodes. This puts them together again.
#pragma once

#include "matching/graph.h"

namespace lanewise_ep {

// Replaces each known pattern by one node of the domain "lanewise", unless something else reads a value inside it.
//
//   Gelu, GeluTanh, Silu (x)
//   LayerNorm, RmsNorm (x)       attributes axes (the first and the last) and epsilon
//   Affine (norm, scale, shift)
//   GuardedSoftmax (softmax)     zero where the softmax is NaN
//   Rotary (x, cos, sin)         attribute split, unless x is cut in half
void fold_patterns(Graph& graph);

}  // namespace lanewise_ep
