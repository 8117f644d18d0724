#pragma once

#include <optional>
#include <utility>

#include "runtime/contract/call.hpp"

// Small stand-ins for large sizes. Whether two ways of addressing a tensor meet the same elements depends on which of
// its sizes are 1, are equal or are a product of others, and not on how large they are.

namespace dimscope {

/// The call without data, with each large number among its sizes and its arguments replaced by a small one. Order,
/// equality, evenness and sign are kept, and so are three sizes of which one is the product of the others. Sums are
/// not, so the kernel may refuse the result.
Call miniature_of(Call call);

/// Two lists of sizes with the same product, made small so that they split and merge the same dims. Absent if neither
/// splitting nor merging leads from one to the other.
std::optional<std::pair<Dims, Dims>> miniature_of_reshape(DimsView from, DimsView to);

}  // namespace dimscope
