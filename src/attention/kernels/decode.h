// Attention for one query, and a few heads. It is bound by reading the cache, so each key and value is read once for
// all the heads that share it, while the next block is prefetched.
#pragma once

#include "src/attention/kernels/decode_products.h"
#include "src/attention/kernels/online_softmax.h"

namespace lanewise::LW_ISA {

// The state of some rows after some keys, in part_floats() floats.
template <class Float>
struct DecodeState {
  LW_INLINE static DecodeState in(Float* floats) {
    return {floats, floats + kMostDecodeRows, floats + 2 * kMostDecodeRows};
  }
  LW_INLINE DecodeState from_row(size_t row, size_t stride) const {
    return {maxima + row, sums + row, results + row * stride};
  }

  Float *maxima, *sums, *results;
};

// Finds the state of some rows for one part of their keys.
class DecodePart {
 public:
  LW_INLINE DecodePart(const Problem& problem, const Rows& rows)
      : problem_(problem),
        casts_(*problem.casts),
        rows_(rows),
        head_(problem.head_of(rows, 0)),
        keys_(problem.keys_of(rows.batch, 0)),
        part_length_(key_part_length(keys_.size())),
        query_stride_(padded_size(problem.keys.size)),
        result_stride_(padded_size(problem.values.size)),
        key_kernels_(decode_kernels(problem.keys)),
        value_kernels_(decode_kernels(problem.values)) {}

  // At least one, which may be empty.
  LW_INLINE size_t count() const { return larger<size_t>(divide_round_up(keys_.size(), part_length_), 1); }

  [[gnu::noinline]] void load_queries() {
    const size_t floats = rows_.count * query_stride_;
    if (query_stride_ != problem_.keys.size) fill(queries_, floats, 0);
    transfer(casts_, rows_.count, problem_.keys.size, floats_at(queries_, query_stride_),
             heads_of(problem_.query, rows_.batch, head_, 0));
    for (Step<1> step = {}; step.index < floats; step.index += kLanes<float>) {
      store(queries_, load(queries_, step) * problem_.params.scale, step);
    }
  }

  [[gnu::noinline]] void run(size_t part, Care care, float* floats) {
    const auto state = DecodeState<float>::in(floats);
    for (size_t row = 0; row < rows_.count; ++row) state.maxima[row] = -kInfinity, state.sums[row] = 0;
    fill(state.results, rows_.count * result_stride_, 0);
    const MaskRule rule(problem_, care);
    const size_t begin = keys_.begin + part * part_length_, end = smaller(begin + part_length_, keys_.end);
    // In a token-major cache the key heads of one token are neighbours, so they all take a block before the next.
    const size_t each = smaller(rows_.count, problem_.group);
    for (size_t first = begin; first < end; first += kKeyBlock) {
      look_past(first, rows_.count / each);
      for (group_ = {rows_.key_head, 0, each}; group_.first < rows_.count; ++group_.key_head, group_.first += each) {
        add_block(first, smaller(kKeyBlock, end - first), rule, care, state.from_row(group_.first, result_stride_));
      }
    }
  }

 private:
  using Lanes = F32<kFixedRegisters>;
  static constexpr size_t kBufferBytes = kKeyBlock * kFixedLanes * sizeof(float);

  LW_INLINE void add_block(size_t first, size_t count, MaskRule rule, Care care, const DecodeState<float>& state) {
    const MaskedBlock block =
        problem_.mask.data != nullptr ? survey_mask(rule, first, count) : MaskedBlock{{0, count}, false};
    if (block.visible.is_empty()) return;
    find_scores(first, block.visible);
    for (size_t row = 0; row < group_.count; ++row) {
      adjust_scores(row, block, rule);
      find_weights(row, block.visible, state);
    }
    add_values(first, block.visible, care, state);
  }

  // Sets up the prefetching of the block after this one. After the last block, that is the first block of the next key
  // heads, which the same thread most likely takes next.
  LW_INLINE void look_past(size_t block, size_t key_heads) {
    const bool is_last = block + kKeyBlock >= keys_.end;
    const size_t key_head = rows_.key_head + (is_last ? key_heads : 0),
                 first = is_last ? keys_.begin : block + kKeyBlock;
    ahead_ = Lookahead(tokens_of(problem_.keys.elements, rows_.batch, key_head, first),
                       tokens_of(problem_.values.elements, rows_.batch, key_head, first),
                       smaller(kKeyBlock, keys_.end - first), key_heads * problem_.keys.size,
                       divide_round_up(rows_.count / key_heads, kMostRowsAtOnce));
  }

  LW_INLINE MaskedBlock survey_mask(MaskRule rule, size_t first, size_t count) {
    const size_t rows = problem_.mask.head_stride == 0 ? 1 : group_.count;
    mask_ = as_floats(casts_, rows, count, heads_of(problem_.mask, rows_.batch, head_ + group_.first, 0, first),
                      widened_mask_[0], kKeyBlock);
    if (rows == 1) mask_.row_stride = 0;
    MaskSurvey survey(rule, count);
    survey.add(mask_, rows);
    return survey.result();
  }

