"""Models the main loops of Lanewise's and XNNPACK's F32 functions."""

from statistics import geometric_mean

from bench.neon_model.loops import CORES, Function, find_loop

# The kernels that XNNPACK's src/configs/unary-elementwise-config.c chooses on AArch64.
XNNPACK_KERNELS = {
    "exp": "xnn_f32_vexp_ukernel__neon_rational_3_2_div_u16",
    "log": "xnn_f32_vlog_ukernel__neon_rational_3_3_div_u8",
    "sigmoid": "xnn_f32_vsigmoid_ukernel__neonfma_rr1_lut64_p2_nr2recps_u16",
    "tanh": "xnn_f32_vtanh_ukernel__neon_rational_9_8_div_u16",
    "gelu": "xnn_f32_vgelu_ukernel__neon_rational_12_10_div_u8",
    "gelu_tanh": "xnn_f32_vapproxgelu_ukernel__neon_rational_12_10_div_u8",
    "elu": "xnn_f32_velu_ukernel__neonfma_rr1_lut16_p3_u16",
    "sin": "xnn_f32_vsin_ukernel__neon_rational_5_4_div_u16",
}
HEADER = ["Compiler", "Function", "Lanewise's loop", "XNNPACK's loop"]


def lanewise_pattern(kind: str) -> str:
    struct = "Sinusoid" if kind == "sin" else kind.title().replace("_", "")
    # An approximation's precision is the first enumerator, kSingle.
    return rf"lanewise::neon::unary_kernel<.*\b{struct}<\(lanewise::Precision\)0(, false)?>, float>"


def model(compiler: str, functions: dict[str, Function], show: bool) -> list[list[str]]:
    rows = []
    ratios: dict[str, list[float]] = {core: [] for core in CORES}
    for kind, kernel in XNNPACK_KERNELS.items():
        ours, theirs = find_loop(functions, lanewise_pattern(kind)), find_loop(functions, f"^_?{kernel}$")
        if show:
            print(f"// {kind}, {compiler}\n{ours.assembly()}\n// {kernel}\n{theirs.assembly()}")
        row = [compiler, kind, ours.describe(), theirs.describe()]
        for core in CORES:
            our_cycles, their_cycles = ours.cycles_per_element(core), theirs.cycles_per_element(core)
            ratios[core].append(their_cycles / our_cycles)
            row.append(f"{our_cycles:.2f}, {their_cycles:.2f}: {ratios[core][-1]:.2f}")
        rows.append(row)
    means = (geometric_mean(ratios[core]) for core in CORES)
    return [*rows, [compiler, "**mean**", "", "", *(f"**{m:.2f} {'met' if m >= 1 else 'missed'}**" for m in means)]]
