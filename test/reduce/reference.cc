#include "test/reduce/reference.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <vector>

#include "test/support/operator.h"

namespace lanewise::test {
namespace {

using Numbers = std::vector<Number>;

bool is_real(lw_datatype type) {
  return std::count(std::begin(kActivationTypes), std::end(kActivationTypes), type) != 0;
}
bool is_sum_or_mean(lw_reduce_kind kind) { return kind == lw_reduce_sum || kind == lw_reduce_mean; }

// A view in which the elements of each output follow each other.
Tensor with_reduced_axes_last(const Tensor& input, const Dims& output_dims) {
  Dims order;
  for (const bool reduced : {false, true}) {
    for (size_t d = 0; d < output_dims.size(); d++) {
      if ((output_dims[d] == 1) == reduced) order.push_back(d);
    }
  }
  return input.permuted(order);
}

bool is_less(const Number& a, const Number& b) {
  return a.integer ? static_cast<int64_t>(*a.integer) < static_cast<int64_t>(*b.integer) : a.real < b.real;
}

size_t index_of_extreme(const Numbers& row, bool greatest) {
  size_t best = 0;
  for (size_t i = 0; i < row.size(); i++) {
    if (std::isnan(row[i].real)) return i;
    if (greatest ? is_less(row[best], row[i]) : is_less(row[i], row[best])) best = i;
  }
  return best;
}

Number extreme_of(const Numbers& row, bool greatest) {
  Number extreme = row[index_of_extreme(row, greatest)];
  // The index takes either zero, but the value must be the right one.
  for (const Number& number : row) extreme.real = (greatest ? maximum : minimum)(extreme.real, number.real);
  return extreme;
}

Number exact_result(lw_reduce_kind kind, const Numbers& row) {
  const auto is_true = [](const Number& number) { return number.real != 0; };
  switch (kind) {
    case lw_reduce_sum: {
      uint64_t sum = 0;
      for (const Number& number : row) sum += *number.integer;
      return from_integer(static_cast<int64_t>(sum));
    }
    case lw_reduce_min:
    case lw_reduce_max:
      return extreme_of(row, kind == lw_reduce_max);
    case lw_reduce_any:
      return from_integer(std::any_of(row.begin(), row.end(), is_true) ? 1 : 0);
    case lw_reduce_all:
      return from_integer(std::all_of(row.begin(), row.end(), is_true) ? 1 : 0);
    case lw_reduce_argmin:
    case lw_reduce_argmax:
      return from_integer(static_cast<int64_t>(index_of_extreme(row, kind == lw_reduce_argmax)));
    default:
      throw std::runtime_error("this kind of reduction has no reference");
  }
}

void check_bound(lw_reduce_kind kind, const Numbers& row, double actual) {
  double sum = 0, finite_magnitudes = 0;
  for (const Number& number : row) {
    sum += number.real;
    if (std::isfinite(number.real)) finite_magnitudes += std::fabs(number.real);
  }
  if (finite_magnitudes > highest_value(lw_f32) && !std::isnan(sum)) return;
  const double count = kind == lw_reduce_mean ? static_cast<double>(row.size()) : 1;
  const double exact = sum / count;
  const double allowed = 1e-6 * finite_magnitudes / count + 0x1p-149;
  const bool is_close =
      std::isnan(exact) ? std::isnan(actual) : actual == exact || std::fabs(actual - exact) <= allowed;
  // Only a mean that underflows may be -0.
  const bool is_wrong_zero = actual == 0 && std::signbit(actual) && (kind == lw_reduce_sum || finite_magnitudes == 0);
  if (is_close && !is_wrong_zero) return;
  throw std::runtime_error((testing::Message()
                            << "the F32 " << lw_reduce_name(kind) << " of a dense row of " << row.size() << " is "
                            << actual << ", not " << exact << " +- " << allowed)
                               .GetString());
}

// Has the library sum or average one dense row after another.
class RowSummer {
 public:
  RowSummer(lw_reduce_kind kind, lw_format input, size_t length)
      : kind_(kind), row_(is_quantized(input.datatype) ? input : plain(lw_f32), Dims{length}) {
    require(lw_create_reduce_nd(kind, row_.format(), plain(lw_f32), 0, op_.out()));
    require(lw_reshape_reduce_nd(op_, row_.layout().get(), Layout({1}).get()));
    require(lw_setup_reduce_nd(op_, row_.data(), &result_));
  }

  Number checked_result(const Tensor& rows, size_t first, const Numbers& values) {
    const bool is_widened = rows.type() != row_.type();
    for (size_t i = 0; i < values.size(); i++) {
      row_.set_element(i, is_widened ? Element{encode(lw_f32, values[i].real)} : rows.element(first + i));
    }
    require(run_here(op_));
    check_bound(kind_, values, result_);
    return {result_};
  }

 private:
  lw_reduce_kind kind_;
  Tensor row_;
  float result_ = 0;
  Operator op_;
};

}  // namespace

bool is_valid(lw_reduce_kind kind, lw_datatype input, lw_datatype output) {
  const bool integer = input == lw_s8 || input == lw_u8 || input == lw_s16 || input == lw_s32 || input == lw_s64;
  const bool reals = is_real(input) && is_real(output);
  switch (kind) {
    case lw_reduce_sum:
      return reals || ((integer || input == lw_bool) && output == lw_s64);
    case lw_reduce_mean:
      return reals;
    case lw_reduce_min:
    case lw_reduce_max:
      return reals || (integer && output == input);
    case lw_reduce_any:
    case lw_reduce_all:
      return (is_real(input) || integer || input == lw_bool) && output == lw_bool;
    default:
      return (is_real(input) || integer) && output == lw_s64;
  }
}

bool reduces_nothing(lw_reduce_kind kind) {
  return is_sum_or_mean(kind) || kind == lw_reduce_any || kind == lw_reduce_all;
}

Tensor reference(const ReduceCall& call) {
  Tensor expected(call.outputs[0].format(), call.outputs[0].dims());
  if (expected.size() == 0) return expected;
  const Tensor rows = with_reduced_axes_last(call.inputs[0], expected.dims());
  Numbers row(rows.size() / expected.size());
  std::optional<RowSummer> summer;
  if (is_sum_or_mean(call.kind) && is_real(rows.type())) summer.emplace(call.kind, rows.format(), row.size());
  const Narrowing narrow(expected.format());
  for (size_t n = 0; n < expected.size(); n++) {
    const size_t first = n * row.size();
    for (size_t i = 0; i < row.size(); i++) row[i] = rows.number(first + i);
    expected.set_element(n, narrow(summer ? summer->checked_result(rows, first, row) : exact_result(call.kind, row)));
  }
  return expected;
}

}  // namespace lanewise::test
