# Each folder cpp/AREA is one doctest executable, test_AREA, which links only the layer that it tests.
find_package(doctest REQUIRED)
enable_testing()

dimscope_layer(dimscope_test_support FOLDERS support USES dimscope_model doctest::doctest)
set_property(SOURCE support/main.cpp APPEND PROPERTY COMPILE_DEFINITIONS DIMSCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_property(SOURCE support/main.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)

function(dimscope_test area)
  add_executable(test_${area})
  dimscope_sources(test_${area} FOLDERS cpp/${area})
  target_link_libraries(test_${area} PRIVATE dimscope_test_support ${ARGN})
  add_test(NAME ${area} COMMAND test_${area})
  set_property(TEST ${area} PROPERTY ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

find_package(rapidcheck REQUIRED)
target_compile_options(rapidcheck INTERFACE -Wno-deprecated-declarations)
dimscope_test(model dimscope_model rapidcheck)
dimscope_test(runtime dimscope_runtime)
dimscope_test(passes dimscope_passes)
dimscope_test(views dimscope_views rapidcheck)
