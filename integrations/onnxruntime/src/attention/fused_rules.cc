// The operators that are all of attention. matching/fused_forms.h has seen to their attributes and types.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "attention/rules.h"

namespace lanewise_ep {
namespace {

// ---- What the operators share ----

// Calls visit(first, count) for each run of the batch's entries that are equally long.
template <typename Visit>
void for_equal_entries(const Shape& lengths, Visit visit) {
  for (auto first = lengths.begin(); first != lengths.end();) {
    const auto end = std::find_if(first, lengths.end(), [&](int64_t length) { return length != *first; });
    visit(first - lengths.begin(), end - first);
    first = end;
  }
}

// An attention of these heads, with the scale and the softcap that the node's attributes give.
Attending attending_of(const Evaluator& e, const Strided& query, const Strided& key, const Strided& value) {
  const Shape &q = query.shape, &k = key.shape, &v = value.shape;
  require(q.size() == 4 && k.size() == 4 && v.size() == 4 && query.count() > 0 && key.count() > 0 && value.count() > 0,
          "attention has an empty tensor, or one of the wrong rank");
  require(k[kBatch] == q[kBatch] && q[kHeads] % k[kHeads] == 0 && k[kElements] == q[kElements] &&
              std::equal(k.begin(), k.end() - 1, v.begin()),
          "queries, keys and values do not suit each other");
  Attending attending(query, key, value, {});
  const auto scale = static_cast<float>(e.node().number("scale", 0));
  attending.scoring.params.scale = scale != 0 ? scale : 1 / std::sqrt(static_cast<float>(q[kElements]));
  attending.scoring.params.softcap = static_cast<float>(e.node().number("softcap", 0));
  return attending;
}

// The node's output, which is [batch, tokens, heads * size] if its query is.
Strided allocate_output(Evaluator& e, Attending& attending) {
  const Shape& q = attending.query.shape;
  const int64_t size = attending.value.shape[kElements];
  const bool has_heads = e.shape(0).size() == 4;
  Strided output = e.agenda.allocate(e.output_type(), has_heads ? Shape{q[kBatch], q[kHeads], q[kTokens], size}
                                                                : Shape{q[kBatch], q[kTokens], q[kHeads] * size});
  attending.output = has_heads ? output : split_heads(e.agenda, output, q[kHeads]);
  return output;
}

// The runtime broadcasts a mask over the batch and the heads, but not over queries or keys.
Strided mask_for(Agenda& agenda, const Strided& mask, const Strided& query, int64_t keys) {
  require(mask.rank() >= 2 && mask.shape.end()[-2] == query.shape[kTokens] && mask.shape.back() == keys,
          "a mask has not an entry for each query and key");
  return agenda.expanded(mask, {query.shape[kBatch], query.shape[kHeads], query.shape[kTokens], keys});
}

// Puts the inputs `past` and `past + 1` before the keys and the values, and makes those the second and third output.
// Returns the length of the past.
int64_t append_to_cache(Evaluator& e, Attending& attending, size_t past) {
  const int64_t new_keys = attending.key.shape[kTokens];
  for (const size_t i : {0, 1}) {
    Strided& cache = i == 0 ? attending.key : attending.value;
    if (e.has_input(past)) cache = concatenated(e.agenda, {e.tensor(past + i), cache}, kTokens, e.input_type(past + i));
    e.define_output(1 + i, cache);
  }
  require(attending.key.shape[kTokens] == attending.value.shape[kTokens], "past keys and values differ in number");
  return attending.key.shape[kTokens] - new_keys;
}

// Each entry of the batch has so many keys. Its queries are its last tokens, or its first if they have been padded.
void attend_by_entry(Agenda& agenda, const Attending& whole, const Shape& lengths, bool are_queries_first) {
  for_equal_entries(lengths, [&](int64_t first, int64_t count) {
    const int64_t length = lengths[first];
    const auto entries = [&](const Strided& x) { return agenda.sliced(x, kBatch, first, count); };
    const auto keys = [&](const Strided& x, size_t axis) { return agenda.sliced(entries(x), axis, 0, length); };
    Attending some(entries(whole.query), keys(whole.key, kTokens), keys(whole.value, kTokens), entries(whole.output));
    if (whole.mask) some.mask = keys(*whole.mask, kElements);
    some.scoring = whole.scoring;
    some.scoring.position = are_queries_first ? 0 : static_cast<int32_t>(length - whole.query.shape[kTokens]);
    agenda.attend(std::move(some));
  });
}

// ---- ONNX's Attention ----

// The runtime's kernel takes the lowest finite number for -inf, so that a row of those gives zeros too.
Strided with_lowest_hidden(Agenda& agenda, const Strided& mask, lw_datatype type) {
  const Strided lowest = agenda.scalar(type == lw_f16 ? -65504 : std::numeric_limits<float>::lowest());
  const Strided hidden = agenda.scalar(-std::numeric_limits<double>::infinity());
  return agenda.computed({binary_node(lw_binary_equal, 0, 1), select_node(3, 2, 0)}, {mask, lowest, hidden});
}

Term onnx_attention(Evaluator& e) {
  enum { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyCounts };
  const auto heads = [&](size_t index, const char* attribute) {
    const int64_t count = e.node().integer(attribute, 0);
    if (e.shape(kQuery).size() != 4) return split_heads(e.agenda, e.tensor(index), count);
    require(e.shape(index).size() == 4 && (count == 0 || count == e.shape(index)[kHeads]),
            "a tensor has not the heads that an attribute says");
    return e.tensor(index);
  };
  Attending attending =
      attending_of(e, heads(kQuery, "q_num_heads"), heads(kKey, "kv_num_heads"), heads(kValue, "kv_num_heads"));
  const int64_t queries = attending.query.shape[kTokens], new_keys = attending.key.shape[kTokens];
  const int64_t past = append_to_cache(e, attending, kPastKey), keys = past + new_keys;
  // The CPU provider has a kernel up to opset 24, with ways of its own. From then on it runs ONNX's definition.
  const bool has_kernel = e.node().opset <= 24;
  attending.scoring.flags = LW_FLAG_ZERO_MASKED_ROWS;
  if (e.node().number("is_causal", 0)) {
    require(!has_kernel || queries > 1 || past == 0 || new_keys == 1, "one causal query comes with several new keys");
    attending.scoring.flags |= LW_FLAG_CAUSAL;
    attending.scoring.position = static_cast<int32_t>(past);
    attending.scoring.params.window = e.node().integer("left_window_size", -1) + 1;
  }
  if (e.has_input(kMask) && !has_kernel) {
    require(size_from_last(e.shape(kMask), 0) == keys, "a mask has not an entry for each key");
    const Shape& q = attending.query.shape;
    attending.mask = e.agenda.expanded(e.tensor(kMask), {q[kBatch], q[kHeads], queries, keys});
  } else if (e.has_input(kMask)) {
    const Strided mask = mask_for(e.agenda, e.tensor(kMask), attending.query, keys);
    attending.mask = mask.type == lw_bool ? mask : with_lowest_hidden(e.agenda, mask, e.input_type(kMask));
  }

  Strided output = allocate_output(e, attending);
  if (!e.has_input(kKeyCounts)) {
    e.agenda.attend(std::move(attending));
    return output;
  }
  const Shape counts = e.list(kKeyCounts, "");
  require(e.shape(kKeyCounts)[0] == attending.query.shape[kBatch] &&
              std::all_of(counts.begin(), counts.end(), [&](int64_t count) { return count > 0 && count <= keys; }),
          "a count of keys is out of range");
  attend_by_entry(e.agenda, attending, counts, /*are_queries_first=*/false);
  return output;
}

// ---- The runtime's MultiHeadAttention ----

// The padding is either the number of keys of each entry, or is positive for each key that counts.
Strided mask_of_padding(Evaluator& e, const Strided& padding, int64_t batch, int64_t keys) {
  const bool has_counts = padding.shape == Shape{batch};
  require(has_counts || padding.shape == Shape{batch, keys}, "a padding mask has an unusual shape");
  const Shape given = e.agenda.elements<int64_t>(padding);
  require(!has_counts || std::all_of(given.begin(), given.end(), [&](int64_t n) { return n >= 0 && n <= keys; }),
          "a count of keys is out of range");
  std::vector<double> mask(batch * keys, e.node().number("mask_filter_value", -10000));
  for (int64_t i = 0; i < batch * keys; i++) {
    if (has_counts ? i % keys < given[i / keys] : given[i] > 0) mask[i] = 0;
  }
  return e.agenda.literal(lw_f32, {batch, 1, 1, keys}, mask);
}

Term multi_head_attention(Evaluator& e) {
  enum { kQuery, kKey, kValue, kBias, kPadding, kMask, kPastKey };
  const int64_t head_count = e.node().integer("num_heads", 0);
  // Keys and values that have their heads apart come from an earlier run, so they have their bias already.
  const bool is_cached = e.shape(kKey).size() == 4;
  require(!is_cached || (!e.has_input(kPastKey) && !e.has_output(1) && e.shape(kKey)[kHeads] == head_count),
          "cached keys come with another cache");
  int64_t bias_start = 0;
  const auto heads = [&](size_t index) {
    Strided x = e.tensor(index);
    const int64_t width = size_from_last(x.shape, 0) * (is_cached && index != kQuery ? head_count : 1);
    bias_start += width;
    if (is_cached && index != kQuery) return x;
    if (e.has_input(kBias)) {
      require(e.shape(kBias).size() == 1 && e.shape(kBias)[0] >= bias_start, "the bias is too short");
      const Strided bias = e.agenda.sliced(e.tensor(kBias), 0, bias_start - width, width);
      x = e.agenda.computed({binary_node(lw_binary_add, 0, 1)}, {x, bias});
    }
    return split_heads(e.agenda, x, head_count);
  };
  const Strided query = heads(kQuery), key = heads(kKey), value = heads(kValue);
  require(!e.has_input(kBias) || e.shape(kBias)[0] == bias_start, "the bias is too long");

  Attending attending = attending_of(e, query, key, value);
  require(value.shape[kElements] == key.shape[kElements] || !(is_cached || e.has_input(kPastKey)),
          "cached keys and values differ in size");
  const int64_t past = append_to_cache(e, attending, kPastKey), keys = attending.key.shape[kTokens];
  if (e.node().number("unidirectional", 0) && query.shape[kTokens] > 1) {
    // Otherwise the runtime lets the last query see every key.
    require(keys == past + query.shape[kTokens], "causal queries and their keys differ in number");
    attending.scoring.flags = LW_FLAG_CAUSAL;
    attending.scoring.position = static_cast<int32_t>(past);
  }
  if (e.has_input(kMask)) {
    require(e.shape(kMask).size() == 4, "a mask has the wrong rank");
    attending.mask = mask_for(e.agenda, e.tensor(kMask), query, keys);
  }
  if (e.has_input(kPadding)) {
    const Strided padding = mask_of_padding(e, e.tensor(kPadding), query.shape[kBatch], keys);
    attending.mask =
        attending.mask ? e.agenda.computed({binary_node(lw_binary_add, 0, 1)}, {*attending.mask, padding}) : padding;
  }
  Strided output = allocate_output(e, attending);
  e.agenda.attend(std::move(attending));
  return output;
}

// ---- The runtime's GroupQueryAttention ----

// Each entry of the batch fills its cache from the start, to a length of its own. The cache may have room for more, and
// its output may then be bound onto its input.
class GroupQueryAttention {
 public:
  explicit GroupQueryAttention(Evaluator& e) : e_(e), attending_(heads()), tokens_(attending_.query.shape[kTokens]) {
    const int64_t batch = attending_.query.shape[kBatch];
    const Shape& given = e.shape(kLastPositions);  // Many exports make it a column.
    require((given == Shape{batch} || given == Shape{batch, 1}) && e.scalar(kLongest, 1),
            "the lengths have the wrong shape");
    longest_ = to_integer(*e.scalar(kLongest, 1));
    is_prompt_ = tokens_ == longest_;
    require(is_prompt_ || tokens_ == 1 || batch == 1, "a batch has several new tokens after a cache");
    lengths_ = e.agenda.elements<int64_t>(e.tensor(kLastPositions));
    for (int64_t& length : lengths_) {
      length++;
      require(length >= (is_prompt_ ? 1 : tokens_) && length <= longest_, "a length is out of range");
    }
  }

