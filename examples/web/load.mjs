// Loads the build of Lanewise that this engine can run.

// A module of one function, which takes a vector and applies a relaxed instruction to it.
const RELAXED_PROBE = Uint8Array.of(
  0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, // The header.
  1, 6, 1, 0x60, 1, 0x7b, 1, 0x7b, // One type: v128 to v128.
  3, 2, 1, 0, // One function of that type.
  10, 9, 1, 7, 0, 0x20, 0, 0xfd, 0x81, 2, 0x0b, // Its body: local.get 0, i32x4.relaxed_trunc_f32x4_s.
);

// `read` takes one of the two names to a promise of that file's bytes. Returns the module's exports.
export async function loadLanewise(relaxedName, fixedName, read) {
  const bytes = await read(WebAssembly.validate(RELAXED_PROBE) ? relaxedName : fixedName);
  // The C library names a few of WASI's calls for its files, which Lanewise never uses.
  const unsupported = new Proxy({}, { get: () => () => 52 }); // ENOSYS
  const { instance } = await WebAssembly.instantiate(bytes, { wasi_snapshot_preview1: unsupported });
  instance.exports._initialize();
  return instance.exports;
}
