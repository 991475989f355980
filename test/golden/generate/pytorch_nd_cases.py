"""PyTorch's powers, comparisons, logic, select, reductions and copies, and its rows along any axis."""

from collections.abc import Callable
from itertools import permutations

import torch
from torch import Tensor

from .case_list import BY_VALUE, CaseList, Json
from .pytorch_cases import APPROXIMATE, COMPLEXES, FLOATS, INTEGERS, random, to_arrays, type_name

Binary = Callable[[Tensor, Tensor], Tensor]
Axes = tuple[int, ...]

EQUALITIES: dict[str, Binary] = {"equal": torch.eq, "not_equal": torch.ne}
PREDICATES: dict[str, Binary] = EQUALITIES | {
    "less": torch.lt,
    "less_equal": torch.le,
    "greater": torch.gt,
    "greater_equal": torch.ge,
    "logical_and": torch.logical_and,
    "logical_or": torch.logical_or,
    "logical_xor": torch.logical_xor,
}
SPECIAL = torch.tensor([0.0, -0.0, 1, -1, 0.5, -2, 3, 1e-40, 3e38, torch.inf, -torch.inf, torch.nan])


def few_values(shape: Axes, dtype: torch.dtype, seed: int) -> Tensor:
    """From -2 to 2, so that ties and zeros are common."""
    return torch.randint(-2, 3, shape, generator=torch.Generator().manual_seed(seed)).to(dtype)


def add_pow_cases(cases: CaseList) -> None:
    def add(name: str, a: Tensor, b: Tensor) -> None:
        # Rounded from F64, so the golden is within half a ULP, and Lanewise within one ULP of the truth.
        y = torch.pow(a.double(), b.double()).to(torch.promote_types(a.dtype, b.dtype))
        cases.add(f"pow_{name}", "pow", to_arrays(a=a, b=b, output=y), tolerance={"ulps": 1})

    for dtype in FLOATS:
        add(type_name(dtype), random((2, 19), dtype, 1).abs(), random((19,), dtype, 2))
    x = random((19,), torch.float32, 2)
    for label, exponent in {"square": 2, "cube": 3, "reciprocal": -1, "root": 0.5}.items():
        add(label, x, torch.tensor(float(exponent)))
    add("integer_exponents", x, few_values((19,), torch.int64, 1))
    add("rotary_frequencies", torch.tensor(10000.0), torch.arange(0, 64, 2) / 64)
    add("special_values", SPECIAL[:, None], SPECIAL)


def add_predicate_cases(cases: CaseList) -> None:
    operands = {"special_values": (SPECIAL[:, None], SPECIAL)}
    for first, second in (
        *((dtype, dtype) for dtype in (torch.bool, torch.int64, torch.bfloat16, torch.complex64)),
        (torch.uint8, torch.int8),
        (torch.int32, torch.float64),
        (torch.bool, torch.float16),
    ):
        operands[f"{type_name(first)}_with_{type_name(second)}"] = (
            few_values((2, 19), first, 1),
            few_values((19,), second, 2),
        )
    for name, (a, b) in operands.items():
        for kind, function in (EQUALITIES if a.is_complex() else PREDICATES).items():
            cases.add(f"{kind}_{name}", kind, to_arrays(a=a, b=b, output=function(a, b)), tile=(2, 7))


def add_mask_cases(cases: CaseList) -> None:
    mask = few_values((2, 19), torch.bool, 1)
    for dtype in (torch.uint8, torch.bfloat16, torch.float32, torch.int64, COMPLEXES[1]):
        a, b, name = random((19,), dtype, 2), random((), dtype, 1), type_name(dtype)
        for label, condition in {"elements": mask, "rows": torch.tensor([[True], [False]])}.items():
            tensors = to_arrays(condition=condition, a=a, b=b, output=torch.where(condition, a, b))
            cases.add(f"select_{label}_{name}", "select", tensors, tile=(1, 7))
        cases.add(f"add_bool_to_{name}", "add", to_arrays(a=a, b=mask, output=a + mask))
        cases.add(f"multiply_bool_by_{name}", "multiply", to_arrays(a=mask, b=a, output=mask * a), tolerance=BY_VALUE)


def reductions_of(x: Tensor, axes: Axes) -> dict[str, Tensor]:
    # PyTorch's argmin and argmax take one axis, so the reduced ones are joined at the end.
    rows = x.movedim(axes, tuple(range(-len(axes), 0))).flatten(-len(axes))
    results = {"any": rows.bool().any(-1), "all": rows.bool().all(-1), "sum": x.sum(axes)}
    if x.is_floating_point():
        results |= {"sum": x.double().sum(axes).to(x.dtype), "mean": x.double().mean(axes).to(x.dtype)}
    if x.dtype != torch.bool:
        results |= {"min": x.amin(axes), "max": x.amax(axes), "argmin": rows.argmin(-1), "argmax": rows.argmax(-1)}
    return results


