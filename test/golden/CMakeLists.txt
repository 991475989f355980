lanewise_add_test(golden lanewise_io nlohmann_json::nlohmann_json)
