#include "test/unary/checks.h"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "test/support/effort.h"
#include "test/support/isa.h"
#include "test/support/random.h"

namespace lanewise::test {
namespace {

// The type's least stored value that is not below the limit.
double round_up(lw_datatype type, double limit) {
  if (!is_float(type)) return std::max(std::ceil(limit), lowest_value(type));
  const uint64_t nearest = encode(type, limit);
  if (decode(type, nearest) >= limit) return decode(type, nearest);
  return decode(type, std::signbit(limit) ? nearest - 1 : nearest + 1);
}

double round_down(lw_datatype type, double limit) {
  return is_float(type) ? -round_up(type, -limit) : std::min(std::floor(limit), highest_value(type));
}

Bytes narrow(const std::vector<double>& results, lw_format format, const std::optional<lw_range>& range) {
  Bytes bytes = encode_all(format, results);
  if (!range) return bytes;
  const lw_datatype type = format.datatype;
  const double min = round_up(type, range->min);
  const double max = round_down(type, range->max);
  for (size_t i = 0; i < results.size(); i++)
    store(type, bytes.data(), i, clamp(load(type, bytes.data(), i), min, max));
  return bytes;
}

}  // namespace

testing::AssertionResult within_bounds(const UnaryOperation& operation, const Tolerance& tolerance, const Bytes& data,
                                       const Bytes& results) {
  const lw_format format = operation.input;
  const lw_datatype type = format.datatype;
  const RealFunction reference = operation.function.reference();
  for (size_t i = 0, count = count_of(format, data); i < count; i++) {
    const double x = load(type, data.data(), i);
    const Verdict verdict = judge(reference, tolerance, type, x, load(type, results.data(), i));
    if (verdict.fault == Fault::kNone) continue;
    return testing::AssertionFailure() << describe(verdict.fault) << ": " << describe(format) << ' ' << operation.name()
                                       << " of " << describe(format, load_bits(type, data.data(), i)) << " on "
                                       << lw_isa_name() << " gave "
                                       << describe(format, load_bits(type, results.data(), i)) << ", " << verdict.error
                                       << " ULP from " << reference(x);
  }
  return testing::AssertionSuccess();
}

std::vector<UnaryFunction> unary_functions() {
  const std::vector<lw_unary_kind> kinds = unary_kinds();
  return {kinds.begin(), kinds.end()};
}

Bytes sample_inputs(lw_format format, size_t count) {
  const lw_datatype type = format.datatype;
  const double smallest = ulp(type, 0);
  const double special[] = {
      0, kInfinity, kNan, 1, 0.5, 1.5, 2.5, 3, smallest, smallest / ulp(type, 1), highest_value(type)};
  Random random(count);
  Bytes bytes(bytes_of(type, count));
  for (size_t i = 0; i < count; i++) {
    if (is_quantized(type)) {
      bytes[i] = static_cast<uint8_t>(i * 37);
    } else if (i < 2 * std::size(special)) {
      store(type, bytes.data(), i, i % 2 == 0 ? special[i / 2] : -special[i / 2]);
    } else if (random.one_in(4)) {
      store_bits(type, bytes.data(), i, random.bits());
    } else {
      const int exponent = random.one_in(3) ? random.between(-16, 16) : 1;
      store(type, bytes.data(), i, std::ldexp(random.normal(), exponent));
    }
  }
  return bytes;
}

Bytes strided_inputs(lw_format format, uint32_t stride) {
  const uint64_t last = (uint64_t{1} << bits_of(format.datatype)) - 1;
  const auto count = static_cast<size_t>(last / stride + 1);
  Bytes bytes(bytes_of(format.datatype, count));
  for (size_t i = 0; i < count; i++) store_bits(format.datatype, bytes.data(), i, uint64_t{stride} * i);
  return bytes;
}

testing::AssertionResult within_bounds_on_every_isa(const UnaryOperation& operation, const Bytes& data) {
  const Tolerance tolerance = operation.function.tolerance(operation.input.datatype, operation.flags);
  Bytes judged;
  for (const std::string& isa : available_isas()) {
    const ScopedIsa scope(isa);
    const Bytes results = operation.run(data);
    if (!judged.empty()) {
      const testing::AssertionResult same = operation.same_outputs(data, judged, results);
      if (same) continue;
      if ((operation.flags & LW_FLAG_FAST_MATH) == 0) return testing::AssertionResult(same) << " as on scalar";
    }
    if (testing::AssertionResult within = within_bounds(operation, tolerance, data, results); !within) return within;
    judged = results;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult widens_applies_and_narrows(const UnaryOperation& operation, const Bytes& data) {
  const size_t count = count_of(operation.input, data);
  const bool own_approximation = operation.input.datatype == operation.output.datatype &&
                                 bits_of(operation.input.datatype) == 16 &&
                                 !operation.function.tolerance(lw_f32).correctly_rounded();
  const lw_format wide = own_approximation ? operation.input : kF32;
  const Bytes widened = encode_all(wide, decode_all(operation.input, data.data(), count));
  const Bytes applied = UnaryOperation(operation.function, wide, wide).run(widened);
  const Bytes expected = narrow(decode_all(wide, applied.data(), count), operation.output, operation.range);
  for (const std::string& isa : available_isas()) {
    const ScopedIsa scope(isa);
    if (testing::AssertionResult same = operation.same_outputs(data, expected, operation.run(data)); !same) return same;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult gives_everywhere(const UnaryOperation& operation, double input, double expected) {
  constexpr size_t kLongest = 65;
  const Operator op = operation.make();
  const Bytes neighbours = encode_all(operation.input, std::vector<double>(kLongest, 0.75));
  const Bytes neighbour_results = operation.run(op, neighbours);
  for (size_t length = 1; length <= kLongest; length += by_effort(1, 32)) {
    for (size_t position = 0; position < length; position += by_effort(1, 32)) {
      Bytes data(neighbours.data(), neighbours.data() + bytes_of(operation.input.datatype, length));
      Bytes results = neighbour_results;
      store(operation.input, data.data(), position, input);
      store(operation.output, results.data(), position, expected);
      if (testing::AssertionResult same = operation.same_outputs(data, results, operation.run(op, data)); !same) {
        return same;
      }
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace lanewise::test
