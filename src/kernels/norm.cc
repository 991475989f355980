// The two passes of layer norm and RMS norm.
#include "src/kernels/codec.h"
#include "src/kernels/norm_moments.h"
#include "src/kernels/stored_type.h"
#include "src/kernels/sum.h"
#include "src/kernels/tables.h"

namespace lanewise::LW_ISA {
namespace {

struct Carry {
  Progress progress;
  Moments moments;
  SavedSum saved[2];
};

// Any pass, over any piece of a row.
template <class T>
[[gnu::noinline]] void add_piece(const Tile& tile, const T* x, bool is_layer, Carry& carry) {
  Moments& moments = carry.moments;
  const float prescale = moments.prescale, offset = -moments.center;
  sum_piece(
      tile, carry.saved,
      [&](auto step, RunningSum& values, RunningSum& squares) LW_INLINE_LAMBDA {
        const auto deviations = fill_unused(fma(Codec<T>().read(x, step), prescale, offset), 0, step);
        values.add(deviations);
        squares.add_squares(deviations);
      },
      [&](double values, double squares) LW_INLINE_LAMBDA {
        moments.sum += is_layer ? values : 0;
        moments.sum_of_squares += squares;
      });
}

// The first pass over a whole row, with the same result.
template <class T, bool kIsLayer>
LW_INLINE Moments first_pass(size_t size, const T* x) {
  Moments moments;
  sum_row(
      size,
      [&](auto step, RunningSum& values, RunningSum& squares) LW_INLINE_LAMBDA {
        const auto elements = Codec<T>().read(x, step);
        if constexpr (kIsLayer) values.add(elements);
        squares.add_squares(elements);
      },
      [&](double values, double squares) LW_INLINE_LAMBDA {
        if constexpr (kIsLayer) moments.sum += values;
        moments.sum_of_squares += squares;
      });
  return moments;
}

template <class T, bool kIsLayer>
void measure(const Tile& tile, const Operand* operands, const Params& params) {
  const float epsilon = params.norm.epsilon;
  const bool writes_all = params.norm.reports_statistics;
  const Operand* const others = operands + (writes_all ? kNormStatistics : kMean);
  const Operand carries = others[0], source = others[1];
  const double share = 1 / static_cast<double>(tile.row_length);
  for (size_t row = 0; row < tile.rows; ++row) {
    const T* x = source.row<T>(row);
    Moments moments;
    if (tile.is_first && tile.is_last) {
      moments = first_pass<T, kIsLayer>(tile.columns, x);
      if (unlikely(!moments.are_accurate(share, epsilon))) {
        Carry carry;
        carry.moments = moments;
        while (carry.moments.prepare_another_pass(share, epsilon)) add_piece(tile, x, kIsLayer, carry);
        moments = carry.moments;
      }
    } else {
      Carry& carry = *carries.row<Carry>(row);
      if (carry.progress == Progress::kSettled) continue;
      if (carry.progress == Progress::kFresh && tile.is_first) carry.moments = {};
      add_piece(tile, x, kIsLayer, carry);
      if (!tile.is_last) continue;
      carry.progress = carry.moments.prepare_another_pass(share, epsilon) ? Progress::kRepeat : Progress::kSettled;
      if (carry.progress == Progress::kRepeat) continue;
      moments = carry.moments;
    }
    moments.write_statistics(operands, row, share, epsilon, writes_all);
  }
}

template <class T>
void normalize(const Tile& tile, const Operand* operands, const Params& params) {
  const Operand* const statistics = operands + 2;
  const bool has_weight = params.norm.has_weight, has_bias = params.norm.has_bias;
  const float* weight = has_weight ? statistics[kMean].row<float>(0) : nullptr;
  const float* bias = has_bias ? statistics[kMean + (has_weight ? 1 : 0)].row<float>(0) : nullptr;
  const size_t rows = tile.rows, columns = tile.columns;
  for (size_t row = 0; row < rows; ++row) {
    T* y = operands[0].row<T>(row);
    const T* x = operands[1].row<T>(row);
    const float prescale = *statistics[kPrescale].row<float>(row), offset = *statistics[kOffset].row<float>(row);
    const float scale = *statistics[kScale].row<float>(row), shift = *statistics[kShift].row<float>(row);
    for_each_step<float>(columns, [&](auto step) LW_INLINE_LAMBDA {
      auto values = fma(fma(Codec<T>().read(x, step), prescale, offset), scale, shift);
      if (has_weight && has_bias) {
        values = fma(values, load(weight, step), load(bias, step));
      } else if (has_weight) {
        values = values * load(weight, step);
      } else if (has_bias) {
        values = values + load(bias, step);
      }
      Codec<T>().write(y, values, step);
    });
  }
}

constexpr NormKernels make_table() {
  NormKernels table{};
  for_types<lw_f32, lw_f16, lw_bf16>([&](auto type) {
    using T = Stored<type>;
    if constexpr (kIsVector || type == lw_f32) {
      table.measure[lw_norm_layer][type] = {measure<T, true>, nullptr, nullptr, sizeof(Carry), true};
      table.measure[lw_norm_rms][type] = {measure<T, false>, nullptr, nullptr, sizeof(Carry), true};
      table.normalize[type] = normalize<T>;
    }
  });
  return table;
}

}  // namespace

template <>
const NormKernels& kernels() {
  static constexpr NormKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
