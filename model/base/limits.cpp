#include "model/base/limits.hpp"

#include "model/base/error.hpp"

namespace dimscope {

void Limit::enforce(std::uint64_t amount) const {
  if (amount > most) fail("{} is over the limit on {}, which is {}", amount, name, most);
}

}  // namespace dimscope
