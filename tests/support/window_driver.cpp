#include "tests/support/window_driver.h"

#include <QAbstractButton>
#include <QAction>
#include <QClipboard>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QTextBrowser>
#include <QTextDocumentFragment>

#include "views/parts/pages/work_page.h"
#include "views/parts/widgets/state_pane.h"
#include "views/parts/widgets/text_line.h"

namespace loupe::test {
namespace {

void sendMouse(QWidget& widget, QEvent::Type type, QPointF position, Qt::MouseButtons held) {
  QMouseEvent event(type, position, widget.mapToGlobal(position),
                    type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton, held, {});
  QApplication::sendEvent(&widget, &event);
}

}  // namespace

WindowDriver::WindowDriver(const std::vector<std::string>& paths, Preferences::Use use) : window_(use) {
  window_.resize(1400, 850);
  window_.show();
  for (const std::string& path : paths) window_.opener().open({{QString::fromStdString(path)}});
  settle();
}

void WindowDriver::goTo(const Location& location) {
  window_.workspace().page().goTo(location);
}

void WindowDriver::select(const QString& name) {
  type(find<QLineEdit>("filter"), name);
}

void WindowDriver::openTab(const QString& title) {
  // A comparison has a bar for the whole models, and one for the selected pair.
  for (QTabBar* tabs : window_.workspace().findChildren<QTabBar*>()) {
    if (!tabs->isVisible() || tabs->parent() == &window_.workspace()) continue;
    for (int tab = 0; tab < tabs->count(); ++tab)
      if (tabs->tabText(tab).startsWith(title))
        QTest::mouseClick(tabs, Qt::LeftButton, {}, tabs->tabRect(tab).center());
  }
  settle();
}

void WindowDriver::clickButton(const QString& text) {
  for (QAbstractButton* button : window_.findChildren<QAbstractButton*>()) {
    if (!button->isVisible() || button->text().remove('&') != text) continue;
    button->click();
    return settle();
  }
  throw std::runtime_error("no visible button " + text.toStdString());
}

void WindowDriver::clickLink(const QString& text) {
  auto& page = find<QTextBrowser>();
  QTextCursor place = page.document()->find(text);
  if (place.isNull()) throw std::runtime_error("no link " + text.toStdString());
  place.setPosition(place.selectionStart() + 1);
  click(*page.viewport(), page.cursorRect(place).center());
}

void WindowDriver::click(QWidget& widget, QPoint position) {
  QTest::mouseClick(&widget, Qt::LeftButton, {}, position);
  settle();
}

void WindowDriver::trigger(const QString& actionText) {
  for (QAction* action : window_.findChildren<QAction*>()) {
    if (action->iconText() != actionText && action->text().remove('&') != actionText) continue;
    action->trigger();
    return settle();
  }
  throw std::runtime_error("no action " + actionText.toStdString());
}

QStringList WindowDriver::openContextMenu(QWidget& widget, QPoint position) {
  if (QWidget* open = QApplication::activePopupWidget()) open->close();
  QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  QContextMenuEvent event(QContextMenuEvent::Mouse, position, widget.mapToGlobal(position));
  QApplication::sendEvent(&widget, &event);
  QStringList titles;
  for (const QAction* action : find<QMenu>("contextMenu").actions()) titles << action->text().remove('&');
  return titles;
}

void WindowDriver::choose(QWidget& widget, const QString& title) {
  const qsizetype position = openContextMenu(widget, widget.rect().center()).indexOf(title);
  if (position < 0) throw std::runtime_error("no menu item " + title.toStdString());
  auto& menu = find<QMenu>("contextMenu");
  menu.actions().at(position)->trigger();
  menu.close();
  settle();
}

QString WindowDriver::copy(QWidget& widget, const QString& title) {
  QGuiApplication::clipboard()->clear();
  choose(widget, "Copy " + title);
  return QGuiApplication::clipboard()->text();
}

void WindowDriver::saveAs(const std::string& path) {
  auto& dialog = find<QFileDialog>();
  dialog.setOption(QFileDialog::DontConfirmOverwrite);
  dialog.findChild<QLineEdit*>("fileNameEdit")->setText(QString::fromStdString(path));
  static_cast<QDialog&>(dialog).accept();
  settle();
}

void WindowDriver::type(QWidget& widget, const QString& text) {
  QTest::keyClick(&widget, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClicks(&widget, text);
  press(widget, Qt::Key_Return);
}

void WindowDriver::press(QWidget& widget, Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(&widget, key, modifiers);
  settle();
}

void WindowDriver::pointAt(QWidget& widget, QPointF position) {
  sendMouse(widget, QEvent::MouseMove, position, Qt::NoButton);
  settle();
}

void WindowDriver::drag(QWidget& widget, QPointF from, QPointF to) {
  sendMouse(widget, QEvent::MouseButtonPress, from, Qt::LeftButton);
  sendMouse(widget, QEvent::MouseMove, to, Qt::LeftButton);
  sendMouse(widget, QEvent::MouseButtonRelease, to, Qt::NoButton);
  settle();
}

QString WindowDriver::line(const QString& name) const {
  return find<TextLine>(name).text();
}

QString WindowDriver::richText(const QString& name) const {
  return QTextDocumentFragment::fromHtml(find<QLabel>(name).text()).toPlainText().simplified();
}

QString WindowDriver::cell(int row, int column) const {
  return find<QTableView>().model()->index(row, column).data().toString();
}

QString WindowDriver::message() const {
  for (const StatePane* pane : window_.findChildren<StatePane*>())
    if (pane->isVisible() && !pane->messageText().isEmpty()) return pane->messageText();
  return {};
}

}  // namespace loupe::test
