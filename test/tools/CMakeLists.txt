lanewise_add_test(tools lanewise_io GTest::gmock)
target_sources(lanewise_tools_test PRIVATE fuzz/readers_fuzzer.cc)

if(LANEWISE_BUILD_FUZZER) # Set by fuzz/run.
  add_executable(lanewise_readers_fuzzer fuzz/readers_fuzzer.cc)
  target_link_libraries(lanewise_readers_fuzzer PRIVATE lanewise_io -fsanitize=fuzzer)
endif()

# The programs are tested from outside, against NumPy. The system's Python is the one that has the system's NumPy.
find_program(LANEWISE_PYTHON python3 HINTS /usr/bin DOC "A Python with NumPy, for the tests of the command")

function(lanewise_add_program_test name program)
  if(TARGET ${program})
    add_test(NAME ${name} COMMAND ${LANEWISE_PYTHON} -B test/tools/${name}_test.py $<TARGET_FILE:${program}>
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

foreach(topic files run attention compare order process)
  lanewise_add_program_test(command_${topic} lanewise_cli)
endforeach()
lanewise_add_program_test(demo lanewise_demo)
lanewise_add_program_test(encoder lanewise_encoder)
