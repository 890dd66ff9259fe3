#pragma once

#include <vector>

class QWidget;

namespace loupe {

class Session;

/// Asks the user first if any of the documents has edits that no copy holds.
bool mayDropEdits(QWidget* parent, const Session& session, const std::vector<int>& documents);

}  // namespace loupe
