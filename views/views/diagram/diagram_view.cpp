#include "views/views/diagram/diagram_view.h"

#include <QAction>
#include <QEvent>
#include <QPainter>
#include <QScrollBar>
#include <algorithm>
#include <cmath>
#include <ostream>

#include "model/live/items/qt_text.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/widgets/layouts.h"
#include "views/views/diagram/svg_writer.h"

namespace loupe {
namespace {

enum DiagramColouring : uint8_t { kByRole, kByDType, kBySize, kByPage };

/// Smaller text could not be read, so a wider picture scrolls.
constexpr double kLeastFittedZoom = 0.7;

QByteArray svgOf(const DiagramCanvas& canvas) {
  return paintedAsSvg(canvas.scene().size, canvas.accessibleName(),
                      [&](QPainter& painter) { canvas.paintWhole(painter); });
}

QImage imageOf(const DiagramCanvas& canvas) {
  constexpr double kMostPixels = 64e6;
  const QSizeF size = canvas.scene().size;
  const double scale = std::min(2.0, std::sqrt(kMostPixels / (size.width() * size.height())));
  QImage image((size * scale).toSize(), QImage::Format_RGB32);
  image.fill(canvas.palette().base().color());
  QPainter painter(&image);
  painter.scale(scale, scale);
  canvas.paintWhole(painter);
  return image;
}

}  // namespace

DiagramView::DiagramView(double largestFit) : largestFit_(largestFit) {
  QFont bold = font();
  bold.setBold(true);
  title_->setFont(bold);
  figures_->setObjectName("figures");
  caveat_->setObjectName("wiring");
  overflow_->setHint(tr("It goes on to the right. Its scroll bar is under it, and − zooms out."));
  bands_->setHint(tr("The band along the bottom of a box has a piece for each layer."));
  colouring_->setObjectName("diagramColouring");
  colouring_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  area_->setFrameShape(QFrame::NoFrame);
  area_->setBackgroundRole(QPalette::Base);
  area_->setFocusPolicy(Qt::NoFocus);
  area_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  area_->setWidget(canvas_);
  area_->installEventFilter(this);

  auto* controls = new QHBoxLayout;
  controls->addWidget(title_, 1);
  addCaptioned(controls, tr("Colour by"), colouring_, tr("What the colours of the boxes stand for"));
  addZoomButtons(*controls);
  QVBoxLayout* column = flushColumn(this);
  column->setSpacing(4);
  column->addLayout(controls);
  for (QWidget* part : std::initializer_list<QWidget*>{figures_, overflow_, area_, legend_, bands_, caveat_})
    column->addWidget(part);

  connect(colouring_, &QComboBox::activated, this, &DiagramView::recolour);
  connect(canvas_, &DiagramCanvas::tensorClicked, this, &DiagramView::tensorClicked);
  connect(canvas_, &DiagramCanvas::sceneChanged, this, &DiagramView::fit);
  connect(canvas_, &DiagramCanvas::zoomWanted, this, &DiagramView::zoomBy);
  new ExportOffer(this, {tr("Diagram")}, [this] { return exports(); });
  hide();
}

void DiagramView::addZoomButtons(QHBoxLayout& row) {
  const auto add = [&](const QString& text, const QString& toolTip, const QList<QKeySequence>& keys,
                       int steps) {
    QAction* action = addAction(text, this, [this, steps] { zoomBy(steps); });
    action->setToolTip(toolTip);
    action->setShortcuts(keys);
    action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    QToolButton* button = buttonFor(action);
    button->setAccessibleName(toolTip);
    row.addWidget(button);
  };
  add("−", tr("Zoom out"), {Qt::Key_Minus}, -1);
  add("+", tr("Zoom in"), {Qt::Key_Plus, Qt::Key_Equal}, 1);
  add(tr("Fit"), tr("Fit the width"), {Qt::Key_0}, 0);
}

void DiagramView::display(std::shared_ptr<const diagram::Diagram> shown, const QString& title,
                          const PageColouring& ofPage) {
  diagram_ = shown && !shown->stacks.empty() ? std::move(shown) : nullptr;
  ofPage_ = ofPage;
  chosenZoom_.reset();
  canvas_->display(diagram_);
  setVisible(diagram_ != nullptr);
  if (!diagram_) return;

  title_->setText(title);
  QList<TextLine::Fact> figures;
  for (const auto& [caption, value] : diagram_->figures) figures.append({qt(caption), qt(value)});
  figures_->setFacts(figures);
  caveat_->setHint(tr("Some of this wiring is inferred from the usual names of the tensors."));
  caveat_->setVisible(!diagram_->isAllByFamily);

  const QString chosen = colouring_->currentText();
  colouring_->clear();
  colouring_->addItem(tr("Role"), kByRole);
  colouring_->addItem("dtype", kByDType);
  colouring_->addItem(tr("Size"), kBySize);
  colouring_->insertItem(ofPage.leads ? 0 : colouring_->count(), ofPage.name, kByPage);
  colouring_->setCurrentIndex(ofPage.leads ? 0 : std::max(colouring_->findText(chosen), 0));
  recolour();
}

void DiagramView::recolour() {
  if (!diagram_) return;
  diagram::Colouring colouring;
  switch (colouring_->currentData().toInt()) {
    case kByDType: colouring = diagram::colouringByDType(diagram_->checkpoint, palette()); break;
    case kBySize: colouring = diagram::colouringBySize(diagram_->checkpoint); break;
    case kByPage: colouring = ofPage_.make(); break;
    default: colouring.legend = diagram::legendOfParts(*diagram_, palette());
  }
  bands_->setVisible(colouring.tintOf != nullptr);
  legend_->display(colouring.legend, colouring.ramp);
  canvas_->setColouring(std::move(colouring));
}

void DiagramView::zoomBy(int steps) {
  constexpr double kStep = 1.25;
  chosenZoom_.reset();
  if (steps != 0) chosenZoom_ = std::clamp(canvas_->zoom() * std::pow(kStep, steps), 0.25, 4.0);
  fit();
}

void DiagramView::fit() {
  const double fitting = area_->width() / std::max(canvas_->scene().size.width() + 1, 1.0);
  const double zoom = chosenZoom_.value_or(std::clamp(fitting, kLeastFittedZoom, largestFit_));
  if (zoom != canvas_->zoom()) canvas_->setZoom(zoom);
  const bool scrolls = canvas_->width() > area_->width();
  overflow_->setVisible(scrolls && !chosenZoom_);
  area_->setFixedHeight(canvas_->height() +
                        (scrolls ? area_->horizontalScrollBar()->sizeHint().height() : 0));
}

bool DiagramView::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::Resize) fit();
  return false;
}

void DiagramView::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) recolour();
}

ExportFormats DiagramView::exports() const {
  return {{"svg", [svg = svgOf(*canvas_)](std::ostream& out,
                                          const Work& /*work*/) { out.write(svg.constData(), svg.size()); }},
          {"png",
           [image = imageOf(*canvas_)](std::ostream& out, const Work& /*work*/) { writePng(image, out); }}};
}

}  // namespace loupe
