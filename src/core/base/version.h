#pragma once

// The version's one home: CMake reads it from this line.
#define LW_VERSION "0.3.0"
