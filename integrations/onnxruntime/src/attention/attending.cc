#include "attention/attending.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <vector>

#include "attention/streaming_copy.h"

namespace lanewise_ep {
namespace {

// The keys and values of a stretch should fit a core's L2 cache with room to spare.
constexpr size_t kStretchBytes = 128 << 10;

// With more queries the arithmetic far outweighs reading the cache again.
constexpr int64_t kMostQueriesInStretches = 8;

// The tensors of an Attending, or of some of its heads and keys.
struct Arguments {
  Arguments(const Attending& attending, std::byte* const* buffers)
      : query(attending.query, buffers),
        key(attending.key, buffers),
        value(attending.value, buffers),
        output(attending.output, buffers),
        params(attending.scoring.params),
        flags(attending.scoring.flags) {
    if (attending.mask) mask.emplace(*attending.mask, buffers);
    if (const std::optional<Strided>& sinks = attending.scoring.sinks) {
      extras.sinks = reinterpret_cast<const float*>(Located(*sinks, buffers).data());
    }
  }

  lw_status attend(const int32_t* positions, const lw_executor* executor) {
    const lw_tensor tensors[] = {query.tensor(), key.tensor(), value.tensor(), output.tensor()};
    const lw_tensor mask_tensor = mask ? mask->tensor() : lw_tensor{};
    extras.positions = flags & LW_FLAG_CAUSAL ? positions : nullptr;
    return lw_run_attention_nd(&params, &tensors[0], &tensors[1], &tensors[2], mask ? &mask_tensor : nullptr, nullptr,
                               &extras, &tensors[3], flags, executor);
  }

  Located query, key, value, output;
  std::optional<Located> mask;
  lw_attention_params params;
  uint32_t flags;
  lw_attention_extras extras = {};
};

// A long cache does not fit the CPU's caches, so copying it and then attending to it would read it from memory twice.
// This attends to one stretch of one head's past at a time, and copies that while it is at hand. The new keys are a
// last stretch, and the results of all are merged.
class Stretches {
 public:
  Stretches(const Attending& attending, std::byte* const* buffers)
      : attending_(attending),
        buffers_(buffers),
        whole_(attending, buffers),
        key_heads_(attending.key.shape[kHeads]),
        group_(attending.query.shape[kHeads] / key_heads_),
        past_(attending.past_key->shape[kTokens]),
        width_(attending.value.shape[kElements]),
        rows_(attending.output.count() / width_) {
    count_ = (past_bytes_of_head(attending) + kStretchBytes - 1) / kStretchBytes + 1;
  }

  // Each head's past must be one block of memory, as it is in any usual cache.
  static bool suit(const Attending& attending) {
    const auto is_in_blocks = [](const Strided& past, const Strided& present) {
      const auto has_dense_heads = [&](const Strided& x) {
        return x.digits.back().stride == 1 && x.digits.back().size % (x.shape[kTokens] * x.shape[kElements]) == 0;
      };
      return past.type == present.type && has_dense_heads(past) && has_dense_heads(present);
    };
    const auto &keys = attending.past_key, &values = attending.past_value;
    return keys && values && keys->shape[kTokens] == values->shape[kTokens] &&
           keys->shape[kTokens] < attending.key.shape[kTokens] && past_bytes_of_head(attending) > kStretchBytes &&
           attending.query.shape[kTokens] <= kMostQueriesInStretches && is_in_blocks(*keys, attending.key) &&
           is_in_blocks(*values, attending.value);
  }

  // The cache is complete afterwards. Returns whether the output is too.
  bool run(const lw_executor* executor) {
    results_.resize(count_ * rows_ * width_);
    log_sums_.resize(count_ * rows_);
    const auto task = [](void* self, size_t index) { static_cast<Stretches*>(self)->attend_and_copy(index); };
    executor->parallel_for(executor->self, attending_.key.shape[kBatch] * key_heads_ * count_, task, this);
    if (has_failed_) throw std::runtime_error("attention to a stretch of the cache failed");
    for (size_t row = 0; row < rows_; row++) {
      if (!merge(row)) return false;
    }
    check(copy(result_of(0), whole_.output, nullptr));
    return true;
  }

 private:
  static size_t past_bytes_of_head(const Attending& attending) {
    const Shape &keys = attending.past_key->shape, &values = attending.past_value->shape;
    return keys[kTokens] * (keys[kElements] + values[kElements]) * bytes_of(attending.key.type);
  }