def add_reduction_cases(cases: CaseList, name: str, x: Tensor, axes: Axes) -> None:
    tile = [size if axis in axes else 2 for axis, size in enumerate(x.shape)]
    for kind, y in reductions_of(x, axes).items():
        tolerance: Json | None = BY_VALUE if y.is_floating_point() else None
        if y.is_floating_point() and kind in ("sum", "mean"):
            # The stated bound, and a step for rounding to the output's type.
            magnitudes = getattr(x.double().nan_to_num(0, 0, 0).abs(), kind)(axes)
            tolerance = {"absolute": float(f"{1e-6 * magnitudes.max():.1e}"), "ulps": 1}
        label = f"{kind}_{name}_axes_{'_'.join(map(str, axes))}"
        cases.add(label, kind, to_arrays(input=x, output=y), {"axes": axes}, tolerance=tolerance, tile=tile)


def add_reductions(cases: CaseList) -> None:
    shape = (3, 2, 19)
    for axes in ((0,), (1,), (2,), (0, 2), (0, 1, 2)):
        add_reduction_cases(cases, "f32", random(shape, torch.float32, 3).relu(), axes)
    for dtype in (*FLOATS[1:], INTEGERS[0], INTEGERS[-1]):
        add_reduction_cases(cases, type_name(dtype), random((3, 19), dtype, 1), (1,))
    add_reduction_cases(cases, "bool", few_values((2, 19), torch.bool, 1), (0,))
    special = torch.tensor([0.0, -0.0, 1, torch.inf, -torch.inf, torch.nan])
    add_reduction_cases(cases, "special_values", torch.cartesian_prod(special, special), (1,))


def add_copy_cases(cases: CaseList) -> None:
    x = random((3, 2, 19), torch.float32, 3).relu()
    for order in list(permutations(range(3)))[1:]:
        name = f"transpose_f32_{'_'.join(map(str, order))}"
        cases.add(
            name, "transpose", to_arrays(input=x, output=x.permute(order)), {"permutation": order}, tile=(2, 2, 2)
        )
    for dtype in (torch.uint8, torch.bfloat16, torch.int64):
        x, name = random((9, 17), dtype, 1), type_name(dtype)
        cases.add(f"transpose_{name}", "transpose", to_arrays(input=x, output=x.T), {"permutation": (1, 0)})
        for label, source in {"expand": x[:3, :1], "fill": x[0, 0]}.items():
            cases.add(f"{label}_{name}", "expand", to_arrays(input=source, output=source.expand(2, 3, 5)))


def add_row_cases(cases: CaseList, dtype: torch.dtype) -> None:
    x, tolerance = random((3, 2, 19), dtype, 5), APPROXIMATE[dtype]
    for axis in (0, 1):
        name, wide, parameters = f"{type_name(dtype)}_axis_{axis}", x.float(), {"axis": axis}
        for kind, y in {"softmax": wide.softmax(axis), "log_softmax": wide.log_softmax(axis)}.items():
            tensors = to_arrays(input=x, output=y.to(dtype))
            cases.add(f"{kind}_{name}", kind, tensors, parameters, tolerance=tolerance, tile=(3, 2, 7))

        row = tuple(x.shape[axis:])
        weight, bias = random(row, dtype, 6), random(row, dtype, 7)
        y, mean, inverse = torch.native_layer_norm(wide, row, weight.float(), bias.float(), 1e-5)
        tensors = to_arrays(input=x, weight=weight, bias=bias, output=y.to(dtype), mean=mean, inverse_deviation=inverse)
        cases.add(f"layer_norm_{name}", "layer_norm", tensors, parameters | {"epsilon": 1e-5}, tolerance=tolerance)
        y, inverse = torch.ops.aten._fused_rms_norm(wide, row, weight.float(), 1e-6)
        tensors = to_arrays(input=x, weight=weight, output=y.to(dtype), inverse_deviation=inverse)
        cases.add(f"rms_norm_{name}", "rms_norm", tensors, parameters | {"epsilon": 1e-6}, tolerance=tolerance)


def make() -> CaseList:
    cases = CaseList("pytorch_nd", f"Outputs of PyTorch {torch.__version__} (BSD 3-Clause licence) on the CPU")
    add_pow_cases(cases)
    add_predicate_cases(cases)
    add_mask_cases(cases)
    add_reductions(cases)
    add_copy_cases(cases)
    for dtype in (torch.float32, torch.bfloat16):
        add_row_cases(cases, dtype)
    return cases
