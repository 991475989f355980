lanewise_add_test(fused)
target_sources(lanewise_fused_test_helpers PRIVATE ../allocation/heap.cc)
