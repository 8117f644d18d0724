#pragma once

#include <vector>

#include "views/facts/diff_overview.hpp"
#include "views/facts/subject.hpp"
#include "views/facts/weights.hpp"
#include "views/reports/page.hpp"

// The tables that `info`, the reports and the window all show.
namespace dimscope {

/// What was not delegated, what is live at the peak of memory, and what took the time. Leaves out the empty.
std::vector<page::Table> cost_tables(const Subject& subject);

page::Table weights_table(const std::vector<Weight>& weights, const Subject* subject);

/// Those, with the method's inputs, outputs and operators.
std::vector<page::Table> overview_tables(const Subject& subject);

/// A row for each figure that either side has: its name, before and after.
page::Table figures_table(const DiffOverview& overview);

}  // namespace dimscope
