// The shapes that the CPU provider takes for operands that it does not simply broadcast. For any others it gives an
// error, or reads them in a way of its own, so a run with those must be left to it.
#pragma once

#include "matching/builder.h"

namespace lanewise_ep {

// The operands of Sum, Mean, Min and Max before opset 8.
void require_same_shape(Builder& b, FormulaId x, FormulaId other);

// A bias, scale or shift of the runtime's fused forms: a vector as long as x's last axis.
void require_one_per_column(Builder& b, FormulaId x, FormulaId vector);

// The scale or shift of the LayerNormalization or RMSNormalization that is being lowered.
void require_norm_weight(Builder& b, FormulaId x, FormulaId weight);

// The first two inputs of SkipLayerNormalization.
void require_skip(Builder& b, FormulaId x, FormulaId skip);

// The bounds that folding.h has put on the first input of the node that is being lowered, if any.
void require_bounds_of_pattern(Builder& b);

}  // namespace lanewise_ep
