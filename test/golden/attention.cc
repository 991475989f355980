// Cases of attention.
#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "test/golden/families.h"
#include "test/support/family_calls.h"
#include "tools/io/error.h"

namespace lanewise::test {
namespace {

// In the order of AttentionCall::Index.
constexpr const char* kAttentionRoles[] = {
    "query",      "key",       "value", "mask",   "key_scales", "value_scales", "key_zero_points", "value_zero_points",
    "key_counts", "positions", "sinks", "output", "log_sums"};

// The library takes these as bare pointers, so it can check neither their types nor their shapes.
void read_extras(const GoldenCase& golden, AttentionCall& call) {
  using Call = AttentionCall;
  const auto read = [&](Call::Index i, lw_datatype type, const std::optional<Dims>& dims) {
    const char* role = kAttentionRoles[i];
    const std::optional<Tensor> tensor = golden.optional_tensor(role);
    if (!tensor) return;
    if (tensor->type() != type) throw io::Error(std::string(role) + " must be " + lw_datatype_name(type));
    if (dims) require_shape(role, *tensor, *dims);
    call[i] = *tensor;
  };
  const Dims dims = call[Call::kQuery].dims();
  if (dims.size() != 4) throw io::Error("query has shape " + describe(dims) + ", not [batch, heads, queries, size]");
  read(Call::kKeyScales, lw_f32, std::nullopt);
  const Dims scales = call[Call::kKeyScales].dims();
  read(Call::kValueScales, lw_f32, scales);
  for (const Call::Index i : {Call::kKeyZeroPoints, Call::kValueZeroPoints}) read(i, lw_s8, scales);
  for (const Call::Index i : {Call::kKeyCounts, Call::kPositions}) read(i, lw_s32, Dims{dims[0]});
  read(Call::kSinks, lw_f32, Dims{dims[1]});
  read(Call::kLogSums, lw_f32, Dims{dims[0], dims[1], dims[2]});
}

}  // namespace

Computation prepare_attention(const GoldenCase& golden, const Field& parameters) {
  using Call = AttentionCall;
  golden.fields["tensors"].allow_only({std::begin(kAttentionRoles), std::end(kAttentionRoles)});
  parameters.allow_only({"scale", "softcap", "causal", "window", "zero_masked_rows"});
  if (golden.fields.find("tile")) golden.fields["tile"].refuse("does not apply to attention");
  Call call{golden.tensor("query"), golden.tensor("key"), golden.tensor("value"), golden.tensor("output")};
  if (call[Call::kKey].type() != call[Call::kValue].type()) throw io::Error("key and value must have one type");
  call[Call::kMask] = golden.optional_tensor("mask").value_or(no_tensor());
  read_extras(golden, call);
  const std::optional<Field> window = parameters.find("window");
  call.params = {static_cast<float>(parameters["scale"].number()),
                 static_cast<float>(parameters.number_or("softcap", 0)),
                 window ? static_cast<size_t>(window->integer(0, INT32_MAX)) : 0};
  call.flags = read_flag(parameters, "causal", LW_FLAG_CAUSAL) |
               read_flag(parameters, "zero_masked_rows", LW_FLAG_ZERO_MASKED_ROWS);

  std::vector<Golden> goldens{{"output", call[Call::kOutput]}};
  if (call.has(Call::kLogSums)) goldens.push_back({"log_sums", call[Call::kLogSums]});
  return {goldens, [call](const Outputs& outputs, const Runner& run) mutable {
            std::copy(outputs.begin(), outputs.end(), call.outputs.begin());
            return call.run(run);
          }};
}

}  // namespace lanewise::test
