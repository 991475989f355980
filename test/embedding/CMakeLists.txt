lanewise_add_test(embedding lanewise::xnnpack_compat)
