#pragma once

#include "model/writing/save/save_plan.h"

namespace loupe {

/// The copy has no checksums, so damage that the source's show would go unseen in it. Throws an Error for
/// such damage, unless the options leave the data unverified.
void refuseBadChecksums(const SavePlan& plan, const Work& work);

/// Says so if the plan takes weights from a server that no hash will vouch for.
void remarkOnUnverifiedDownload(SavePlan& plan);

}  // namespace loupe
