#include "bench/peer.h"

namespace lanewise::bench::peer {

void hold_to_isa(const char* /*isa*/) {}

Run unary(lw_unary_kind /*kind*/, const lw_unary_params* /*params*/, Rows /*rows*/, const Tensor& /*input*/,
          const Tensor& /*output*/) {
  return {};
}

Run unary_one_shot(lw_unary_kind /*kind*/, const Job& /*job*/) { return {}; }

Run binary(lw_binary_kind /*kind*/, const Shape& /*a_shape*/, const Shape& /*b_shape*/, const Job& /*job*/,
           Form /*form*/) {
  return {};
}

Run transpose(const Transpose& /*transpose*/, const Job& /*job*/, Form /*form*/) { return {}; }

Run reduce(lw_reduce_kind /*kind*/, const Reduction& /*reduction*/, const Job& /*job*/) { return {}; }

Run softmax(Rows /*rows*/, const Job& /*job*/) { return {}; }

Run dynamic_quantize_per_token(Rows /*rows*/, const Job& /*job*/) { return {}; }

Run attention(const Attention& /*sizes*/, const Job& /*job*/) { return {}; }

std::optional<Job> subgraph(const Chain& /*chain*/, const Job& /*fused*/) { return {}; }

}  // namespace lanewise::bench::peer
