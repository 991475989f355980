#include "test/support/nd_refusals.h"

#include <algorithm>
#include <string>

#include "test/support/memory_image.h"
#include "test/support/operator.h"

namespace lanewise::test {
namespace {

testing::AssertionResult step_refuses(const NdCall& call, const Arguments& given, Step step, std::string_view argument,
                                      lw_status expected) {
  Operator op;
  lw_status status = call.create(given, op.out());
  if (status == lw_status_success && step >= Step::kReshape) status = call.reshape(given, op);
  if (status == lw_status_success && step >= Step::kSetup) status = call.setup(given, op);
  constexpr const char* kPrefixes[] = {"lw_create_", "lw_reshape_", "lw_setup_"};
  const std::string name = kPrefixes[static_cast<size_t>(step)] + std::string(call.family) + "_nd: ";
  if (auto result = refused(status, expected, {name, argument}); !result) return result;
  if (step == Step::kCreate) return testing::AssertionResult(op.get() == nullptr) << "*op_out is not NULL";
  return out_of_order(run_here(op), {"lw_run_operator"});
}

void expect_tensor_refusals(const NdCall& call, size_t i) {
  const std::string name = call.name_of_tensor(i);
  const Arguments valid = call.arguments();
  const lw_tensor& tensor = valid.tensors[i];
  const auto& [format, layout, data] = tensor;
  const auto with = [&](const lw_tensor& spoiled) {
    Arguments given = valid;
    given.tensors[i] = spoiled;
    return given;
  };
  // A message starts with the call and the argument. The colon keeps a name like "a" from matching any word.
  const std::string subject = ": " + name;

  Arguments omitted = valid;
  omitted.omitted = i;
  EXPECT_TRUE(refuses(call, omitted, Step::kReshape, subject, lw_status_null_pointer));
  EXPECT_TRUE(
      refuses(call, with({format, {1, nullptr, nullptr}, data}), Step::kReshape, subject, lw_status_null_pointer));
  const Dims ones(LW_MAX_RANK + 1, 1);
  EXPECT_TRUE(refuses(call, with({format, {ones.size(), ones.data(), nullptr}, data}), Step::kReshape, subject));
  const bool has_long_axis = std::any_of(layout.dims, layout.dims + layout.rank, [](size_t size) { return size > 2; });
  for (const ptrdiff_t stride : Strides{PTRDIFF_MAX / 2 + 1, PTRDIFF_MIN, 0}) {
    if (!has_long_axis || (stride == 0 && i < call.inputs.size())) continue;
    const Strides strides(layout.rank, stride);
    EXPECT_TRUE(
        refuses(call, with({format, {layout.rank, layout.dims, strides.data()}, data}), Step::kReshape, subject))
        << "strides of " << stride;
  }

  EXPECT_TRUE(refuses(call, with({format, layout, nullptr}), Step::kSetup, subject, lw_status_null_pointer));
  if (bits_of(format.datatype) > 8) {
    EXPECT_TRUE(refuses(call, with({format, layout, static_cast<char*>(data) + 1}), Step::kSetup, subject));
  }

  for (const lw_format bad : {plain(lw_datatype_undefined), plain(static_cast<lw_datatype>(99)),
                              lw_format{format.datatype, -1, 0}, lw_format{format.datatype, format.scale, 300}}) {
    EXPECT_TRUE(refuses(call, with({bad, layout, data}), Step::kOneShot, "")) << name << " as " << describe(bad);
  }
}

}  // namespace

testing::AssertionResult refuses(const NdCall& call, const Arguments& given, Step step, std::string_view argument,
                                 lw_status status) {
  const MemoryImage before(call);
  if (step != Step::kOneShot) {
    if (auto result = step_refuses(call, given, step, argument, status); !result) return result << describe(call);
  }
  const std::string name = "lw_run_" + std::string(call.family) + "_nd: ";
  if (auto result = refused(call.one_shot(given, nullptr), status, {name, argument}); !result) {
    return result << describe(call);
  }
  if (before.is_current()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "a refused call wrote to a tensor" << describe(call);
}

testing::AssertionResult refuses(const NdCall& call, Step step, std::string_view argument, lw_status status) {
  return refuses(call, call.arguments(), step, argument, status);
}

void expect_common_refusals(NdCall& call) {
  for (size_t i = 0; i < call.inputs.size() + call.outputs.size(); i++) {
    if (call.name_of_tensor(i) != nullptr) expect_tensor_refusals(call, i);
  }
  const lw_executor no_function{};
  const MemoryImage before(call);
  EXPECT_TRUE(missing(call.one_shot(call.arguments(), &no_function), {"lw_run_", call.family, "parallel_for"}));
  EXPECT_TRUE(before.is_current());
  EXPECT_TRUE(succeeds(call.run()));

  const uint32_t valid_flags = call.flags;
  const uint32_t of_another_family = std::string_view(call.family) == "attention" ? LW_FLAG_SATURATE : LW_FLAG_CAUSAL;
  for (const uint32_t unknown : {of_another_family, 0x20U, 1U << 31}) {
    call.flags = valid_flags | unknown;
    EXPECT_TRUE(refuses(call, Step::kCreate, "flags"));
  }
  call.flags = valid_flags;
}

}  // namespace lanewise::test