  Located result_of(size_t stretch) {
    auto* const data = reinterpret_cast<std::byte*>(&results_[stretch * rows_ * width_]);
    return {dense(0, lw_f32, attending_.output.shape), &data};
  }

  void attend_and_copy(size_t index) {
    const size_t stretch = index % count_, key_head = index / count_ % key_heads_, batch = index / count_ / key_heads_;
    const bool is_past = stretch + 1 < count_;
    const size_t begin = past_ * stretch / (count_ - 1);
    const size_t keys = (is_past ? past_ * (stretch + 1) / (count_ - 1) : attending_.key.shape[kTokens]) - begin;
    const auto keys_in = [&](Located cache) {
      return cache.narrow(kBatch, batch, 1).narrow(kHeads, key_head, 1).narrow(kTokens, begin, keys);
    };
    const auto rows_in = [&](Located rows) {
      return rows.narrow(kBatch, batch, 1).narrow(kHeads, key_head * group_, group_);
    };
    Arguments some = whole_;
    some.query = rows_in(whole_.query);
    some.key = keys_in(is_past ? Located(*attending_.past_key, buffers_) : whole_.key);
    some.value = keys_in(is_past ? Located(*attending_.past_value, buffers_) : whole_.value);
    some.output = rows_in(result_of(stretch));
    if (some.mask) some.mask = rows_in(*whole_.mask).narrow(kElements, begin, keys);
    some.extras.sinks = whole_.extras.sinks && stretch == 0 ? whole_.extras.sinks + key_head * group_ : nullptr;
    const size_t first_row = (batch * key_heads_ + key_head) * group_ * attending_.query.shape[kTokens];
    some.extras.log_sums_out = &log_sums_[stretch * rows_ + first_row];
    const int32_t position = attending_.scoring.position - static_cast<int32_t>(begin);
    if (some.attend(&position, nullptr)) has_failed_ = true;
    if (!is_past) return;

    const auto keep = [&](const Located& past, const Located& present, size_t size) {
      if (past.data() != present.data())
        streaming_copy(present.data(), past.data(), keys * size * bytes_of(attending_.key.type));
    };
    keep(some.key, keys_in(whole_.key), attending_.key.shape[kElements]);
    keep(some.value, keys_in(whole_.value), width_);
  }

  // Leaves the row among the results of the first stretch. A sum far from zero, as in a row that a finite mask hides
  // entirely, has lost the digits that weigh one stretch against another, so then this returns false.
  bool merge(size_t row) {
    constexpr float kLargestPreciseLogSum = 128;
    float largest = log_sums_[row], total = 0;
    for (size_t stretch = 1; stretch < count_; stretch++) largest = std::max(largest, log_sums_[stretch * rows_ + row]);
    if (!(std::abs(largest) < kLargestPreciseLogSum)) return false;

    float merged[LW_MAX_HEAD_SIZE];
    std::fill_n(merged, width_, 0.0f);
    for (size_t stretch = 0; stretch < count_; stretch++) {
      const float weight = std::exp(log_sums_[stretch * rows_ + row] - largest);
      if (weight == 0) continue;  // The result of a hidden stretch may be NaN.
      const float* const result = &results_[(stretch * rows_ + row) * width_];
      for (size_t i = 0; i < width_; i++) merged[i] += weight * result[i];
      total += weight;
    }
    for (size_t i = 0; i < width_; i++) results_[row * width_ + i] = merged[i] / total;
    return true;
  }

  const Attending& attending_;
  std::byte* const* const buffers_;
  const Arguments whole_;
  const size_t key_heads_, group_, past_, width_, rows_;
  size_t count_;                           // For each head.
  std::vector<float> results_, log_sums_;  // Those of each stretch in turn.
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

void Attending::run(std::byte* const* buffers, const lw_executor* executor) const {
  Arguments whole(*this, buffers);
  const auto must_move = [&](const std::optional<Strided>& past, const Located& present) {
    return past && Located(*past, buffers).data() != present.data();
  };
  if (must_move(past_key, whole.key) || must_move(past_value, whole.value)) {
    const auto copy_in = [&](const std::optional<Strided>& past, Located present) {
      if (past) check(copy({*past, buffers}, present.narrow(kTokens, 0, past->shape[kTokens]), executor));
    };
    if (!Stretches::suit(*this)) {
      copy_in(past_key, whole.key);
      copy_in(past_value, whole.value);
    } else if (Stretches(*this, buffers).run(executor)) {
      return;
    }
  }
  const std::vector<int32_t> positions(query.shape[kBatch], scoring.position);
  check(whole.attend(positions.data(), executor));
}

}  // namespace lanewise_ep
