#include "tools/sweep/implementations.h"

#include <memory>
#include <stdexcept>

#include "test/reference/codec.h"

#ifdef LANEWISE_HAVE_XNNPACK
#include "bench/xnnpack/bridge.h"
#endif

namespace lanewise::sweep {
namespace {

constexpr lw_format kF32 = test::plain(lw_f32);

void check(lw_status status) {
  if (status != lw_status_success) throw std::runtime_error(lw_last_error());
}

}  // namespace

Implementation lanewise_implementation(const test::UnaryFunction& function, const std::string& isa, uint32_t flags) {
  check(lw_select_isa(isa.c_str()));
  lw_operator_t created = nullptr;
  check(lw_create_unary_nc(function.kind, function.params_or_null(), kF32, kF32, nullptr, flags, &created));
  return [op = std::shared_ptr<lw_operator>(created, lw_delete_operator)](const Block& block, Floats& outputs) {
    check(lw_reshape_unary_nc(op.get(), 1, block.count, block.count, block.count));
    check(lw_setup_unary_nc(op.get(), block.inputs.data(), outputs.data()));
    check(lw_run_operator(op.get(), nullptr));
  };
}

#ifdef LANEWISE_HAVE_XNNPACK

bool have_xnnpack() { return true; }

Implementation xnnpack_implementation(const test::UnaryFunction& function, const std::string& isa) {
  xnnpack::hold_to_isa(isa);
  const xnnpack::Operator op = xnnpack::create_unary(function.kind, function.params_or_null(), kF32, kF32);
  if (op == nullptr) return {};
  return [op](const Block& block, Floats& outputs) {
    xnnpack::check(xnn_reshape_unary_elementwise_nc(op.get(), 1, block.count, block.count, block.count, nullptr));
    xnnpack::check(xnn_setup_unary_elementwise_nc(op.get(), block.inputs.data(), outputs.data()));
    xnnpack::check(xnn_run_operator(op.get(), nullptr));
  };
}

#else

bool have_xnnpack() { return false; }

Implementation xnnpack_implementation(const test::UnaryFunction& /*function*/, const std::string& /*isa*/) {
  return {};
}

#endif

}  // namespace lanewise::sweep
