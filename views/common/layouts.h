#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace loupe {

/// A column with no margins or spacing.
QVBoxLayout* flushColumn(QWidget* parent);
/// Adds a row for a view's controls or read-out.
QHBoxLayout* addControlRow(QVBoxLayout* column);
/// Adds a control after a caption that is its buddy.
void addCaptioned(QHBoxLayout* row, const QString& caption, QWidget* control);
/// The content fills the area, and scrolls if it needs more.
QWidget* scrolled(QWidget* content);

/// Adds a page that scrolls, and returns its column.
QVBoxLayout* addSheet(QVBoxLayout* column);

/// Its tooltip gives the shortcut. A click on it leaves the keyboard where it is.
QToolButton* buttonFor(QAction* action);
/// The lines at the top of a page. The first is its title.
QVBoxLayout* headingColumn(std::initializer_list<QWidget*> lines);

}  // namespace loupe
