#pragma once

#include <memory>

#include "views/panels/panels.hpp"
#include "views/reports/page.hpp"

namespace dimscope {

/// One of the tables that reports have too. A click on a row goes to its node. `source` owns the table.
void draw_table(const Frame& frame, const page::Table& table, RowOrder& order,
                const std::shared_ptr<const void>& source);

ImU32 colour_of(page::Tone tone);

}  // namespace dimscope
