// Select: output = condition ? a : b.
#include "src/core/engine/direct_call.h"
#include "src/core/engine/planned_operator.h"

namespace lanewise {
namespace {

constexpr TypeSet kSelectTypes = kUnpackedReals | kComplexes;

class Select : public PlannedOperator<4, 5> {
 public:
  lw_status configure(lw_datatype type, uint32_t flags) {
    LW_TRY(check_kept(OperatorName::select, "select"));
    LW_TRY(check_datatype("type", type, kSelectTypes));
    LW_TRY(check_flags(flags, 0));
    program_.start(current_isa());
    const Value condition = program_.load(kCondition, lw_bool);
    const Value a = program_.load(kA, type), b = program_.load(kB, type);
    program_.add_node(Role::kAnyStrides, {}).kernel =
        kernels_of<SelectKernels>(program_.isa()).select[size_class(element_size(type))];
    for (const Value input : {condition, a, b}) program_.add_input(input);
    program_.store(kOutput, type, program_.add_output(type));
    program_.cost = 2 * element_size(type);
    return kOk;
  }

  lw_status plan(const lw_layout* condition, const lw_layout* a, const lw_layout* b, const lw_layout* output) {
    LW_TRY(read(kCondition, "condition", condition));
    LW_TRY(read(kA, "a", a));
    LW_TRY(read(kB, "b", b));
    LW_TRY(read(kOutput, "output", output));
    Shape shape = tensors_[kA].shape;
    LW_TRY(broadcast("a", &shape, "b", tensors_[kB].shape));
    LW_TRY(broadcast("the broadcast of a and b", &shape, "condition", tensors_[kCondition].shape));
    LW_TRY(check_broadcast_shape(tensors_[kOutput], "condition, a and b", shape));
    return plan_.resolve_elementwise(program_, tensors_, 4);
  }

  lw_status bind(const void* condition, const void* a, const void* b, void* output) {
    return bind_all({output, condition, a, b});
  }

 private:
  static constexpr size_t kCondition = 1, kA = 2, kB = 3;
};

// For a one-shot with no flags.
bool run_if_small(const lw_tensor& condition, const lw_tensor& a, const lw_tensor& b, const lw_tensor& output,
                  const lw_executor* executor) {
  const lw_datatype type = output.format.datatype;
  if (condition.format.datatype != lw_bool || a.format.datatype != type || b.format.datatype != type ||
      !(kFloats | kIntegers | TypeSet(lw_bool)).has(type)) {
    return false;
  }
  SmallCall<4> call;
  if (!call.read({&output, &condition, &a, &b}, 2 * element_size(type), executor)) return false;
  for (size_t k = 1; k < 4; ++k) {
    if (!call.is_contiguous(k) && !call.is_uniform(k)) return false;
  }
  return (has_the_shape_of(condition, output) || has_the_shape_of(a, output) || has_the_shape_of(b, output)) &&
         call.run(kernels_of<SelectKernels>(current_isa()).select[size_class(element_size(type))], {});
}

// No value is converted, so the codes of the three tensors must mean the same.
lw_status check_same_format(const char* name, lw_format format, lw_format a) {
  LW_TRY(check_format(name, format, TypeSet(a.datatype)));
  if (format.scale == a.scale && format.zero_point == a.zero_point) return kOk;
  return refuse("%s has scale %g and zero point %ld, and a has %g and %ld: the formats must be equal", name,
                format.scale, static_cast<long>(format.zero_point), a.scale, static_cast<long>(a.zero_point));
}

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_select_nd(lw_datatype type, uint32_t flags, lw_operator_t* op_out) {
  return create<Select>(__func__, Family::kSelect, op_out, [&](Select& op) { return op.configure(type, flags); });
}

lw_status lw_reshape_select_nd(lw_operator_t op, const lw_layout* condition, const lw_layout* a, const lw_layout* b,
                               const lw_layout* output) {
  return reshape<Select>(__func__, Family::kSelect, op,
                         [&](Select& self) { return self.plan(condition, a, b, output); });
}

lw_status lw_setup_select_nd(lw_operator_t op, const void* condition, const void* a, const void* b, void* output) {
  return setup<Select>(__func__, Family::kSelect, op, [&](Select& self) { return self.bind(condition, a, b, output); });
}

lw_status lw_run_select_nd(const lw_tensor* condition, const lw_tensor* a, const lw_tensor* b, const lw_tensor* output,
                           uint32_t flags, const lw_executor* executor) {
  if (flags == 0 && condition != nullptr && a != nullptr && b != nullptr && output != nullptr &&
      run_if_small(*condition, *a, *b, *output, executor)) {
    return kOk;
  }
  return run_once<Select>(__func__, executor, [&](Select& op) {
    LW_TRY(check_given("condition", condition));
    LW_TRY(check_given("a", a));
    LW_TRY(check_given("b", b));
    LW_TRY(check_given("output", output));
    LW_TRY(check_format("condition", condition->format, TypeSet(lw_bool)));
    LW_TRY(check_format("a", a->format, kSelectTypes));
    LW_TRY(check_same_format("b", b->format, a->format));
    LW_TRY(check_same_format("output", output->format, a->format));
    LW_TRY(op.configure(a->format.datatype, flags));
    LW_TRY(op.plan(&condition->layout, &a->layout, &b->layout, &output->layout));
    return op.bind(condition->data, a->data, b->data, output->data);
  });
}
