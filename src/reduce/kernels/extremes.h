// The least and the greatest element of rows, and where they are.
//
// Elements are ranked by an integer key. An integer is its own key. A float's is its bits under flip_order, except that
// every NaN gets the key that beats all others.
#pragma once

#include "src/core/loops/float_bits.h"
#include "src/core/loops/reduction.h"

namespace lanewise::LW_ISA {

template <bool kIsMax>
struct Better {
  template <class V>
  LW_INLINE V operator()(V a, V b) const {
    if constexpr (std::is_integral_v<V>) {
      return kIsMax ? larger(a, b) : smaller(a, b);
    } else {
      return kIsMax ? maximum(a, b) : minimum(a, b);
    }
  }
};

// combine(a, b), folded to a single register if N is 1.
template <size_t N, class V, class Combine>
LW_INLINE auto merged(V a, V b, Combine combine) {
  if constexpr (N == 1) {
    return fold_registers(combine(a, b), combine);
  } else {
    return combine(a, b);
  }
}

// The best of many vectors of F32, lane by lane, by the CPU's plain instruction. Outside Arm that may lose a NaN, and
// takes the two zeros for equal. Both are rare, and is_sure() tells whether either may have mattered.
template <size_t N, bool kIsMax>
class PlainFloatLanes {
 public:
  LW_INLINE explicit PlainFloatLanes(I32<N> first) : best_(as<float>(first)), nans_(either_is_nan(best_, best_)) {}

  template <class V>
  LW_INLINE void add(V a, V b) {
    best_ = better(best_,
                   merged<N>(as<float>(a), as<float>(b), [](auto x, auto y) LW_INLINE_LAMBDA { return better(x, y); }));
    if constexpr (!kIsNeon) nans_ = nans_ | either_is_nan(as<float>(a), as<float>(b));
  }

  LW_INLINE bool is_sure() const {
    if constexpr (kIsNeon) return !any_nan(best_);
    constexpr uint32_t kWorseZero = kIsMax ? 0x80000000 : 0;
    const auto one_unless_worse_zero = minimum(least_register(as<uint32_t>(best_) ^ kWorseZero), 1);
    return !any(nans_ | (as<float>(one_unless_worse_zero << 30) < 1));
  }

  LW_INLINE I32<N> keys() const { return flip_order(bits_of(best_)); }

 private:
  template <class V>
  LW_INLINE static V better(V a, V b) {
    return kIsMax ? at_least(a, b) : at_most(a, b);
  }

  F32<N> best_;
  Mask<float, 1> nans_;
};

// With kOfMagnitudes, T is the integer of a float's size, whose sign bit is dropped as it is read. What is left is in
// the order of the float's magnitude, with NaN on top.
template <class T, bool kIsMax, bool kOfMagnitudes = false>
struct Ranking {
  static constexpr bool kIsFloat = !std::is_integral_v<T>;
  using Key = std::conditional_t<kIsFloat, SignedLike<T>, T>;
  using Unsigned = std::make_unsigned_t<Key>;
  static constexpr Key kBest = kIsMax ? kHighest<Key> : kLowest<Key>, kWorst = kIsMax ? kLowest<Key> : kHighest<Key>;
  static constexpr auto kInfinityBits =
      static_cast<Key>(sizeof(T) == 4 ? 0x7F800000 : (std::is_same_v<T, Half> ? 0x7C00 : 0x7F80));

  static constexpr Better<kIsMax> better = {};

  template <class K>
  LW_INLINE static K as_read(K bits) {
    if constexpr (kOfMagnitudes) return bits & kHighest<Key>;
    return bits;
  }

  LW_INLINE static Key key_of(Key bits) {
    if constexpr (kIsFloat) return (bits & kHighest<Key>) > kInfinityBits ? kBest : flip_order(bits);
    return as_read(bits);
  }

  // The best key flips to the bits of a NaN.
  template <class K>
  LW_INLINE static K bits_of_key(K key) {
    if constexpr (kIsFloat) return flip_order(key);
    return key;
  }

  // The best of many vectors, lane by lane. Finding each float's key would take six operations. The least and the
  // greatest bits, and the greatest taken as unsigned, take three, and together they tell the winner and any NaN.
  template <size_t N>
  class Lanes {
   public:
    LW_INLINE explicit Lanes(Vec<Key, N> first)
        : least_(first), greatest_(first), most_negative_(as<Unsigned>(first)) {}

