// Attention for several queries. A tile of rows, cut into panels, goes through its keys a block at a time: scores,
// weights, then weighted values. Blocks start at multiples of kKeyBlock in the cache, wherever the tile's keys
// start, so a prompt in chunks gives the bits of the whole.
#pragma once

#include "src/attention/kernels/panel.h"
#include "src/attention/kernels/panel_rows.h"

namespace lanewise::LW_ISA {

class Prefill {
 public:
  // As many rows as the stack has room for. The more there are, the more share each read and conversion of a key.
  static size_t tile_rows(const Problem& problem) {
    const size_t fitting = (kFloats - kBufferFloats) / (width_of(problem.keys) + width_of(problem.values) + kKeyBlock);
    const size_t rows = smaller(fitting, kMostRows);
    return rows - rows % (rows >= 2 * kPanelRows ? kPanelRows : kLanes<float>);
  }

  LW_INLINE Prefill(const Problem& problem, const Rows& rows) : problem_(problem), casts_(*problem.casts), rows_(rows) {
    float* next = floats_ + kBufferFloats;
    const auto take = [&](size_t count) LW_INLINE_LAMBDA { return (next += count) - count; };
    const size_t registers = divide_round_up(rows.count, kLanes<float>);
    panel_count_ = divide_round_up(registers, kPanelRegisters);
    for (size_t index = 0, done = 0; index < panel_count_; ++index) {
      Panel& panel = panels_[index];
      const size_t own = divide_round_up(registers - done, panel_count_ - index);  // Even, as a narrow panel is slow.
      panel.first = done * kLanes<float>, panel.width = own * kLanes<float>;
      panel.count = smaller(panel.width, rows.count - panel.first);
      panel.kernels = &panel_kernels(own);
      panel.queries = take(panel.width * width_of(problem.keys));
      panel.scores = take(panel.width * kKeyBlock);
      panel.results = take(panel.width * width_of(problem.values));
      done += own;
    }
  }

  LW_INLINE void run() {
    // The queries are copied before any result is stored, so the output may be the query.
    for (Panel& panel : panels()) load_queries(panel);
    for (care_.level = 0; care_.level < Care::kLevels; ++care_.level) {
      KeyRange all = {SIZE_MAX, 0};
      bool has_rows = false;
      for (Panel& panel : panels()) {
        if (!start(panel)) continue;
        has_rows = true;
        if (!panel.keys.is_empty()) all = {smaller(all.begin, panel.keys.begin), larger(all.end, panel.keys.end)};
      }
      if (!has_rows) continue;
      for (size_t first = all.begin - all.begin % kKeyBlock; first < all.end; first += kKeyBlock)
        add_block(first, all.end);
      for (Panel& panel : panels()) finish(panel);
    }
  }

 private:
  // The buffer holds whatever is on its way between a tensor and a panel.
  static constexpr size_t kFloats = 22528, kBufferFloats = 4096;
  static constexpr size_t kStagedColumns = smaller<size_t>(kBufferFloats / kLanes<float>, LW_MAX_HEAD_SIZE);
  static constexpr size_t kMostRows = kIsVector ? 96 : 24;

  struct Panel {
    size_t first, count, width;  // Its rows within the tile, and its lanes.
    const PanelKernels* kernels;
    float *queries, *scores, *results;  // Scores are indexed by key within the block.
    uint8_t levels = 1;                 // Bit i says that some row must be computed with Care level i.
    KeyRange keys, common_keys;         // Those that some row sees, and those that all do, the mask aside.
    KeyRange in_block;                  // Those of the present block that some row sees, counted from its start.
    bool is_masked;                     // Whether the mask changes any score of those.
    PanelSoftmax softmax;
  };

  struct Panels {
    Panel *first, *last;
    LW_INLINE Panel* begin() const { return first; }
    LW_INLINE Panel* end() const { return last; }
  };
  LW_INLINE Panels panels() { return {panels_, panels_ + panel_count_}; }

  // The microkernels take whole groups of columns. The columns that fill the last group are zero.
  LW_INLINE static size_t width_of(const Cache& cache) { return round_up(cache.size, kLineGroup); }

  // ---- Between tensors and panels ----