  Term evaluate() && {
    if (e_.node().number("do_rotary", 0)) rotate();
    attending_.key = present(kPastKey, attending_.key);
    attending_.value = present(kPastValue, attending_.value);
    e_.define_output(1, attending_.key);
    e_.define_output(2, attending_.value);

    Scoring& scoring = attending_.scoring;
    scoring.flags = LW_FLAG_CAUSAL | LW_FLAG_ZERO_MASKED_ROWS;
    scoring.params.window = std::max<int64_t>(e_.node().integer("local_window_size", -1), 0);
    const Shape one_for_each_head = {attending_.query.shape[kHeads]};
    if (e_.has_input(kSinks)) {
      require(e_.shape(kSinks) == one_for_each_head, "there is not a sink for each head");
      scoring.sinks = e_.agenda.copy_of(e_.tensor(kSinks), lw_f32);
    } else if (e_.node().number("smooth_softmax", 0) == 1) {
      scoring.sinks = e_.agenda.literal(lw_f32, one_for_each_head, std::vector<double>(one_for_each_head[0]));
    }
    if (e_.has_input(kMask)) {
      require(e_.shape(kMask).size() == 4, "a mask has the wrong rank");
      attending_.mask = mask_for(e_.agenda, e_.tensor(kMask), attending_.query, longest_);
    }
    Strided output = allocate_output(e_, attending_);
    attend_by_entry(e_.agenda, attending_, lengths_, is_prompt_);
    return output;
  }

