// Softmax and log-softmax take three passes over a row: its maximum, the sum of the exponentials, and the result. These
// are the passes by themselves, for rows that come in pieces or that threads share.
#include "src/core/loops/reduction.h"
#include "src/softmax/kernels/across_rows.h"
#include "src/softmax/kernels/whole_rows.h"

namespace lanewise::LW_ISA {
namespace {

struct Center {
  using Carry = float;
  static constexpr size_t kResults = 1;

  LW_INLINE static Carry start() { return -kInfinity; }
  LW_INLINE static void add(Carry& maximum, const char* x, const Tile& tile, const Params&) {
    maximum = maximum_of(tile.columns, reinterpret_cast<const float*>(x), maximum);
  }
  LW_INLINE static void append(Carry& maximum, Carry next) { maximum = larger(maximum, next); }
  LW_INLINE static void finish(Carry maximum, const Operand* results, size_t row, const Tile&, const Params& params) {
    *results[0].row<float>(row) = first_of(center_for(F32<1>(maximum), params.as<SoftmaxParams>().zeroes_masked_rows));
  }
};

struct SumCarry {
  Total total;
  SavedSum saved[2];
};

// Gives the reciprocal of the exponentials' sum, or its logarithm. With kKeepsPowers it also stores the
// exponentials, as a second result, so that the last pass need not compute them again.
template <bool kIsLog, bool kKeepsPowers>
void find_divisor(const Tile& tile, const Operand* operands, const Params& params) {
  const Operand* const rest = operands + (kKeepsPowers ? 2 : 1);
  const Operand carries = rest[0], source = rest[1], centers = rest[2];
  for (size_t row = 0; row < tile.rows; ++row) {
    SumCarry own;
    SumCarry& carry = tile.is_first && tile.is_last ? own : *carries.row<SumCarry>(row);
    if (tile.is_first) carry.total = {};
    const auto* x = source.row<float>(row);
    float* const kept = kKeepsPowers ? operands[1].row<float>(row) : nullptr;
    const Exponent exponent = {*centers.row<float>(row), params.as<SoftmaxParams>().multiplier};
    sum_piece(
        tile, carry.saved,
        [&](auto step, RunningSum& others, RunningSum& ones) LW_INLINE_LAMBDA {
          const auto powers = add_exponentials<kIsLog>(exponent(load(x, step)), step, others, ones);
          if constexpr (kKeepsPowers) store(kept, powers, step);
        },
        [&](double others, double ones)
            LW_INLINE_LAMBDA { carry.total.add(kIsLog ? ones + others : others, tile.row_length); });
    if (tile.is_last) *operands[0].row<float>(row) = divisor_of<kIsLog>(carry.total.value());
  }
}

template <bool kIsLog, bool kKeepsPowers>
void merge_sums(const Tile& tile, const Operand* operands, const Params&) {
  const Operand carries = operands[kKeepsPowers ? 2 : 1];
  for (size_t row = 0; row < tile.rows; ++row) {
    double sum = 0;
    for (size_t part = 0; part < tile.columns; ++part) sum += read_unaligned<Total>(carries.at(row, part)).value();
    *operands[0].row<float>(row) = divisor_of<kIsLog>(sum);
  }
}

template <bool kIsLog, bool kKeepsPowers>
void finish(const Tile& tile, const Operand* operands, const Params& params) {
  for (size_t row = 0; row < tile.rows; ++row) {
    auto* y = operands[0].row<float>(row);
    const auto* x = operands[1].row<float>(row);
    const Exponent exponent = {*operands[3].row<float>(row), params.as<SoftmaxParams>().multiplier};
    const float divisor = *operands[4].row<float>(row);
    for_each_step<float>(tile.columns, [&](auto step) LW_INLINE_LAMBDA {
      if constexpr (kIsLog) {
        store(y, exponent(load(x, step)) - divisor, step);
      } else {
        store(y, (kKeepsPowers ? load(y, step) : exp_of_negative(exponent(load(x, step)))) * divisor, step);
      }
    });
  }
}

template <bool kIsLog, bool kKeepsPowers = false>
constexpr RowFunction describe(const RowFunction* with_scratch = nullptr) {
  constexpr Reduction kDivisor = {find_divisor<kIsLog, kKeepsPowers>, nullptr, merge_sums<kIsLog, kKeepsPowers>,
                                  sizeof(SumCarry), false};
  return {whole_rows<kIsLog>,
          kIsVector ? across_rows<kIsLog> : nullptr,
          kLongestAcross,
          {{reduction_of<Center>(), 1}, {kDivisor, 1}},
          finish<kIsLog, kKeepsPowers>,
          with_scratch,
          /*prefetches_last_input=*/true};
}

constexpr RowFunction kKeepingPowers = describe<false, true>();

constexpr SoftmaxKernels make_table() { return {describe<false>(&kKeepingPowers), describe<true>()}; }

}  // namespace

template <>
const SoftmaxKernels& kernels() {
  static constexpr SoftmaxKernels kTable = kSoftmax.is_kept ? make_table() : SoftmaxKernels{};
  return kTable;
}

}  // namespace lanewise::LW_ISA
