#pragma once

#include <QWidget>
#include <optional>

namespace loupe {

/// A picture whose tiles stand for things. The one under the pointer is outlined, and a click opens it.
class TileMap : public QWidget {
  Q_OBJECT

public:
  struct Tile {
    QRect rect;
    /// Nothing for a tile that leads nowhere.
    std::optional<int> item;
    QString description;
  };

  explicit TileMap(QWidget* parent = nullptr);

  virtual std::optional<Tile> tileAt(QPoint point) const = 0;

signals:
  void itemClicked(int item);

protected:
  virtual void draw(QPainter& painter, const QRect& dirty) const = 0;
  /// Call it when the tiles have changed.
  void redraw();

  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

private:
  void pointAt(const std::optional<Tile>& tile);

  QRect pointed_;
};

}  // namespace loupe
