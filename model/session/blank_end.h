#pragma once

#include <QString>

namespace loupe {

class LiveHealth;

/// A sentence if the scan found a file's last tensor all zero, and otherwise nothing.
QString remarkOnBlankEnd(const LiveHealth& health);

}  // namespace loupe