  // Calls visit(the rows in the tensor, how many, the first's place among these rows) for each head that has some of
  // rows [first, first + count) of the tile. Within the tile, one head's rows lie `group` apart.
  template <class Visit>
  LW_INLINE void for_each_head(const HeadTensor& tensor, size_t first, size_t count, size_t column, Visit visit) const {
    const size_t group = problem_.group;
    size_t query = problem_.query_of(rows_, first), head = (rows_.first + first) - query * group;
    const size_t whole = count / group, rest = count - whole * group;
    for (size_t row = 0; row < smaller(group, count); ++row) {
      visit(tokens_of(tensor, rows_.batch, rows_.key_head * group + head, query, column), whole + (row < rest ? 1 : 0),
            row);
      if (++head == group) head = 0, ++query;
    }
  }

  // Finds the first element of each of a panel's rows in a tensor. The last row stands in for the lanes past it.
  [[gnu::noinline]] void find_rows(const HeadTensor& tensor, const Panel& panel, size_t column, char** rows) const {
    for_each_head(tensor, panel.first, panel.count, column,
                  [&](const Matrix& tokens, size_t height, size_t row) LW_INLINE_LAMBDA {
                    for (size_t i = 0; i < height; ++i) rows[row + i * problem_.group] = tokens.place.at(i, 0);
                  });
    for (size_t lane = panel.count; lane < panel.width; ++lane) rows[lane] = rows[panel.count - 1];
  }

  LW_INLINE static Matrix one_row(const HeadTensor& tensor, char* first) {
    return {{first, 0, tensor.column_stride}, tensor.type};
  }

  // Copies some columns of a panel's rows into lines, times a factor. Rows that are not dense F32 go by the buffer.
  [[gnu::noinline]] void load_lines(const HeadTensor& tensor, const Panel& panel, size_t column, size_t count,
                                    float factor, float* lines) {
    char* rows[kPanelRows];
    find_rows(tensor, panel, column, rows);
    for (size_t first = 0; first < panel.width; first += kLanes<float>) {
      for (size_t done = 0; done < count; done += kStagedColumns) {
        const size_t columns = smaller(kStagedColumns, count - done);
        float* sources[kLanes<float>];
        for (size_t i = 0; i < kLanes<float>; ++i) {
          const Matrix row = one_row(tensor, rows[first + i] + static_cast<ptrdiff_t>(done) * tensor.column_stride);
          sources[i] = as_floats(casts_, 1, columns, row, floats_ + i * columns, 0).row<float>(0);
        }
        rows_to_lines(sources, columns, factor, lines + done * panel.width + first, panel.width);
      }
    }
  }

  LW_INLINE void load_queries(Panel& panel) {
    const size_t size = problem_.keys.size;
    load_lines(problem_.query, panel, 0, size, problem_.params.scale, panel.queries);
    fill(panel.queries + size * panel.width, (width_of(problem_.keys) - size) * panel.width, 0);
  }

  // Normalises a register's worth of a panel's results, and stores the rows that are not null. Returns the largest
  // magnitude among each row's results.
  LW_INLINE I32<1> store_results(const float* lines, size_t width, F32<1> factors, char* const* rows) {
    const HeadTensor& output = problem_.output;
    const bool is_direct = one_row(output, nullptr).is_dense_f32();
    I32<1> largest = 0;
    for (size_t done = 0; done < problem_.values.size; done += kStagedColumns) {
      const size_t columns = smaller(kStagedColumns, problem_.values.size - done);
      float* targets[kLanes<float>];
      for (size_t i = 0; i < kLanes<float>; ++i) {
        targets[i] =
            is_direct && rows[i] != nullptr ? reinterpret_cast<float*>(rows[i]) + done : floats_ + i * kStagedColumns;
      }
      largest = maximum(largest, lines_to_rows(lines + done * width, width, columns, factors, targets));
      for (size_t i = 0; !is_direct && i < kLanes<float>; ++i) {
        if (rows[i] == nullptr) continue;
        transfer(casts_, 1, columns, one_row(output, rows[i] + static_cast<ptrdiff_t>(done) * output.column_stride),
                 floats_at(targets[i], 0));
      }
    }
    return largest;
  }

