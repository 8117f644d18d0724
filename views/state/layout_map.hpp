#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/finding.hpp"
#include "views/facts/subject.hpp"

namespace dimscope {

/// The dim order of every tensor of one lane, after each step that changed its graph. A bare program has one column.
struct LayoutMap {
  /// Into `orders`. The first of those is empty, and stands for none.
  struct Cell {
    std::uint16_t val = 0;
    std::uint16_t spec = 0;

    /// What the runtime would see.
    [[nodiscard]] std::uint16_t order() const { return spec != 0 ? spec : val; }
    [[nodiscard]] bool is_split() const { return val != 0 && spec != 0 && val != spec; }
  };

  struct Row {
    NodePtr node;  ///< As it last was.
    std::vector<Cell> cells;
    std::optional<std::size_t> finding;  ///< The worst fault that it is part of.
    /// Its order changes, is split, or is not the channels-last that it reads; or it is part of a fault.
    bool is_notable = false;
  };

  std::vector<StepId> columns;
  std::vector<DimOrder> orders{DimOrder()};
  std::vector<Row> rows;  ///< In graph order, with each node that went where it stood.
  std::vector<std::size_t> notable_rows;
};

/// The lane that a step's layouts are shown in. Absent for a bare program.
std::optional<LaneId> lane_at(const Subject& subject, StepId step_id);

LayoutMap map_layouts(const Subject& subject, std::optional<LaneId> lane, const Diagnosis* diagnosis);

}  // namespace dimscope
