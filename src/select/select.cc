// Select: output = condition ? a : b.
#include "src/core/engine/one_shot.h"
#include "src/core/engine/planned_operator.h"
#include "src/select/table.h"

namespace lanewise {
namespace {

constexpr TypeSet kSelectTypes = kUnpackedReals | kComplexes;

LW_INLINE lw_status check_arguments(lw_datatype type, uint32_t flags) {
  LW_TRY(check_kept(kSelect));
  LW_TRY(check_datatype("type", type, kSelectTypes));
  return check_flags(flags, 0);
}

// No value is converted, so the codes of the three tensors must mean the same.
lw_status check_same_format(const char* name, lw_format format, lw_format a) {
  LW_TRY(check_format(name, format, TypeSet(a.datatype)));
  if (format.scale == a.scale && format.zero_point == a.zero_point) return kOk;
  return refuse("%s has scale %g and zero point %ld, and a has %g and %ld: the formats must be equal", name,
                format.scale, static_cast<long>(format.zero_point), a.scale, static_cast<long>(a.zero_point));
}

lw_status check_formats(lw_format condition, lw_format a, lw_format b, lw_format output) {
  LW_TRY(check_format("condition", condition, TypeSet(lw_bool)));
  LW_TRY(check_format("a", a, kSelectTypes));
  LW_TRY(check_same_format("b", b, a));
  return check_same_format("output", output, a);
}

Operation find_operation(Isa isa, lw_datatype type) {
  return Operation::any_strides(kernels_of<SelectKernels>(isa).select[size_class(element_size(type))], {});
}

size_t cost_of(lw_datatype type) { return 2 * element_size(type); }

class Select : public PlannedOperator<4, 5> {
 public:
  lw_status configure(lw_datatype type, uint32_t flags) {
    LW_TRY(check_arguments(type, flags));
    program_.start(current_isa());
    const Value condition = program_.load(kCondition, lw_bool);
    const Value a = program_.load(kA, type), b = program_.load(kB, type);
    program_.store(kOutput, type, program_.apply(find_operation(program_.isa(), type), type, {condition, a, b}));
    program_.cost = cost_of(type);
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

bool run_select_directly(const lw_tensor& condition, const lw_tensor& a, const lw_tensor& b, const lw_tensor& output,
                         uint32_t flags, const lw_executor* executor) {
  const lw_datatype type = a.format.datatype;
  return is_plain(condition.format, TypeSet(lw_bool)) && is_plain(a.format, kSelectTypes) &&
         is_plain(b.format, TypeSet(type)) && is_plain(output.format, TypeSet(type)) &&
         check_arguments(type, flags) == kOk &&
         run_directly(find_operation(current_isa(), type), cost_of(type), {&output, &condition, &a, &b}, executor);
}

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_select_nd(lw_datatype type, uint32_t flags, lw_operator_t* op_out) {
  return create<Select>(__func__, op_out, [&](Select& op) { return op.configure(type, flags); });
}

lw_status lw_reshape_select_nd(lw_operator_t op, const lw_layout* condition, const lw_layout* a, const lw_layout* b,
                               const lw_layout* output) {
  return reshape<Select>(__func__, op, [&](Select& self) { return self.plan(condition, a, b, output); });
}

lw_status lw_setup_select_nd(lw_operator_t op, const void* condition, const void* a, const void* b, void* output) {
  return setup<Select>(__func__, op, [&](Select& self) { return self.bind(condition, a, b, output); });
}

lw_status lw_run_select_nd(const lw_tensor* condition, const lw_tensor* a, const lw_tensor* b, const lw_tensor* output,
                           uint32_t flags, const lw_executor* executor) {
  if (condition != nullptr && a != nullptr && b != nullptr && output != nullptr &&
      run_select_directly(*condition, *a, *b, *output, flags, executor)) {
    return kOk;
  }
  return run_once<Select>(__func__, executor, [&](Select& op) {
    LW_TRY(check_given("condition", condition));
    LW_TRY(check_given("a", a));
    LW_TRY(check_given("b", b));
    LW_TRY(check_given("output", output));
    LW_TRY(check_formats(condition->format, a->format, b->format, output->format));
    LW_TRY(op.configure(a->format.datatype, flags));
    LW_TRY(op.plan(&condition->layout, &a->layout, &b->layout, &output->layout));
    return op.bind(condition->data, a->data, b->data, output->data);
  });
}
