lanewise_add_test(catalogue)
target_sources(lanewise_catalogue_test_helpers PRIVATE ../fused/graph.cc)
