#include "views/pages/file/overview.h"

#include <QBoxLayout>
#include <QLabel>

#include "model/base/io/path.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "model/live/session/session.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/html.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

constexpr size_t kLongestList = 200;
/// Qt lays a table out again and again, at milliseconds a row.
constexpr size_t kMostListedFiles = 4;
constexpr size_t kLongestText = 80;

void abridge(std::vector<Html::Row>& rows, size_t most = kLongestList) {
  if (rows.size() <= most + 1) return;
  rows[most] = {"", fmt::format("and {} more", rows.size() - most)};
  rows.resize(most + 1);
}

Html::Row typeRow(const Html& title, const Totals& totals, const Totals& all) {
  return {title,
          groupDigits(totals.tensors),
          humanCount(totals.parameters),
          totals.parameters > 0 ? rounded(8.0 * totals.bytes / totals.parameters, 3) : "",
          humanBytes(totals.bytes),
          all.bytes > 0 ? rounded(100.0 * totals.bytes / all.bytes, 3) + "%" : ""};
}

Html typeTable(const Checkpoint& checkpoint, std::span<const TensorId> tensors, const DTypeColours& colours,
               const QPalette& palette) {
  std::map<std::string_view, TensorIds> byDType;
  for (const TensorId id : tensors) byDType[checkpoint.tensor(id).dtypeName()].push_back(id);
  std::multimap<int64_t, Html::Row, std::greater<>> bySize;
  const Totals all = checkpoint.totalsOf(tensors);
  for (const auto& [dtype, ids] : byDType) {
    const Totals totals = checkpoint.totalsOf(ids);
    const Html title = Html("■ ").coloured(colours.of(dtype, palette)) + printable(dtype, kLongestText);
    bySize.emplace(totals.bytes, typeRow(title, totals, all));
  }
  std::vector<Html::Row> rows;
  rows.reserve(bySize.size() + 1);
  for (auto& [bytes, row] : bySize) rows.push_back(std::move(row));
  abridge(rows);
  if (rows.size() > 1)
    for (Html& cell : rows.emplace_back(typeRow("all", all, all))) cell = cell.bold();
  return Html::table({"dtype", "tensors", "parameters", "bits each", "size", "share"}, 1, rows, palette);
}

Html remarkOnViews(const Checkpoint& checkpoint, std::span<const TensorId> tensors, const QPalette& palette) {
  const bool hasViews = std::ranges::any_of(tensors, [&](TensorId id) {
    const TensorInfo& tensor = checkpoint.tensor(id);
    return !checkpoint.sharersOf(tensor).empty() ||
           (tensor.storage && tensor.count() > 1 && std::ranges::count(tensor.strides, 0) > 0);
  });
  if (!hasViews) return {};
  return Html("Some are views: bytes that they share count once, and those that one repeats each time.")
      .coloured(theme::faintText(palette))
      .paragraph(4);
}

Html factTable(const Checkpoint& checkpoint, const QPalette& palette) {
  std::vector<Html::Row> rows;
  const auto add = [&](const char* caption, const std::vector<std::string>& lines,
                       size_t most = kLongestList) {
    std::vector<Html::Row> part;
    part.reserve(lines.size());
    for (const std::string& line : lines)
      part.push_back({Html(part.empty() ? caption : "").coloured(theme::faintText(palette)), line});
    abridge(part, most);
    rows.insert(rows.end(), part.begin(), part.end());
  };
  if (const MetadataValue* name = checkpoint.findMetadata("general.name"))
    add("Name", {summaryText(*name, kLongestText)});
  add("Format", {checkpoint.formatText()});

  std::vector<std::string> files(checkpoint.files.size());
  std::ranges::transform(checkpoint.files, files.begin(), [](const CheckpointFile& file) {
    return fmt::format("{}, {}{}", printable(Path(file.path).filename().string(), kLongestText),
                       plural(file.bytes, "byte"),
                       file.dataOffset > 0 ? ", data from " + groupDigits(file.dataOffset) : "");
  });
  add(files.size() > 1 ? "Files" : "File", files, kMostListedFiles);

  if (countOf(checkpoint.findings, Severity::Error) == 0)
    add("Length", {"as its header says. To find damage inside, use Verify or Scan All Values"});

  std::vector<std::string> globals(checkpoint.pickleGlobals.size());
  std::ranges::transform(checkpoint.pickleGlobals, globals.begin(),
                         [](const std::string& global) { return printable(global, kLongestText); });
  add("Pickle globals, never run", globals);
  return Html::table({}, 2, rows, palette);
}

}  // namespace

/// What takes a pass over all the tensors.
struct Overview::Breakdown {
  DTypeColours colours;
  QString types;
  ByteTreemap::Contents treemap;
};

