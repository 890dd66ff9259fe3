#pragma once

#include <QBoxLayout>
#include <QLabel>
#include <QSplitter>
#include <QToolButton>

class QLineEdit;
class QTextDocument;

namespace loupe {

/// A column with no margins or spacing.
QVBoxLayout* flushColumn(QWidget* parent);
/// Adds a row for a view's controls or read-out.
QHBoxLayout* addControlRow(QVBoxLayout* column);
/// Adds a control after a caption that is its buddy.
void addCaptioned(QHBoxLayout* row, const QString& caption, QWidget* control, const QString& toolTip);
/// Gives a control that has no text of its own a name for screen readers, and a tooltip.
void explain(QWidget* control, const QString& name, const QString& toolTip);
void makeSearchBox(QLineEdit* box, const QString& hint);
/// toPlainText would turn no-break spaces into plain ones.
std::string exactTextOf(const QTextDocument& document);
/// The content fills the area, and scrolls if it needs more.
QWidget* scrolled(QWidget* content, const QString& name);

/// Fills a view with a page that scrolls and can be exported as a picture, and returns the page's column.
QVBoxLayout* addSheet(QWidget* view, const QString& name);
/// A map that scrolls, over its legend. The two can be exported as a picture.
QWidget* mapOverLegend(QWidget* map, QWidget* legend);

/// Its tooltip gives the shortcut. A click on it leaves the keyboard where it is.
QToolButton* buttonFor(QAction* action);
/// The lines at the top of a page. The first is its title.
QVBoxLayout* headingColumn(std::initializer_list<QWidget*> lines);

/// Two panes and a bar between them, whose place is remembered.
class Divider : public QSplitter {
  Q_OBJECT

public:
  /// At first, `first` has `share` of the room.
  Divider(QWidget* first, QWidget* second, Qt::Orientation orientation, double share, const QString& key);

  /// Gives the innermost pane around `widget` more room, or less if `steps` is negative.
  static void growPaneOf(QWidget* widget, int steps);
  /// The first pane gets at least this, up to half of the room, unless the user has placed the bar.
  void suggestFirstWidth(int width);

protected:
  void resizeEvent(QResizeEvent* event) override;

private:
  void setShare(double share);
  void followSuggestion();

  double usualShare_;
  int suggestedWidth_ = 0;
  bool isPlacedByUser_ = false;
};

}  // namespace loupe
