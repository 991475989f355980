# The short examples. Each is also a test of what it prints. CI builds this folder from other projects too, so it uses
# only the targets that users get.

function(lanewise_add_example source expected_output)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE ${ARGN} $<TARGET_NAME_IF_EXISTS:lanewise_build_options>)
  target_compile_features(example_${name} PRIVATE c_std_99 cxx_std_17)
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${expected_output}\n$")
endfunction()

lanewise_add_example(gelu.c "gelu.1. = 0.8413 on [a-z0-9]+" lanewise::lanewise)
lanewise_add_example(bias_softmax.cc "0.665 0.245 0.090" lanewise::lanewise lanewise::pthreadpool)
lanewise_add_example(xnnpack_sigmoid.c "sigmoid.1. = 0.7311" lanewise::xnnpack_compat)
lanewise_add_example(quantize.c "10 is code 32 at scale 0.3150, and comes back as 10.08" lanewise::lanewise)
lanewise_add_example(attention.c "prompt: 1.7472\nstep: 2.3932\nstep: 3.0694" lanewise::lanewise)
