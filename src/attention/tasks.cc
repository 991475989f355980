#include "src/attention/tasks.h"

namespace lanewise {
namespace {

// With this many tasks, the threads of a phone all stay busy until nearly the end.
constexpr size_t kEnoughTasks = 16;

// Cuts the rows of every key head into equal shares, and numbers them all. In decode, a share may instead be the rows
// of several whole key heads.
class Shares {
 public:
  Shares(const Problem& problem, size_t rows_in_share)
      : key_heads_(problem.key_heads),
        rows_(problem.queries * problem.group),
        rows_in_share_(rows_in_share),
        heads_in_share_(problem.queries == 1 ? larger<size_t>(rows_in_share / rows_, 1) : 1),
        per_head_(divide_round_up(rows_, rows_in_share)),
        per_entry_(divide_round_up(key_heads_, heads_in_share_) * per_head_),
        count_(problem.batch_size * per_entry_) {}

  size_t count() const { return count_; }

  // Later queries of a causal prompt see more keys. So shares are numbered from both ends in turn (last, first, last
  // but one), which gives every range of indices about the same work.
  Rows operator[](size_t index) const {
    const size_t within = index % per_entry_, key_head = within / per_head_ * heads_in_share_,
                 turn = within % per_head_;
    const size_t first = (turn % 2 != 0 ? turn / 2 : per_head_ - 1 - turn / 2) * rows_in_share_;
    const size_t rows_left = smaller(heads_in_share_, key_heads_ - key_head) * rows_ - first;
    return {index / per_entry_, key_head, first, smaller(rows_in_share_, rows_left)};
  }

 private:
  size_t key_heads_, rows_, rows_in_share_, heads_in_share_, per_head_, per_entry_, count_;
};

// The most keys that the middle query of any batch entry sees.
size_t typical_key_count(const Problem& problem) {
  size_t most = 0;
  for (size_t batch = 0; batch < problem.batch_size; ++batch) {
    most = larger(most, problem.keys_of(batch, problem.queries / 2).size());
  }
  return most;
}

// The cost of some rows, in the units of src/core/runtime/thresholds.h. A multiply-add takes about as long as copying a
// byte.
size_t cost_of(const Problem& problem, size_t rows, size_t keys) {
  constexpr size_t kSoftmaxCost = 16, kRowCostInKeys = 16;
  const size_t each_pair = problem.keys.size + problem.values.size + kSoftmaxCost;
  const size_t most = thresholds.task_cost;
  return static_cast<size_t>(
      smaller<uint64_t>(uint64_t{rows} * (smaller(keys, most) + kRowCostInKeys) * each_pair, most));
}

void run_prefill(const AttentionKernels& kernels, const Problem& problem, const Threads& threads) {
  size_t rows = kernels.tile_rows(problem);
  if (threads.is_parallel()) {
    while (rows > kernels.panel_rows && Shares(problem, rows).count() < kEnoughTasks) {
      rows = round_up(rows, kernels.panel_rows) - kernels.panel_rows;
    }
    // Less than a panel is slower for each row, but still better than an idle thread.
    if (Shares(problem, rows).count() == 1)
      rows = round_up(divide_round_up(problem.queries * problem.group, 2), kernels.register_rows);
  }
  const Shares tiles(problem, rows);
  threads.split(tiles.count(), cost_of(problem, rows, typical_key_count(problem)), 1, [&](size_t begin, size_t end) {
    for (size_t index = begin; index < end; ++index) kernels.prefill(problem, tiles[index]);
  });
}

// How many query heads one share of a decode takes, so that the shares are even and none has more than `most_floats` of
// queries or results. In a token-major cache, reading one key head alone would waste most of each page, so there a
// share may take several.
size_t decode_rows(const Problem& problem, size_t most_floats, bool may_join_key_heads) {
  const auto evenly = [](size_t count, size_t most) { return divide_round_up(count, divide_round_up(count, most)); };
  const size_t width = padded_size(larger<size_t>(larger(problem.keys.size, problem.values.size), 1));
  const size_t most = smaller(kMostDecodeRows, most_floats / width), of_one = smaller(most, kMostRowsOfKeyHead);
  if (problem.group > of_one) return evenly(problem.group, of_one);
  const HeadTensor& keys = problem.keys.elements;
  const bool is_token_major = keys.head_stride == keys.column_stride * static_cast<ptrdiff_t>(problem.keys.size);
  return problem.group * (may_join_key_heads && is_token_major ? evenly(problem.key_heads, most / problem.group) : 1);
}

// Splits the keys between threads. The parts' results are kept on this stack, so it takes as many shares at a time as
// fit there: the threads compute their parts, and this thread then merges them.
[[gnu::noinline]] void run_decode_in_parts(const AttentionKernels& kernels, const Problem& problem,
                                           const Threads& threads) {
  constexpr size_t kMostFloats = kMostDecodeFloats / 2;
  constexpr size_t kRoom = kMostKeyParts * (kMostFloats + 2 * kMostDecodeRows);
  alignas(kCacheLine) float results[kRoom];
  const size_t rows = decode_rows(problem, kMostFloats, /*may_join_key_heads=*/true);
  const Shares shares(problem, rows);
  const size_t each_share = kMostKeyParts * part_floats(rows, problem.values.size), at_once = kRoom / each_share;
  for (size_t first = 0; first < shares.count(); first += at_once) {
    const size_t count = smaller(at_once, shares.count() - first);
    // With few keys the last parts are empty. Taking the even parts and then the odd ones spreads the empty tasks over
    // the threads.
    threads.for_each(count * kMostKeyParts, [&](size_t task) {
      const size_t index = task / kMostKeyParts, turn = task % kMostKeyParts;
      const size_t part = turn % (kMostKeyParts / 2) * 2 + turn / (kMostKeyParts / 2);
      const Rows share = shares[first + index];
      kernels.decode_part(problem, share, part,
                          results + index * each_share + part * part_floats(share.count, problem.values.size));
    });
    in_default_float_mode([&] {
      for (size_t index = 0; index < count; ++index) {
        kernels.decode(problem, shares[first + index], results + index * each_share);
      }
    });
  }
}

void run_decode(const AttentionKernels& kernels, const Problem& problem, const Threads& threads) {
  const size_t keys = typical_key_count(problem);
  const bool has_parts = keys > key_part_length(keys);  // Without them, threads can only share the key heads.
  const size_t rows = decode_rows(problem, kMostDecodeFloats, has_parts || !threads.is_parallel());
  const Shares shares(problem, rows);
  constexpr size_t kReadCostInRows = 4;  // A key comes from memory, and serves only these few rows.
  const size_t cost = cost_of(problem, rows + divide_round_up(rows, problem.group) * kReadCostInRows, keys);
  if (threads.is_parallel() && shares.count() < kEnoughTasks && has_parts && !Threads::is_small(shares.count(), cost)) {
    return run_decode_in_parts(kernels, problem, threads);
  }
  threads.split(shares.count(), cost, 1, [&](size_t begin, size_t end) {
    for (size_t index = begin; index < end; ++index) kernels.decode(problem, shares[index], nullptr);
  });
}

}  // namespace

void run_attention(const AttentionKernels& kernels, const Problem& problem, const Threads& threads) {
  (problem.queries == 1 ? run_decode : run_prefill)(kernels, problem, threads);
}

}  // namespace lanewise
