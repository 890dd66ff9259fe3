#pragma once

#include <vector>

class QWidget;

namespace loupe {

class Session;

/// Asks the user first if any of the documents has edits that no copy holds.
bool mayDropEdits(QWidget* parent, const Session& session, const std::vector<int>& documents);

/// Reloads them, but asks first in that case. The user may also have the edits made again.
void reloadAsking(QWidget* parent, Session& session, const std::vector<int>& documents);

}  // namespace loupe
