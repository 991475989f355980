// The core of attention as exporters spell it out: a product, a softmax over its rows, and a product with that.
// Factors, masks, a softcap, casts, reshapes and the guard against NaN may stand between them.
#pragma once

#include <cmath>
#include <vector>

#include "matching/graph.h"

namespace lanewise_ep {

// A Where counts as a mask if it replaces scores by this number or a lower one.
constexpr double kHighestFilling = -1e30;

// A few such factors can be multiplied in any order without leaving the range of F32.
inline bool is_moderate(double factor) { return std::abs(factor) > 0x1p-24 && std::abs(factor) < 0x1p24; }

struct AttentionCore {
  std::vector<OnnxNodeId> chain;  // From the first product to the second. Empty if there is no first product.
  const char* flaw = nullptr;     // Why the chain cannot run as attention.
};

AttentionCore core_around(const Graph& graph, OnnxNodeId softmax);

// The node that alone reads the value's elements, if there is one. Some read only its shape or its type.
OnnxNodeId sole_reader(const Graph& graph, ValueId value);

// Whether the value is a size, a list of them, or a number that has been computed from them or is declared to be one.
bool is_small(const Graph& graph, ValueId value);

// The input of a Mul or Div that it multiplies by one number, or kNone.
ValueId scaled_input(const Graph& graph, const OnnxNode& node);

}  // namespace lanewise_ep
