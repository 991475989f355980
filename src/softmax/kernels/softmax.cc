// Softmax and log-softmax take three passes over a row: its maximum, the sum of the exponentials, and the result. These
// are the passes by themselves, for rows that come in pieces or that threads share.
#include "src/binary/kernels/zip.h"
#include "src/core/base/tables.h"
#include "src/core/loops/reduction.h"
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
    *results[0].row<float>(row) = first_of(center_for(maximum, params.softmax.zeroes_masked_rows));
  }
};

struct SumCarry {
  Total total;
  SavedSum saved[2];
};

template <bool kIsLog, bool kKeepsPowers>
void find_divisor(const Tile& tile, const Operand* operands, const Params& params) {
  const Operand carries = operands[1], source = operands[2], centers = operands[3];
  for (size_t row = 0; row < tile.rows; ++row) {
    SumCarry& carry = *carries.row<SumCarry>(row);
    if (tile.is_first) carry.total = {};
    const auto* x = source.row<float>(row);
    float* const kept = kKeepsPowers ? operands[4].row<float>(row) : nullptr;
    const Exponent exponent = {*centers.row<float>(row), params.softmax.multiplier};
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

template <bool kIsLog>
void merge_sums(const Tile& tile, const Operand* operands, const Params&) {
  for (size_t row = 0; row < tile.rows; ++row) {
    double sum = 0;
    for (size_t part = 0; part < tile.columns; ++part) sum += read_unaligned<Total>(operands[1].at(row, part)).value();
    *operands[0].row<float>(row) = divisor_of<kIsLog>(sum);
  }
}

template <bool kIsLog>
void finish(const Tile& tile, const Operand* operands, const Params& params) {
  for (size_t row = 0; row < tile.rows; ++row) {
    auto* y = operands[0].row<float>(row);
    const auto* x = operands[1].row<float>(row);
    const Exponent exponent = {*operands[2].row<float>(row), params.softmax.multiplier};
    const float divisor = *operands[3].row<float>(row);
    for_each_step<float>(tile.columns, [&](auto step) LW_INLINE_LAMBDA {
      const auto exponents = exponent(load(x, step));
      store(y, kIsLog ? exponents - divisor : exp_of_negative(exponents) * divisor, step);
    });
  }
}

template <bool kIsLog, bool kKeepsPowers = false>
constexpr Reduction kDivisor = {find_divisor<kIsLog, kKeepsPowers>, nullptr, merge_sums<kIsLog>, sizeof(SumCarry),
                                false};

constexpr SoftmaxKernels make_table() {
  return {{whole_rows<false>, whole_rows<true>}, reduction_of<Center>(), {kDivisor<false>, kDivisor<true>},
          {finish<false>, finish<true>},         kDivisor<false, true>,  binary_kernel<Multiply, true, float>};
}

}  // namespace

template <>
const SoftmaxKernels& kernels() {
  static constexpr SoftmaxKernels kTable = keeps(OperatorName::softmax) ? make_table() : SoftmaxKernels{};
  return kTable;
}

}  // namespace lanewise::LW_ISA
