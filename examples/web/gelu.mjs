// node gelu.mjs build/wasm/lanewise.wasm build/wasm-fixed/lanewise.wasm. A page passes fetch in place of readFile.
import { readFile } from "node:fs/promises";
import { loadLanewise } from "./load.mjs";

const LW_F32 = 1, LW_UNARY_GELU = 27, NULL = 0; // From lanewise.h.

const lw = await loadLanewise(process.argv[2], process.argv[3], readFile);
const text = (address) => {
  const bytes = new Uint8Array(lw.memory.buffer, address);
  return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
};

// A struct is passed by its address. This lw_format is {lw_f32, 0, 0}.
const input = [-2, -1, 0, 1, 2, 3], count = input.length;
const format = lw.malloc(12), data = lw.malloc(4 * count);
new Int32Array(lw.memory.buffer, format, 3).set([LW_F32, 0, 0]);
const values = new Float32Array(lw.memory.buffer, data, count);
values.set(input);

const status = lw.lw_run_unary_nc(LW_UNARY_GELU, NULL, format, format, NULL, 0, 1, count, count, count, data, data, NULL);
if (status !== 0) throw new Error(text(lw.lw_last_error()));
console.log(`gelu(1) = ${values[3].toFixed(4)} on ${text(lw.lw_isa_name())}`);
