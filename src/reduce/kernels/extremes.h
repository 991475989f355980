// The least and the greatest element of rows, and where they are.
//
// Elements are ranked by an integer key. An integer is its own key. A float's is its bits under flip_order, except that
// every NaN gets the key that beats all others.
#pragma once

#include "src/core/loops/float_bits.h"
#include "src/core/loops/reduction.h"

namespace lanewise::LW_ISA {

template <class T, bool kIsMax>
struct Ranking {
  static constexpr bool kIsFloat = !std::is_integral_v<T>;
  using Key = std::conditional_t<kIsFloat, SignedLike<T>, T>;
  using Unsigned = std::make_unsigned_t<Key>;
  static constexpr Key kBest = kIsMax ? kHighest<Key> : kLowest<Key>, kWorst = kIsMax ? kLowest<Key> : kHighest<Key>;
  static constexpr auto kInfinityBits =
      static_cast<Key>(sizeof(T) == 4 ? 0x7F800000 : (std::is_same_v<T, Half> ? 0x7C00 : 0x7F80));

  template <class K>
  LW_INLINE static K better(K a, K b) {
    if constexpr (std::is_integral_v<K>) {
      return kIsMax ? larger(a, b) : smaller(a, b);
    } else {
      return kIsMax ? maximum(a, b) : minimum(a, b);
    }
  }

  LW_INLINE static Key key_of(Key bits) {
    if constexpr (kIsFloat) return (bits & kHighest<Key>) > kInfinityBits ? kBest : flip_order(bits);
    return bits;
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

    template <size_t kGiven>
    LW_INLINE void add(Vec<Key, kGiven> x) {
      if constexpr (kGiven == N) {
        least_ = minimum(least_, x), greatest_ = maximum(greatest_, x);
        most_negative_ = maximum(most_negative_, as<Unsigned>(x));
      } else {
        least_ = minimum(least_, least_register(x)), greatest_ = maximum(greatest_, greatest_register(x));
        most_negative_ = maximum(most_negative_, greatest_register(as<Unsigned>(x)));
      }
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

  LW_INLINE static Key best_key(const Key* x, size_t size) {
    if (!kIsVector || size < kLanes<Key>) {
      Key best = kWorst;
      LW_KEEP_LOOP
      for (size_t i = 0; i < size; ++i) best = better(best, key_of(read_unaligned<Key>(x + i)));
      return best;
    }
    // An element may count twice, so the last whole register stands in for a partial one.
    Lanes<1> lanes(load(x, Step<1>{size - kLanes<Key>, {}}));
    for_each_step<Key>(size, [&](auto step) LW_INLINE_LAMBDA {
      if constexpr (kIsFull<decltype(step.count)>) lanes.add(load(x, step));
    });
    return fold(lanes.keys(), [](auto a, auto b) LW_INLINE_LAMBDA { return (kIsMax ? b > a : b < a) ? b : a; });
  }
};

template <class T, bool kIsMax>
struct Extreme {
  using Rank = Ranking<T, kIsMax>;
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

  static void across_rows(const Tile& tile, const Operand* operands, const Params&) {
    combine_across<Carry, kUnroll>(
        tile, operands,
        [](auto read, size_t begin, size_t end) LW_INLINE_LAMBDA {
          typename Rank::template Lanes<decltype(read(0))::kRegisters> lanes(read(begin));
          for (size_t column = begin + 1; column < end; ++column) lanes.add(read(column));
          return lanes.keys();
        },
        [](auto a, auto b) LW_INLINE_LAMBDA { return Rank::better(a, b); },
        [](auto keys) LW_INLINE_LAMBDA { return Rank::bits_of_key(keys); });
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