  // Reads the scales and zero points of a block's visible keys, if the cache has any.
  [[gnu::noinline]] void read_quantization(const Cache& cache, size_t first, KeyRange visible) {
    const size_t key = first + visible.begin;
    if (visible.size() != kKeyBlock) fill(scales_, kKeyBlock, 0);
    transfer(casts_, 1, visible.size(), floats_at(scales_ + visible.begin, 0),
             {{cache.scales.at(rows_.batch, group_.key_head, key), 0, cache.scales.row_stride}, lw_f32});
    if (cache.zero_points.data == nullptr) return;
    const char* const zero_points = cache.zero_points.at(rows_.batch, group_.key_head, key);
    const ptrdiff_t stride = cache.zero_points.row_stride;
    if (stride == 1) {
      return for_each_step<int32_t>(visible.size(), [&](auto step) LW_INLINE_LAMBDA {
        store(zero_points_ + visible.begin, load_extended(reinterpret_cast<const int8_t*>(zero_points), step), step);
      });
    }
    for (size_t i = 0; i < visible.size(); ++i) {
      zero_points_[visible.begin + i] =
          int32_t{read_unaligned<int8_t>(zero_points + static_cast<ptrdiff_t>(i) * stride)};
    }
  }

  // Some columns of some keys of a block, as the microkernels take them: in place, or else as a copy.
  LW_INLINE CacheRows rows_of(const Cache& cache, size_t first, KeyRange keys, size_t column, size_t columns,
                              bool is_copied) {
    Matrix rows = tokens_of(cache.elements, rows_.batch, group_.key_head, first + keys.begin, column);
    if (is_copied) {
      const auto bytes = static_cast<ptrdiff_t>(bytes_of(rows.type));
      const Matrix copy = {{buffer_, static_cast<ptrdiff_t>(columns) * bytes, bytes}, rows.type};
      transfer(casts_, keys.size(), columns, copy, rows);
      rows = copy;
    }
    return {rows.place.data, rows.place.row_stride, keys.size(), columns, zero_points_ + keys.begin};
  }

  LW_INLINE static bool is_dense(const Cache& cache) {
    return cache.elements.column_stride == static_cast<ptrdiff_t>(bytes_of(cache.elements.type));
  }

  // Calls visit(first row, count) for the key head's rows, shared evenly among calls of at most kMostRowsAtOnce.
  template <class Visit>
  LW_INLINE void for_each_kernel_call(Visit visit) const {
    for (size_t row = 0, calls = divide_round_up(group_.count, kMostRowsAtOnce); calls != 0; --calls) {
      const size_t count = calls == 2 ? (group_.count - row + 1) / 2 : smaller(kMostRowsAtOnce, group_.count - row);
      visit(row, count);
      row += count;
    }
  }

  // Scores outside the visible keys are left at 0.
  LW_INLINE void find_scores(size_t first, KeyRange visible) {
    const Cache& cache = problem_.keys;
    if (cache.scales.data != nullptr) read_quantization(cache, first, visible);
    if (visible.size() != kKeyBlock) fill(scores_[0], group_.count * kKeyBlock, 0);
    size_t at_once = kFixedLanes;
    const bool is_copied = !is_dense(cache);
    while (is_copied && at_once * cache.size * bytes_of(cache.elements.type) > kBufferBytes) at_once /= 2;
    for (size_t begin = visible.begin; begin < visible.end; begin += at_once) {
      const KeyRange keys = {begin, smaller(begin + at_once, visible.end)};
      const CacheRows source = rows_of(cache, first, keys, 0, cache.size, is_copied);
      for_each_kernel_call([&](size_t row, size_t count) LW_INLINE_LAMBDA {
        if (keys.size() != kFixedLanes) fill(partial_sums_[0][0], count * kFixedLanes * kLanes<float>, 0);
        key_kernels_[count - 1].with_keys(queries_ + (group_.first + row) * query_stride_, source, ahead_,
                                          partial_sums_[0][0]);
        for (size_t i = 0; i < count; ++i) {
          for_each_step<float, 1>(keys.size(), [&](auto step) LW_INLINE_LAMBDA {
            const auto partial_sums = load(partial_sums_[i][step.index], Step<kLanes<float>>{});
            store(scores_[row + i] + begin,
                  fold_rows(partial_sums, [](auto a, auto b) LW_INLINE_LAMBDA { return a + b; }), step);
          });
        }
      });
    }
  }

  LW_INLINE void adjust_scores(size_t row, const MaskedBlock& block, MaskRule rule) {
    float* const scores = scores_[row];
    if (problem_.keys.scales.data != nullptr) multiply_by_scales(scores);
    if (problem_.params.softcap != 0) cap_scores(scores, kKeyBlock, problem_.params.softcap);
    const size_t begin = block.visible.begin, end = block.visible.end;
    if (block.changes_scores) {
      const float* const entries = mask_.row<float>(row) + begin;
      for_each_step<float, 1>(end - begin, [&](auto step) LW_INLINE_LAMBDA {
        store(scores + begin, rule.apply(load(scores + begin, step), load(entries, step)), step);
      });
    }
    LW_KEEP_LOOP
    for (size_t key = 0; key < begin; ++key) scores[key] = -kInfinity;
    LW_KEEP_LOOP
    for (size_t key = end; key < round_up(end, kFixedLanes); ++key) scores[key] = -kInfinity;
  }

