#pragma once

class QWidget;

namespace loupe {

void showKeys(QWidget* parent);
void showAbout(QWidget* parent);

}  // namespace loupe