 private:
  enum { kQuery, kKey, kValue, kPastKey, kPastValue, kLastPositions, kLongest, kCos, kSin, kPositions, kMask, kSinks };

  // Without keys, the first input holds the heads of all three.
  Attending heads() {
    const int64_t count = e_.node().integer("num_heads", 0), key_count = e_.node().integer("kv_num_heads", 0);
    if (!e_.has_input(kKey)) packed_ = split_heads(e_.agenda, e_.tensor(kQuery), count + 2 * key_count);
    const auto heads_of = [&](size_t index, int64_t start, int64_t own) {
      return packed_ ? e_.agenda.sliced(*packed_, kHeads, start, own) : split_heads(e_.agenda, e_.tensor(index), own);
    };
    Attending attending = attending_of(e_, heads_of(kQuery, 0, count), heads_of(kKey, count, key_count),
                                       heads_of(kValue, count + key_count, key_count));
    const Shape& shape = attending.key.shape;
    require(
        shape == attending.value.shape && shape[kTokens] == attending.query.shape[kTokens] && shape[kElements] % 8 == 0,
        "the new keys and values do not suit the queries");
    return attending;
  }

  int64_t past_of(int64_t entry) const { return is_prompt_ ? 0 : lengths_[entry] - tokens_; }

  // Of the positions that come with a prompt, the runtime reads only the first.
  void rotate() {
    const Strided cos = e_.tensor(kCos), sin = e_.tensor(kSin);
    require(cos.rank() == 2 && cos.shape[0] >= longest_ && cos.shape[1] % 8 == 0 &&
                attending_.query.shape[kElements] % 16 == 0,
            "the rotary tables do not suit the heads");
    const auto batch = static_cast<int64_t>(lengths_.size());
    Shape positions(batch * tokens_);
    for (int64_t i = 0; i < batch * tokens_; i++) positions[i] = past_of(i / tokens_) + i % tokens_;
    if (e_.has_input(kPositions)) {
      require(e_.shape(kPositions) == Shape{batch, tokens_}, "there is not a position for each token");
      positions = e_.agenda.elements<int64_t>(e_.tensor(kPositions));
      require(std::all_of(positions.begin(), positions.end(), [&](int64_t at) { return at >= 0 && at < cos.shape[0]; }),
              "a position is out of range");
    }
    if (is_prompt_) {
      positions.resize(tokens_);
      std::iota(positions.begin(), positions.end(), int64_t{positions[0]});
    }
    const auto rotated = [&](const Strided& x) {
      return rotated_at(e_.agenda, x, cos, sin, positions, e_.node().number("rotary_interleaved", 0));
    };
    Strided &query = attending_.query, &key = attending_.key;
    if (packed_) {  // Then the two lie side by side, and one action does for both.
      const Strided both = rotated(e_.agenda.sliced(*packed_, kHeads, 0, query.shape[kHeads] + key.shape[kHeads]));
      key = e_.agenda.sliced(both, kHeads, query.shape[kHeads], key.shape[kHeads]);
      query = e_.agenda.sliced(both, kHeads, 0, query.shape[kHeads]);
    } else {
      query = rotated(query);
      key = rotated(key);
    }
  }