    // Takes two vectors of N registers, or if N is 1, of any number.
    template <class V>
    LW_INLINE void add(V a, V b) {
      least_ = minimum(least_, merged<N>(a, b, Better<false>()));
      greatest_ = maximum(greatest_, merged<N>(a, b, Better<true>()));
      most_negative_ = maximum(most_negative_, merged<N>(as<Unsigned>(a), as<Unsigned>(b), Better<true>()));
    }

    LW_INLINE Vec<Key, N> keys() const {
      if constexpr (kIsFloat) {
        constexpr int kSignShift = 8 * sizeof(Key) - 1;
        const auto negative = as<Key>(most_negative_);
        // If no float is negative, their bits are in order. If all are, the order is reversed.
        const auto winner = kIsMax ? select_by_value(greatest_ >> kSignShift, least_, greatest_)
                                   : select_by_value(least_ >> kSignShift, negative, least_);
        const auto widest = maximum(greatest_ & kHighest<Key>, negative & kHighest<Key>);
        return select_by_value((kInfinityBits - widest) >> kSignShift, Vec<Key, N>(kBest), flip_order(winner));
      }
      return kIsMax ? greatest_ : least_;
    }

   private:
    Vec<Key, N> least_, greatest_;
    Vec<Unsigned, N> most_negative_;
  };

  // The best keys among `first` and the vectors that feed(lanes) adds, lane by lane.
  template <size_t N, class Feed>
  LW_INLINE static Vec<Key, N> best_lanes(Vec<Key, N> first, Feed feed) {
    if constexpr (std::is_same_v<T, float>) {
      PlainFloatLanes<N, kIsMax> plain(first);
      feed(plain);
      if (likely(plain.is_sure())) return plain.keys();
    }
    Lanes<N> lanes(first);
    feed(lanes);
    return lanes.keys();
  }

  // The same along a row of at least one register. An element may count twice, so the last whole register stands in
  // for a partial one.
  LW_INLINE static Vec<Key, 1> best_lanes(const Key* x, size_t size) {
    return best_lanes(as_read(load(x, Step<1>{size - kLanes<Key>, {}})), [&](auto& lanes) LW_INLINE_LAMBDA {
      for_each_step<Key>(size, [&](auto step) LW_INLINE_LAMBDA {
        constexpr size_t kAll = decltype(step)::kRegisters, kHalf = (kAll + 1) / 2;
        if constexpr (kIsFull<decltype(step.count)>) {
          const auto values = as_read(load(x, step));
          lanes.add(slice<0, kHalf>(values), slice<kAll - kHalf, kHalf>(values));
        }
      });
    });
  }

  LW_INLINE static Key best_key(const Key* x, size_t size) {
    if (kIsVector && size >= kLanes<Key>) {
      return fold(best_lanes(x, size),
                  [](auto a, auto b) LW_INLINE_LAMBDA { return (kIsMax ? b > a : b < a) ? b : a; });
    }
    Key best = kWorst;
    LW_KEEP_LOOP
    for (size_t i = 0; i < size; ++i) best = better(best, key_of(read_unaligned<Key>(x + i)));
    return best;
  }
};

template <class T, bool kIsMax, bool kOfMagnitudes = false>
struct Extreme {
  using Rank = Ranking<T, kIsMax, kOfMagnitudes>;
  using Carry = typename Rank::Key;
  static constexpr size_t kResults = 1;

  LW_INLINE static Carry start() { return Rank::kWorst; }

  LW_INLINE static void add(Carry& carry, const char* data, const Tile& tile, const Params&) {
    append(carry, Rank::best_key(reinterpret_cast<const Carry*>(data), tile.columns));
  }

  LW_INLINE static void append(Carry& carry, Carry next) { carry = Rank::better(carry, next); }

  LW_INLINE static void finish(Carry carry, const Operand* results, size_t row, const Tile&, const Params&) {
    write_unaligned(results[0].row<char>(row), Rank::bits_of_key(carry));
  }

  static void along(const Tile& tile, const Operand* operands, const Params& params) {
    if constexpr (kIsVector && sizeof(T) <= 4) {
      if (has_whole_bands(tile) && tile.columns >= kLanes<Carry>) return in_bands(tile, operands);
    }
    along_rows<Extreme>(tile, operands, params);
  }

