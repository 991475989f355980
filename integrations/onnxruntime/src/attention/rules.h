// What each operator makes of the terms of an Evaluator.
#pragma once

#include <string_view>
#include <unordered_map>

#include "attention/evaluator.h"

namespace lanewise_ep {

using TermRules = std::unordered_map<std::string_view, TermRule>;

const TermRules& layout_rules();      // Operators that rearrange a tensor, or give its shape.
const TermRules& arithmetic_rules();  // On sizes, factors and masks.
const TermRules& rotary_rules();      // Rotary embedding in all its forms.
const TermRules& fused_rules();       // Attention as one node.
const TermRules& score_rules();       // The nodes that read the scores.

// ---- Rules and their pieces that several of those files need ----

Term shape_of(Evaluator& e);
Shape shape_after_reshape(const Evaluator& e);
Term first_product(Evaluator& e);

// The number by which a Mul or Div multiplies its input `index`, if its other input is just that.
std::optional<double> factor_on(const Evaluator& e, size_t index);

Strided concatenated(Agenda& agenda, const std::vector<Strided>& pieces, size_t axis, lw_datatype type);
Strided gathered(Agenda& agenda, const Strided& x, size_t axis, Shape indices);

// [batch, tokens, heads * size] as [batch, heads, tokens, size].
Strided split_heads(Agenda& agenda, const Strided& x, int64_t heads);

// Rotary embedding of x, which is [batch, heads, tokens, size]. The tables are [positions, pairs], and each token has a
// position, or each token of one entry of the batch. Elements beyond the pairs stay as they are.
Strided rotated_at(Agenda& agenda, const Strided& x, const Strided& cos, const Strided& sin, const Shape& positions,
                   bool is_interleaved);

}  // namespace lanewise_ep
