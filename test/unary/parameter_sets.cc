#include "test/unary/parameter_sets.h"

#include <cmath>

#include "test/reference/codec.h"
#include "test/support/effort.h"

namespace lanewise::test {
namespace {

using Tester = UnaryOperatorTester;
using Visit = ParameterSet::Visit;

constexpr size_t kBatch = 3, kInputStride = 129, kOutputStride = 117;

// Every step divides 99, so both ends are always tried.
void sweep_channels(Tester& tester, const Visit& visit) {
  tester.iterations(by_effort(2, 1));
  for (size_t channels = 1; channels <= 100; channels += by_effort(1, 99)) {
    tester.channels(channels);
    visit();
  }
}

// Every step divides 255.
void sweep_codes(Tester& tester, Tester& (Tester::*setter)(int), lw_datatype type, const Visit& visit) {
  tester.channels(256);
  for (int offset = 0; offset <= 255; offset += by_effort(5, 255)) {
    (tester.*setter)(static_cast<int>(lowest_value(type)) + offset);
    visit();
  }
}

void sweep_scales(Tester& tester, Tester& (Tester::*setter)(float), const Visit& visit) {
  tester.channels(256);
  const int steps = by_effort(20, 1);
  for (int step = 0; step <= steps; step++) {
    (tester.*setter)(static_cast<float>(std::pow(10.0, -2 + 4.0 * step / steps)));
    visit();
  }
}

}  // namespace

std::vector<ParameterSet> shape_sets() {
  return {
      {"unit_batch", [](Tester& t, lw_datatype, const Visit& visit) { sweep_channels(t, visit); }},
      {"small_batch", [](Tester& t, lw_datatype, const Visit& visit) { sweep_channels(t.batch_size(kBatch), visit); }},
      {"small_batch_with_input_stride",
       [](Tester& t, lw_datatype, const Visit& visit) {
         sweep_channels(t.batch_size(kBatch).input_stride(kInputStride), visit);
       }},
      {"small_batch_with_output_stride",
       [](Tester& t, lw_datatype, const Visit& visit) {
         sweep_channels(t.batch_size(kBatch).output_stride(kOutputStride), visit);
       }},
      {"strided_batch",
       [](Tester& t, lw_datatype, const Visit& visit) {
         sweep_channels(t.batch_size(kBatch).input_stride(kInputStride).output_stride(kOutputStride), visit);
       }},
  };
}

std::vector<ParameterSet> quantization_sets() {
  return {
      {"qmin", [](Tester& t, lw_datatype type, const Visit& visit) { sweep_codes(t, &Tester::qmin, type, visit); }},
      {"qmax", [](Tester& t, lw_datatype type, const Visit& visit) { sweep_codes(t, &Tester::qmax, type, visit); }},
      {"input_scale", [](Tester& t, lw_datatype, const Visit& visit) { sweep_scales(t, &Tester::input_scale, visit); }},
      {"output_scale",
       [](Tester& t, lw_datatype, const Visit& visit) { sweep_scales(t, &Tester::output_scale, visit); }},
      {"input_zero_point",
       [](Tester& t, lw_datatype type, const Visit& visit) { sweep_codes(t, &Tester::input_zero_point, type, visit); }},
      {"output_zero_point", [](Tester& t, lw_datatype type,
                               const Visit& visit) { sweep_codes(t, &Tester::output_zero_point, type, visit); }},
  };
}

}  // namespace lanewise::test
