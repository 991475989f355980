// XNNPACK has no attention, so this is the same work as two batch products around a softmax.
#include <cmath>

#include "bench/xnnpack/builder.h"

namespace lanewise::bench::peer {
namespace {

Tensor causal_mask(const Attention& sizes, size_t rows) {
  const Tensor mask(format_of(lw_f32), rows * sizes.keys);
  for (size_t i = 0; i < mask.size(); ++i) {
    mask.set(i, i % sizes.keys < sizes.keys_seen_by(i / sizes.keys % sizes.queries) ? 0 : -HUGE_VAL);
  }
  return mask;
}

}  // namespace

// The heads of a group are further rows of one product, so that each key is packed once. The scale goes on the queries,
// which are fewer than the scores.
Run attention(const Attention& sizes, const Job& job) {
  const size_t height = sizes.heads / sizes.key_heads * sizes.queries;
  const Shape rows = {{sizes.key_heads, height, sizes.size}}, cache = {{sizes.key_heads, sizes.keys, sizes.size}};
  const Shape pairs = {{sizes.key_heads, height, sizes.keys}};
  Builder graph(format_of(lw_f32));
  const uint32_t query =
      graph.binary(xnn_binary_multiply, graph.input(job.inputs[0], rows), graph.constant(sizes.scale()), rows);
  uint32_t scores = graph.value(pairs);
  xnnpack::check(xnn_define_batch_matrix_multiply(graph.subgraph(), query, graph.input(job.inputs[1], cache), scores,
                                                  XNN_FLAG_TRANSPOSE_B));
  if (sizes.keys_seen_by(0) != sizes.keys) {
    const uint32_t mask = graph.constant(causal_mask(sizes, height), {{height, sizes.keys}});
    scores = graph.binary(xnn_binary_add, scores, mask, pairs);
  }
  const uint32_t weights = graph.value(pairs);
  xnnpack::check(xnn_define_softmax(graph.subgraph(), scores, weights, 0));
  xnnpack::check(xnn_define_batch_matrix_multiply(graph.subgraph(), weights, graph.input(job.inputs[2], cache),
                                                  graph.external(job.output, rows, XNN_VALUE_FLAG_EXTERNAL_OUTPUT), 0));
  return graph.runtime();
}

}  // namespace lanewise::bench::peer
