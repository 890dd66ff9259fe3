#include "model/base/tensor/limits.h"

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe::limits {

void Limit::enforce(uint64_t amount) const {
  if (amount > static_cast<uint64_t>(most)) {
    throw Error("it goes past the limit of {} {}; real models stay far below that, so it is probably damaged",
                groupDigits(most), unit);
  }
}

}  // namespace loupe::limits
