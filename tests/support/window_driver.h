#pragma once

#include "app/gui/main_window.h"

namespace loupe::test {

/// The real window, used as a person would. Each action returns once the window has settled.
class WindowDriver {
public:
  explicit WindowDriver(const std::vector<std::string>& paths = {},
                        Preferences::Use use = Preferences::Use::RecentFilesOnly);

  MainWindow& window() { return window_; }
  void settle() { window_.waitUntilSettled(); }

  /// The first visible widget of the type, and of that name if one is given. Throws if there is none.
  template <class Widget>
  Widget& find(const QString& name = {}) const {
    for (Widget* widget : window_.findChildren<Widget*>(name))
      if (widget->isVisible()) return *widget;
    throw std::runtime_error("no visible widget " + name.toStdString());
  }

  /// As the command line does. It does not wait.
  void goTo(const Location& location);
  /// Types the name into the filter, and presses Enter.
  void select(const QString& name);
  void openTab(const QString& title);
  void clickButton(const QString& text);
  /// Of the list of findings.
  void clickLink(const QString& text);
  void click(QWidget& widget, QPoint position);
  void trigger(const QString& actionText);
  /// Right-clicks, and returns the menu's titles.
  QStringList openContextMenu(QWidget& widget, QPoint position);
  /// From the context menu at the widget's middle.
  void choose(QWidget& widget, const QString& title);
  /// What "Copy TITLE" of that menu puts on the clipboard.
  QString copy(QWidget& widget, const QString& title);
  /// Answers the dialog of an export.
  void saveAs(const std::string& path);
  void type(QWidget& widget, const QString& text);
  void press(QWidget& widget, Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void pointAt(QWidget& widget, QPointF position);
  void drag(QWidget& widget, QPointF from, QPointF to);

  /// The text of a TextLine.
  QString line(const QString& name) const;
  /// The words of a rich label, with single spaces between them.
  QString richText(const QString& name) const;
  /// Of the table in view.
  QString cell(int row, int column) const;
  /// What stands in place of a view. Empty if nothing does.
  QString message() const;

private:
  MainWindow window_;
};

}  // namespace loupe::test
