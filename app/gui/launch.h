#pragma once

#include <QStringList>

namespace loupe {

/// Runs the window as the arguments ask, and returns the exit code.
int launch(const QStringList& arguments);

}  // namespace loupe
