#include "test/support/nc_operation.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "test/support/float_mode.h"
#include "test/support/threads.h"

namespace lanewise::test {
namespace {

// Rows between gaps of NaN, which would spoil any sum that took them in.
class StridedRows {
 public:
  StridedRows(lw_format format, size_t rows, size_t channels, size_t gap, Guard guard)
      : rows_(rows),
        row_bytes_(bytes_of(format.datatype, channels)),
        stride_bytes_(bytes_of(format.datatype, channels + gap)),
        buffer_((rows - 1) * stride_bytes_ + row_bytes_, guard) {
    for (size_t n = 0; n + 1 < rows_; n++) std::memset(row(n) + row_bytes_, kGapFill, stride_bytes_ - row_bytes_);
  }

  uint8_t* row(size_t n) const { return buffer_.data() + n * stride_bytes_; }

  void scatter(const Bytes& dense) const {
    for (size_t n = 0; n < rows_; n++) std::memcpy(row(n), &dense[n * row_bytes_], row_bytes_);
  }

  Bytes gather() const {
    Bytes dense(rows_ * row_bytes_);
    const Bytes gap(stride_bytes_ - row_bytes_, kGapFill);
    for (size_t n = 0; n < rows_; n++) {
      std::memcpy(&dense[n * row_bytes_], row(n), row_bytes_);
      if (n + 1 < rows_ && !std::equal(gap.begin(), gap.end(), row(n) + row_bytes_)) {
        throw std::runtime_error("the gap after batch " + std::to_string(n) + " was written");
      }
    }
    return dense;
  }

 private:
  static constexpr uint8_t kGapFill = 0xFF;
  size_t rows_, row_bytes_, stride_bytes_;
  GuardedBuffer buffer_;
};

}  // namespace

Bytes run_placed(lw_format input_format, lw_format output_format, const Bytes& input, const Placement& placement,
                 const Compute& compute) {
  const size_t rows = placement.batch_size;
  const size_t channels = count_of(input_format, input) / rows;
  const Shape shape{rows, channels, channels + placement.input_gap, channels + placement.output_gap};
  const StridedRows source(input_format, rows, channels, placement.input_gap, placement.guard);
  source.scatter(input);
  if (placement.in_place) {
    require(compute(shape, source.row(0), source.row(0)));
    return source.gather();
  }
  const StridedRows destination(output_format, rows, channels, placement.output_gap, placement.guard);
  require(compute(shape, source.row(0), destination.row(0)));
  if (source.gather() != input) throw std::runtime_error("the input was written");
  return destination.gather();
}

Operator NcOperation::make() const {
  Operator op;
  require(create(op.out()));
  return op;
}

Bytes NcOperation::run(lw_operator_t op, const Bytes& data, const Placement& placement, const Runner& runner) const {
  return run_placed(input, output, data, placement, [&](const Shape& shape, const void* from, void* to) {
    require(reshape(op, shape));
    require(setup(op, from, to));
    return runner(op);
  });
}

testing::AssertionResult NcOperation::same_outputs(const Bytes& data, const Bytes& expected,
                                                   const Bytes& actual) const {
  const lw_datatype type = output.datatype;
  const size_t count = count_of(input, data);
  const size_t i = first_difference(type, expected.data(), actual.data(), count);
  if (i == count) return testing::AssertionSuccess();
  return testing::AssertionFailure() << name() << " from " << describe(input) << " to " << describe(output) << " on "
                                     << lw_isa_name() << ", element " << i << " of " << count << ": input "
                                     << describe(input, load_bits(input.datatype, data.data(), i)) << " gave "
                                     << describe(output, load_bits(type, actual.data(), i)) << ", not "
                                     << describe(output, load_bits(type, expected.data(), i));
}

testing::AssertionResult same_in_every_placement(const NcOperation& operation, const Bytes& data, size_t batch_size) {
  const Operator op = operation.make();
  const Bytes expected = operation.run(op, data, {batch_size});
  const Placement placements[] = {{batch_size, 0, 0, Guard::kBefore},      {batch_size, 5, 0, Guard::kAfter},
                                  {batch_size, 0, 3, Guard::kAfter},       {batch_size, 1, 18, Guard::kBefore},
                                  {batch_size, 0, 0, Guard::kAfter, true}, {batch_size, 7, 7, Guard::kBefore, true}};
  for (const Placement& placement : placements) {
    if (placement.in_place && bits_of(operation.input.datatype) != bits_of(operation.output.datatype)) continue;
    testing::AssertionResult same = operation.same_outputs(data, expected, operation.run(op, data, placement));
    if (!same) {
      return same << "; " << batch_size << " rows with gaps " << placement.input_gap << " and " << placement.output_gap
                  << (placement.in_place ? ", in place" : "");
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult same_on_threads(const NcOperation& operation, const Bytes& data, const Placement& placement) {
  const Operator op = operation.make();
  const Bytes expected = operation.run(op, data, {placement.batch_size});
  const ThreadPool pool = make_pool(3);
  const Executor executor(2);
  const std::pair<const char*, Runner> runners[] = {
      {"a pool", [&](lw_operator_t ready) { return lw_run_operator(ready, pool.get()); }},
      {"an executor", [&](lw_operator_t ready) { return lw_run_operator_on(ready, executor.get()); }}};
  for (const auto& [name, runner] : runners) {
    testing::AssertionResult same = operation.same_outputs(data, expected, operation.run(op, data, placement, runner));
    if (!same) return same << "; " << placement.batch_size << " rows on " << name;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult same_in_every_float_mode(const NcOperation& operation, const Bytes& data, size_t batch_size) {
  const Bytes expected = operation.run(data, {batch_size});
  for (const FloatMode& mode : kUnusualFloatModes) {
    Bytes actual;
    {
      const ScopedFloatMode scope(mode);
      actual = operation.run(data, {batch_size});
      if (!scope.intact()) return testing::AssertionFailure() << operation.name() << " changed mode " << mode.name;
    }
    testing::AssertionResult same = operation.same_outputs(data, expected, actual);
    if (!same) return same << "; in mode " << mode.name;
  }
  return testing::AssertionSuccess();
}

}  // namespace lanewise::test