  // Returns some columns of some keys or values as dense F32 rows, padded with zeros to a multiple of kLineGroup.
  [[gnu::noinline]] Operand read_cache(const Cache& cache, size_t first, size_t count, size_t column, size_t width) {
    const Matrix source = tokens_of(cache.elements, rows_.batch, rows_.key_head, first, column);
    if (is_read_in_place(cache)) return source.place;
    const size_t columns = smaller(width, cache.size - column);
    for (size_t key = 0; columns != width && key < count; ++key) {
      for (size_t i = width - kLineGroup; i < width; ++i) floats_[key * width + i] = 0;
    }
    transfer(casts_, count, columns, floats_at(floats_, width), source);
    for (size_t key = 0; cache.scales.data != nullptr && key < count; ++key) {
      const float scale = read_unaligned<float>(cache.scales.at(rows_.batch, rows_.key_head, first + key));
      const float zero_point =
          cache.zero_points.data == nullptr
              ? 0
              : read_unaligned<int8_t>(cache.zero_points.at(rows_.batch, rows_.key_head, first + key));
      float* const row = floats_ + key * width;
      for_each_step<float>(
          columns, [&](auto step) LW_INLINE_LAMBDA { store(row, (load(row, step) - zero_point) * scale, step); });
    }
    return floats_at(floats_, width).place;
  }

  LW_INLINE static bool is_read_in_place(const Cache& cache) {
    return cache.elements.type == lw_f32 && cache.elements.column_stride == kFloatBytes &&
           cache.size == width_of(cache);
  }

  // ---- The walk over the keys ----

  // Returns whether the panel has any row to compute at this level of care.
  LW_INLINE bool start(Panel& panel) {
    panel.keys = {0, 0};
    if ((panel.levels >> care_.level & 1) == 0) return false;
    const KeyRange of_first = keys_of(panel.first), of_last = keys_of(panel.first + panel.count - 1);
    panel.keys = {of_first.begin, of_last.end};
    panel.common_keys = of_first & of_last;
    fill(panel.softmax.maxima, panel.width, -kInfinity);
    fill(panel.softmax.sums, panel.width, 0);
    fill(panel.softmax.lost, panel.width, 0);
    fill(panel.results, panel.width * width_of(problem_.values), 0);
    return true;
  }

  LW_INLINE KeyRange keys_of(size_t row) const { return problem_.keys_of(rows_.batch, problem_.query_of(rows_, row)); }

  LW_INLINE void add_block(size_t first, size_t end) {
    KeyRange needed = {kKeyBlock, 0};
    for (Panel& panel : panels()) {
      find_visible_keys(panel, first);
      if (panel.in_block.is_empty()) continue;
      needed = {smaller(needed.begin, panel.in_block.begin), larger(needed.end, panel.in_block.end)};
    }
    if (needed.is_empty()) return;

    // Keys go to the microkernel in aligned groups, so that the scores that fill its last group stay within the block.
    const auto aligned = [](size_t key) LW_INLINE_LAMBDA { return key - key % kLineGroup; };
    const size_t size = width_of(problem_.keys);
    const size_t at_once =
        is_read_in_place(problem_.keys) ? kKeyBlock : aligned(kBufferFloats / larger<size_t>(size, 1));
    for (size_t begin = aligned(needed.begin); begin < needed.end; begin += at_once) {
      const KeyRange some = {begin, smaller(begin + at_once, needed.end)};
      const Operand keys = read_cache(problem_.keys, first + begin, some.size(), 0, size);
      for (Panel& panel : panels()) {
        const KeyRange own = some & KeyRange{aligned(panel.in_block.begin), panel.in_block.end};
        if (own.is_empty()) continue;
        panel.kernels->by_keys(panel.queries, size, from_row(keys, own.begin - begin), own.size(),
                               panel.scores + own.begin * panel.width);
      }
    }

    size_t readings = 0;
    for (Panel& panel : panels()) {
      if (panel.in_block.is_empty()) continue;
      adjust_scores(panel, first);
      panel.kernels->weights(visible_scores(panel), panel.in_block.size(), panel.softmax);
      ++readings;
    }

    // The microkernel counts what it reads in floats, which a narrow cache has fewer bytes of.
    const auto next_block = [&](const Cache& cache) LW_INLINE_LAMBDA {
      return tokens_of(cache.elements, rows_.batch, rows_.key_head, first + kKeyBlock);
    };
    Lookahead ahead(
        next_block(problem_.keys), next_block(problem_.values), kKeyBlock, problem_.keys.size,
        first + kKeyBlock < end ? readings * sizeof(float) / bytes_of(problem_.keys.elements.type) : Lookahead::kNever);
    const size_t value_size = width_of(problem_.values);
    const size_t columns_at_once = is_read_in_place(problem_.values) ? value_size : kBufferFloats / kKeyBlock;
    for (size_t column = 0; column < value_size; column += columns_at_once) {
      const size_t columns = smaller(columns_at_once, value_size - column);
      const Operand values = read_cache(problem_.values, first + needed.begin, needed.size(), column, columns);
      for (Panel& panel : panels()) {
        if (panel.in_block.is_empty()) continue;
        const Operand own = from_row(values, panel.in_block.begin - needed.begin);
        float* const results = panel.results + column * panel.width;
        if (unlikely(care_.guards_values())) {
          multiply_by_values_with_care(panel.width, visible_scores(panel), panel.in_block.size(), own, columns,
                                       panel.softmax.shrink, results);
        } else {
          panel.kernels->by_values(visible_scores(panel), panel.in_block.size(), own, columns, panel.softmax.shrink,
                                   results, ahead);
        }
      }
    }
  }

