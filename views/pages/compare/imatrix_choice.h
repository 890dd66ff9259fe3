#pragma once

#include <optional>
#include <string>

class QAction;
class QWidget;

namespace loupe {

/// Words the action that adds an importance matrix, or removes the one in use.
void describeImatrixChoice(QAction& action, bool isInUse);
/// The dialog starts beside the model. Nothing if the user cancels.
std::optional<std::string> askForImatrix(QWidget* parent, const std::string& modelPath);

}  // namespace loupe