  LW_INLINE void multiply_by_scales(float* scores) const {
    for (Step<1> step = {}; step.index < kKeyBlock; step.index += kLanes<float>) {
      store(scores, load(scores, step) * load(scales_, step), step);
    }
  }

  // Turns a row's scores into weights.
  LW_INLINE void find_weights(size_t row, KeyRange visible, const DecodeState<float>& state) {
    float* const scores = scores_[row];
    const size_t end = round_up(visible.end, kFixedLanes);
    F32<1> greatest = state.maxima[row];
    for (Step<1> step = {}; step.index < end; step.index += kLanes<float>)
      greatest = at_least(greatest, load(scores, step));
    const float maximum = largest_of(greatest);
    const float center = first_of(center_for(F32<1>(maximum)));
    const F32<1> shrink = maximum == state.maxima[row] ? F32<1>(1) : weight_of(F32<1>(state.maxima[row] - center));
    Lanes sums = 0;
    for (Step<kFixedRegisters> step = {}; step.index < end; step.index += kFixedLanes) {
      const Lanes weights = weights_of(load(scores, step) - center);
      store(scores, weights, step);
      sums = sums + weights;
    }
    state.maxima[row] = maximum;
    state.sums[row] = first_of(fma(F32<1>(state.sums[row]), shrink, sum_of(sums)));
    shrink_[row] = first_of(shrink);
  }

  // Scalar code for the exponential is long, so there is only one copy.
  LW_INLINE static Lanes weights_of(Lanes x) {
    if constexpr (kIsVector) return weight_of(x);
#pragma GCC unroll 1
    for (auto& lane : x.regs) {
      F32<1> one;
      one.regs[0] = lane;
      lane = weight_of(one).regs[0];
    }
    return x;
  }

  LW_INLINE void add_values(size_t first, KeyRange visible, Care care, const DecodeState<float>& state) {
    const Cache& cache = problem_.values;
    if (cache.scales.data != nullptr) {
      read_quantization(cache, first, visible);
      for (size_t row = 0; row < group_.count; ++row) {
        for (Step<1> step = {}; step.index < visible.end; step.index += kLanes<float>) {
          const F32<1> weights = load(scores_[row], step);  // A hidden key's scale may be NaN.
          store(scores_[row], select(weights != 0, weights * load(scales_, step), 0), step);
        }
      }
    }
    // Columns that cannot be read in place are copied, kFixedLanes at a time.
    const bool is_copied = !is_dense(cache) || care.guards_values();
    const size_t at_once = is_copied ? kFixedLanes : cache.size;
    for (size_t column = 0; column < cache.size; column += at_once) {
      const auto read = [&]() LW_INLINE_LAMBDA {
        return rows_of(cache, first, visible, column, smaller(at_once, cache.size - column), is_copied);
      };
      const auto add = [&](const CacheRows& values, size_t row, size_t count) LW_INLINE_LAMBDA {
        value_kernels_[count - 1].with_values(scores_[row] + visible.begin, values, ahead_, shrink_ + row,
                                              state.results + row * result_stride_ + column, result_stride_);
      };
      if (likely(!care.guards_values())) {
        for_each_kernel_call([&, values = read()](size_t row, size_t count)
                                 LW_INLINE_LAMBDA { add(values, row, count); });
        continue;
      }
      for (size_t row = 0; row < group_.count; ++row) {
        const CacheRows values = read();
        for (size_t i = 0; i < visible.size(); ++i) {
          if (scores_[row][visible.begin + i] == 0) std::memset(buffer_ + i * values.stride, 0, values.stride);
        }
        add(values, row, 1);
      }
    }
  }

  const Problem& problem_;
  const CastKernels& casts_;
  const Rows rows_;
  const size_t head_;  // Of the first row.
  const KeyRange keys_;
  const size_t part_length_, query_stride_, result_stride_;
  const DecodeKernels *const key_kernels_, *const value_kernels_;
  // The key head that is being read, and its rows among rows_.
  struct {
    size_t key_head, first, count;
  } group_;
  Lookahead ahead_;
  Operand mask_;  // The block's entries.
  float shrink_[kMostRowsOfKeyHead];
  // These are indexed by key within the block.
  alignas(kCacheLine) float scores_[kMostRowsOfKeyHead][kKeyBlock],
      widened_mask_[kMostRowsOfKeyHead][kKeyBlock], scales_[kKeyBlock];
  alignas(kCacheLine) int32_t zero_points_[kKeyBlock + kFixedLanes] = {};
  alignas(kCacheLine) float partial_sums_[kMostRowsAtOnce][kFixedLanes][kLanes<float>];
  alignas(kCacheLine) float queries_[kMostDecodeFloats];
  alignas(kCacheLine) char buffer_[kBufferBytes];
};

}  // namespace lanewise::LW_ISA
