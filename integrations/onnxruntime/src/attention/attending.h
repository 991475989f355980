// One use of Lanewise's attention, together with the copying of the past cache into the present one.
#pragma once

#include <optional>
#include <utility>

#include "attention/strided.h"

namespace lanewise_ep {

// The axes of attention's tensors. The last of a mask counts keys.
enum : size_t { kBatch, kHeads, kTokens, kElements };

// What shapes the scores, besides a mask.
struct Scoring {
  lw_attention_params params = {1, 0, 0};
  uint32_t flags = 0;
  int32_t position = 0;          // Of the first query, with LW_FLAG_CAUSAL.
  std::optional<Strided> sinks;  // Dense, F32.
};

// The tensors are plain, not empty, and have the shapes that lanewise.h gives.
struct Attending {
  Attending(Strided queries, Strided keys, Strided values, Strided result)
      : query(std::move(queries)), key(std::move(keys)), value(std::move(values)), output(std::move(result)) {}

  Strided query, key, value, output;
  std::optional<Strided> mask;
  Scoring scoring;
  std::optional<Strided> past_key, past_value;  // The first keys and values, where they have yet to be copied in.

  void run(std::byte* const* buffers, const lw_executor* executor) const;
};

}  // namespace lanewise_ep