  LW_INLINE static Operand from_row(const Operand& rows, size_t row) { return {rows.at(row, 0), rows.row_stride, 0}; }
  LW_INLINE static float* visible_scores(const Panel& panel) {
    return panel.scores + panel.in_block.begin * panel.width;
  }

  LW_INLINE void find_visible_keys(Panel& panel, size_t first) {
    const KeyRange keys = panel.keys & KeyRange{first, first + kKeyBlock};
    panel.in_block = keys.is_empty() ? KeyRange{0, 0} : KeyRange{keys.begin - first, keys.end - first};
    panel.is_masked = false;
    if (problem_.mask.data != nullptr && !keys.is_empty()) survey_mask(panel, keys);
  }

  // Narrows the panel's keys to those that its rows of the mask leave visible. Rows that the mask does not tell apart
  // are read once.
  [[gnu::noinline]] void survey_mask(Panel& panel, KeyRange keys) {
    const HeadTensor& mask = problem_.mask;
    MaskSurvey survey(MaskRule(problem_, care_), keys.size());
    const auto add = [&](const Matrix& rows, size_t height, size_t) LW_INLINE_LAMBDA {
      if (mask.row_stride == 0) height = 1;
      survey.add(as_floats(casts_, height, keys.size(), rows, floats_, kKeyBlock), height);
      for (size_t row = 0; rows.has_dense_rows() && row < height; ++row) {
        prefetch_bytes(rows.place.at(row, kKeyBlock), kKeyBlock * bytes_of(mask.type));
      }
    };
    if (mask.head_stride == 0) {
      const size_t query = problem_.query_of(rows_, panel.first),
                   last = problem_.query_of(rows_, panel.first + panel.count - 1);
      add(tokens_of(mask, rows_.batch, 0, query, keys.begin), last - query + 1, 0);
    } else {
      for_each_head(mask, panel.first, panel.count, keys.begin, add);
    }
    const auto [visible, changes_scores] = survey.result();
    const size_t offset = panel.in_block.begin;
    panel.in_block = visible.is_empty() ? KeyRange{0, 0} : KeyRange{offset + visible.begin, offset + visible.end};
    panel.is_masked = changes_scores;
  }

  // Applies the softcap, the mask, and the causal edges that pass through the block.
  LW_INLINE void adjust_scores(Panel& panel, size_t block) {
    float* const scores = visible_scores(panel);
    const KeyRange keys = {block + panel.in_block.begin, block + panel.in_block.end};
    if (problem_.params.softcap != 0) cap_scores(scores, keys.size() * panel.width, problem_.params.softcap);
    if (panel.is_masked) apply_mask(panel, keys, scores);
    if ((keys & panel.common_keys).size() != keys.size()) hide_past_edges(panel, keys, scores);
  }

  [[gnu::noinline]] void apply_mask(const Panel& panel, KeyRange keys, float* scores) {
    static_assert((kLanes<float> + kPanelRows) * kKeyBlock <= kBufferFloats);
    float* const lines = floats_ + kLanes<float> * kKeyBlock;  // Behind the rows on their way there.
    const MaskRule rule(problem_, care_);
    load_lines(problem_.mask, panel, keys.begin, keys.size(), 1, lines);
    for (Step<1> step = {}; step.index < keys.size() * panel.width; step.index += kLanes<float>) {
      store(scores, rule.apply(load(scores, step), load(lines, step)), step);
    }
  }

