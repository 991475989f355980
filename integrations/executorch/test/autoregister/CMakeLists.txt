# lanewise::executorch_autoregister, in each place that a link can give it.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(prefix lanewise_autoregister)

foreach(name jni_layer static_kernel)
  add_library(${prefix}_${name} STATIC ${name}.cc)
  target_link_libraries(${prefix}_${name} PRIVATE lanewise_executorch_headers lanewise_build_options)
endforeach()

function(lanewise_add_autoregister_test name)
  add_executable(${prefix}_${name} main.c)
  target_link_libraries(${prefix}_${name} PRIVATE ${ARGN})
  add_test(NAME executorch_autoregister_${name} COMMAND ${prefix}_${name})
endfunction()

# As in ExecuTorch's Android build: whole archives, in a shared library that has a JNI_OnLoad of its own. `ours` is what
# docs/executorch.md gives as EXECUTORCH_JNI_CUSTOM_LIBRARY.
set(ours $<TARGET_FILE:lanewise_executorch_autoregister> $<TARGET_FILE:lanewise> -Wl,--wrap=${register_kernels})
set(first ${ours} ${prefix}_static_kernel)
set(last ${prefix}_static_kernel ${ours})
foreach(order first last)
  add_library(${prefix}_jni_${order} SHARED $<TARGET_OBJECTS:${prefix}_jni_layer>)
  target_link_libraries(${prefix}_jni_${order}
    PRIVATE -Wl,--whole-archive ${${order}} -Wl,--no-whole-archive ${shared_executorch})
  add_dependencies(${prefix}_jni_${order} lanewise_executorch_autoregister)
  lanewise_add_autoregister_test(${order} ${prefix}_jni_${order})
endforeach()

# The CMake target in a plain link, where nothing names a symbol of Lanewise, with the kernel in a shared library.
add_library(${prefix}_shared_kernel SHARED $<TARGET_OBJECTS:${prefix}_static_kernel>)
lanewise_add_autoregister_test(plain
  ${prefix}_jni_layer -Wl,--no-as-needed ${prefix}_shared_kernel lanewise::executorch_autoregister)