  Strided present(size_t past_index, const Strided& added) {
    Agenda& agenda = e_.agenda;
    Shape shape = added.shape;
    shape[kTokens] = e_.has_input(past_index) ? size_from_last(e_.shape(kPastKey), 1) : 0;
    const Strided past = e_.has_input(past_index) ? e_.tensor(past_index) : agenda.allocate(added.type, shape);
    require(past.shape == shape, "the past cache does not suit the new keys");
    shape[kTokens] = std::max(shape[kTokens], longest_);
    Strided cache = agenda.allocate(e_.output_type(), shape);

    std::vector<Strided> unused;
    for_equal_entries(lengths_, [&](int64_t first, int64_t count) {
      const auto tokens = [&](const Strided& x, int64_t begin, int64_t end) {
        return agenda.sliced(agenda.sliced(x, kBatch, first, count), kTokens, begin, end - begin);
      };
      const int64_t kept = past_of(first), end = kept + tokens_;
      require(kept <= past.shape[kTokens], "the past cache is shorter than the lengths say");
      agenda.copy(tokens(past, 0, kept), tokens(cache, 0, kept));
      agenda.copy(agenda.sliced(added, kBatch, first, count), tokens(cache, kept, end));
      if (end < shape[kTokens]) unused.push_back(tokens(cache, end, shape[kTokens]));
    });
    agenda.share(past, cache, std::move(unused));
    return cache;
  }

  Evaluator& e_;
  std::optional<Strided> packed_;
  Attending attending_;
  int64_t tokens_, longest_ = 0;
  bool is_prompt_ = false;  // Then there is no past, and shorter entries are padded on the right.
  Shape lengths_;           // With the new tokens.
};

Term group_query_attention(Evaluator& e) { return GroupQueryAttention(e).evaluate(); }

}  // namespace

const TermRules& fused_rules() {
  static const TermRules rules = {
      {"Attention", onnx_attention},
      {"com.microsoft.GroupQueryAttention", group_query_attention},
      {"com.microsoft.MultiHeadAttention", multi_head_attention},
  };
  return rules;
}

}  // namespace lanewise_ep