  [[gnu::noinline]] void hide_past_edges(const Panel& panel, KeyRange keys, float* scores) const {
    // Each row's first key and end, counted from the first of `keys`, and so small enough to be exact as floats.
    float begins[kPanelRows], ends[kPanelRows];
    const auto relative = [&](size_t key) LW_INLINE_LAMBDA {
      return static_cast<float>(static_cast<int>(smaller(larger(key, keys.begin), keys.end) - keys.begin));
    };
    size_t query = problem_.query_of(rows_, panel.first), head = rows_.first + panel.first - query * problem_.group;
    for (size_t row = 0; row < panel.width; ++query, head = 0) {
      const KeyRange own = problem_.keys_of(rows_.batch, query);
      for (; head < problem_.group && row < panel.width; ++head, ++row) {
        begins[row] = relative(own.begin), ends[row] = relative(own.end);
      }
    }
    for (Step<1> lanes = {}; lanes.index < panel.width; lanes.index += kLanes<float>) {
      const F32<1> begin = load(begins, lanes), end = load(ends, lanes);
      F32<1> key = 0;
      for (float* line = scores; line < scores + keys.size() * panel.width; line += panel.width, key = key + 1) {
        store(line, select((key >= begin) & (key < end), load(line, lanes), -kInfinity), lanes);
      }
    }
  }

  // Stores the rows of this level of care. One that turns out to need more is stored again later.
  LW_INLINE void finish(Panel& panel) {
    if ((panel.levels >> care_.level & 1) == 0) return;
    const auto is_due = [&](size_t row) LW_INLINE_LAMBDA {
      return row < panel.count && (care_.level == 0 || levels_[panel.first + row] == care_.level);
    };
    char* rows[kPanelRows];
    find_rows(problem_.output, panel, 0, rows);
    float sinks[kPanelRows], log_sums[kPanelRows], magnitudes[kPanelRows];
    for (size_t row = 0; row < panel.width; ++row) {
      if (!is_due(row)) rows[row] = nullptr;
      sinks[row] =
          problem_.sinks != nullptr && is_due(row) ? problem_.sinks[problem_.head_of(rows_, panel.first + row)] : 0;
    }
    bool is_ordinary = care_.level == 0 && problem_.log_sums == nullptr;
    for (Step<1> lanes = {}; lanes.index < panel.width; lanes.index += kLanes<float>) {
      const F32<1> maximum = load(panel.softmax.maxima, lanes);
      const F32<1> sum = load(panel.softmax.sums, lanes) + load(panel.softmax.lost, lanes);
      F32<1> log_sum = 0;
      const F32<1> factors = finish_rows(problem_, maximum, sum, load(sinks, lanes), &log_sum);
      const F32<1> magnitude =
          as<float>(store_results(panel.results + lanes.index, panel.width, factors, rows + lanes.index));
      store(log_sums, log_sum, lanes);
      store(magnitudes, magnitude, lanes);
      is_ordinary &= !any(is_nan(magnitude) | (maximum < -1e19f));
    }
    for (size_t row = 0; !is_ordinary && row < panel.count; ++row) {
      if (!is_due(row)) continue;
      const size_t in_tile = panel.first + row;
      if (problem_.log_sums != nullptr) {
        problem_.log_sum(rows_.batch, problem_.head_of(rows_, in_tile), problem_.query_of(rows_, in_tile)) =
            log_sums[row];
      }
      levels_[in_tile] = care_.level_for(problem_, panel.softmax.maxima[row], panel.softmax.sums[row],
                                         __builtin_isnan(magnitudes[row]));
      panel.levels |= 1U << levels_[in_tile];
    }
  }

  const Problem& problem_;
  const CastKernels& casts_;
  const Rows rows_;
  Care care_;
  size_t panel_count_;
  Panel panels_[divide_round_up(kMostRows, kPanelRows)];
  uint8_t levels_[kMostRows];  // Each row's level of care.
  alignas(kCacheLine) float floats_[kFloats];
};

}  // namespace lanewise::LW_ISA