Overview::Overview(Session& session)
    : errors_(richLabel()),
      soundness_(richLabel()),
      diffusion_(new DiffusionPanel(session)),
      structure_(new StructurePanel(session.jobs())),
      types_(richLabel()),
      facts_(richLabel()),
      counting_(session.jobs()) {
  types_->setObjectName("types");
  soundness_->setObjectName("soundness");
  errors_->setObjectName("errors");
  errors_->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::LinksAccessibleByMouse);
  facts_->setObjectName("facts");
  stripLegend_->setObjectName("layout");
  QLabel* stripTitle = richLabel();
  stripTitle->setText(Html("Byte layout").bold().markup());

  QVBoxLayout* fileColumn = flushColumn(filePart_);
  fileColumn->setSpacing(5);
  for (QWidget* part : std::initializer_list<QWidget*>{stripTitle, strip_, stripLegend_})
    fileColumn->addWidget(part);
  fileColumn->addSpacing(theme::kSpacing);
  fileColumn->addWidget(facts_);

  QVBoxLayout* sheet = addSheet(this, tr("Overview"));
  sheet->addWidget(errors_);
  sheet->addWidget(soundness_);
  sheet->addWidget(summary_);
  sheet->addWidget(diffusion_);
  sheet->addWidget(structure_);
  sheet->addWidget(types_);
  sheet->addWidget(treemap_, 1000);
  sheet->addWidget(treemapLegend_);
  sheet->addWidget(verify_);
  sheet->addWidget(filePart_);
  sheet->addStretch(1);

  connect(errors_, &QLabel::linkActivated, this,
          [this](const QString& tensor) { emit locationWanted({.tensorId = TensorId(tensor.toInt())}); });
  connect(structure_, &StructurePanel::locationWanted, this, &FileView::locationWanted);
  connect(diffusion_, &DiffusionPanel::dropWanted, this, &FileView::fixWanted);
  connect(diffusion_, &DiffusionPanel::documentWanted, this,
          [this](int document) { emit locationWanted({.document = document}); });
  for (const TileMap* map : std::initializer_list<TileMap*>{treemap_, strip_})
    connect(map, &TileMap::itemClicked, this,
            [this](int tensor) { emit locationWanted({.tensorId = TensorId(tensor)}); });
}

void Overview::display(LiveHealth& health, const TensorIds& tensors) {
  const Checkpoint& checkpoint = *health.checkpoint();
  health_ = &health;
  isWhole_ = tensors.size() == checkpoint.tensors.size();

  follow();
  counting_.start(
      [model = health.examination(), tensors, palette = palette()](const Work& work) {
        const DTypeColours colours(*model->checkpoint);
        const Html types = Html("Where the bytes go").bold().paragraph(0) +
                           typeTable(*model->checkpoint, tensors, colours, palette) +
                           remarkOnViews(*model->checkpoint, tensors, palette);
        return Breakdown{colours, types.markup(), ByteTreemap::contentsOf(*model, tensors, work)};
      },
      [this](Breakdown breakdown) { showBreakdown(std::move(breakdown)); });
  types_->setVisible(!tensors.empty());
  treemap_->setVisible(!tensors.empty());

  // Edited tensors have no places in the files yet.
  filePart_->setVisible(isWhole_ && !checkpoint.edited);
  verify_->setVisible(isWhole_);
  summary_->setVisible(isWhole_);
  diffusion_->display(isWhole_ ? health.examination() : nullptr);
  if (!isWhole_) return;
  summary_->display(*health.examination());
  facts_->setText(factTable(checkpoint, palette()).markup());
}

void Overview::showBreakdown(Breakdown breakdown) {
  types_->setText(breakdown.types);
  const auto roles = breakdown.treemap.diagram;
  treemapLegend_->setVisible(roles != nullptr);
  if (roles) treemapLegend_->display(diagram::legendOfParts(*roles, palette()));
  treemap_->display(std::move(breakdown.treemap), breakdown.colours);
  if (filePart_->isHidden()) return;
  strip_->display(health_->examination(), breakdown.colours);
  stripLegend_->display(strip_->legendEntries());
}

/// What is wrong comes before what is there.
void Overview::follow() {
  verify_->display(health_);
  structure_->follow(isWhole_ ? health_ : nullptr);
  const std::vector<Finding>& findings = health_->findings();
  const Severity severity = countOf(findings, Severity::Error) > 0 ? Severity::Error : Severity::Warning;
  const int64_t count = countOf(findings, severity);
  errors_->setVisible(count > 0);
  soundness_->setVisible(count == 0);
  soundness_->setText(
      (Html("No errors or warnings. ").bold() + asSentence(health_->scanText()).toStdString()).markup());
  if (count == 0) return;
  const Finding& first =
      *std::ranges::find(findings, severity, [](const Finding& each) { return each.code.severity; });
  Html text = Html(fmt::format("{}{}", plural(count, severityName(severity)),
                               count > 1 ? ", listed under Findings. The first: " : ": "))
                  .bold()
                  .coloured(theme::severityColour(severity, palette()));
  if (first.tensor) {
    const Html name = printable(*first.tensor, kLongestText);
    const std::optional<TensorId> id = health_->tensorOf(first);
    text +=
        (id ? name.coloured(theme::link(palette())).linkTo(QString::number(positionOf(*id))) : name) + ": ";
  }
  text = (text + first.message).paragraph(0);
  if (const QString remark = health_->blankEndText(); !remark.isEmpty())
    text += Html(remark.toStdString()).bold().paragraph(4);
  errors_->setText(text.markup());
}

void Overview::suspend() {
  counting_.abandon();
  health_ = nullptr;
  verify_->display(nullptr);
  diffusion_->display(nullptr);
  structure_->follow(nullptr);
  treemap_->clear();
  strip_->clear();
}

}  // namespace loupe
