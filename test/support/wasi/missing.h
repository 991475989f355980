// What GoogleTest calls and WASI's C library lacks. It needs these only to capture output, which no test does.
#pragma once

inline int dup(int /*descriptor*/) { return -1; }
inline int dup2(int /*from*/, int /*to*/) { return -1; }
inline int mkstemp(char* /*name*/) { return -1; }