  static void across_rows(const Tile& tile, const Operand* operands, const Params&) {
    combine_across<Carry, kUnroll>(
        tile, operands,
        [](auto read_bits, size_t begin, size_t end) LW_INLINE_LAMBDA {
          const auto read = [&](size_t column) LW_INLINE_LAMBDA { return Rank::as_read(read_bits(column)); };
          // Columns go in twos. If their number is even, the last counts twice.
          return Rank::best_lanes(read(end - 1), [&](auto& lanes) LW_INLINE_LAMBDA {
            for (size_t column = begin; column + 1 < end; column += 2) lanes.add(read(column), read(column + 1));
          });
        },
        Rank::better, [](auto keys) LW_INLINE_LAMBDA { return Rank::bits_of_key(keys); });
  }

 private:
  // A band folds lanes of 32 bits. Narrower keys first compete for the top of such a lane, which decides its rank.
  LW_INLINE static void in_bands(const Tile& tile, const Operand* operands) {
    using Wide = std::conditional_t<std::is_signed_v<Carry>, int32_t, uint32_t>;
    constexpr int kBits = 8 * sizeof(Carry);
    const Operand y = operands[0], x = operands[kResults + 1];
    const size_t size = tile.columns;
    for_each_band(tile.rows, [&](Step<1> band) LW_INLINE_LAMBDA {
      const auto of_row = [&](size_t i) LW_INLINE_LAMBDA {
        auto keys = Rank::best_lanes(x.row<Carry>(band.index + i), size);
        repeat<2 / sizeof(Carry)>([&](auto round) LW_INLINE_LAMBDA {
          keys = Rank::better(keys, regrouped<Carry>(regrouped<Wide>(keys) << (kBits << round)));
        });
        return regrouped<Wide>(keys);
      };
      const auto best = Rank::bits_of_key(fold_band(of_row, Rank::better)) >> (32 - kBits);
      store_saturated(y.row<Carry>(0), as<int32_t>(best), band);
    });
  }
};

// Finds the best stretch of a row in vectors, and then the first element there that equals its best.
template <class T, bool kIsMax>
struct ArgExtreme {
  using Rank = Ranking<T, kIsMax>;
  using Key = typename Rank::Key;
  struct Carry {
    Key key;
    int64_t index;  // Negative before the first element.
  };
  static constexpr size_t kResults = 1;

  LW_INLINE static Carry start() { return {Rank::kWorst, -1}; }

  LW_INLINE static void add(Carry& carry, const char* data, const Tile& tile, const Params&) {
    constexpr size_t kStretch = 512;
    const auto* x = reinterpret_cast<const Key*>(data);
    Carry best = start();
    for (size_t first = 0; first < tile.columns; first += kStretch) {
      const Key key = Rank::best_key(x + first, smaller(kStretch, tile.columns - first));
      append(best, {without_negative_zero(key), static_cast<int64_t>(first)});
    }
    if (!beats(best, carry)) return;
    carry = {best.key,
             static_cast<int64_t>(tile.start + find(best.key, x, static_cast<size_t>(best.index), tile.columns))};
  }

  LW_INLINE static void append(Carry& carry, Carry next) {
    if (beats(next, carry)) carry = next;
  }

  LW_INLINE static void finish(Carry carry, const Operand* results, size_t row, const Tile&, const Params&) {
    write_unaligned(results[0].row<char>(row), carry.index);
  }

 private:
  LW_INLINE static bool beats(Carry next, Carry carry) {
    return carry.index < 0 || Rank::better(next.key, carry.key) != carry.key;
  }

  // Here the two zeros tie. The key of -0 is -1.
  LW_INLINE static Key without_negative_zero(Key key) { return Rank::kIsFloat && key == -1 ? 0 : key; }

  // The first element from `index` on that has the key. There is one.
  LW_INLINE static size_t find(Key key, const Key* x, size_t index, [[maybe_unused]] size_t size) {
    if constexpr (std::is_same_v<T, float>) {
      // If the key is not NaN's, no element is NaN. If it is, no element equals it.
      const auto* floats = reinterpret_cast<const float*>(x);
      const auto wanted = bit_cast<float>(Rank::bits_of_key(key));
      for (; index + kLanes<float> <= size; index += kLanes<float>) {
        const F32<1> values = load(floats, Step<1>{index, {}});
        if (any(is_nan(values) | ((values >= wanted) & (wanted >= values)))) break;
      }
    }
    while (without_negative_zero(Rank::key_of(read_unaligned<Key>(x + index))) != key) ++index;
    return index;
  }
};

}  // namespace lanewise::LW_ISA
