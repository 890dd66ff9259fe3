#pragma once

#include <QWidget>
#include <optional>

namespace loupe {

/// A picture whose tiles stand for things. The pointer or the arrow keys outline one, and a click or Enter
/// opens it.
class TileMap : public QWidget {
  Q_OBJECT

public:
  struct Tile {
    QRect rect;
    /// Nothing for a tile that leads nowhere.
    std::optional<int> item;
    QString description;
  };

  explicit TileMap(const QString& name);

  virtual std::optional<Tile> tileAt(QPoint point) const = 0;

signals:
  void itemClicked(int item);

protected:
  virtual void draw(QPainter& painter, const QRect& dirty) const = 0;
  /// Where something is drawn over the tiles, which the pointer then cannot reach.
  virtual QRect coveredArea() const { return {}; }
  /// The tile that an arrow key leads to, or from an empty rectangle the first. Here it lies in a straight
  /// line.
  virtual std::optional<Tile> tileToward(const QRect& from, QPoint step) const;
  void pointAt(const std::optional<Tile>& tile);
  /// Call it when the tiles have changed.
  void redraw();

  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void focusInEvent(QFocusEvent* event) override;

private:
  std::optional<Tile> tileUnder(QPoint pointer) const;
  /// The next tile that leads somewhere, along a straight line.
  std::optional<Tile> tileBeyond(QPoint start, QPoint step) const;
  void stepTo(const std::optional<Tile>& tile);

  QRect pointed_;
};

}  // namespace loupe
