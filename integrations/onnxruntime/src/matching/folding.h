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
//
// Where the node equals the pattern only for some shapes of x, it has attributes that bound them: min_rank and
// max_rank, and for the last axis min_width, max_width and even_width.
void fold_patterns(Graph& graph);

// Those bounds of a folded node.
class PatternBounds {
 public:
  explicit PatternBounds(const OnnxNode& node);
  bool admit(const Shape& x) const;

 private:
  int64_t min_rank_, max_rank_, min_width_, max_width_;
  bool needs_even_width_;
};

}  // namespace lanewise_ep
