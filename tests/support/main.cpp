#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include "tests/support/paths.hpp"

std::filesystem::path dimscope::source_root() { return DIMSCOPE_SOURCE_DIR; }
