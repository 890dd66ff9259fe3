#include <QBuffer>
#include <QPushButton>
#include <QTest>
#include <QTreeView>
#include <filesystem>

#include "model/base/text/text.h"
#include "tests/support/diffusion.h"
#include "tests/support/window_driver.h"
#include "views/views/adapter/block_map.h"
#include "views/views/edit/preview_dialog.h"

namespace loupe::test {

class DiffusionTest : public QObject {
  Q_OBJECT

  /// For SD 1.5. Every update is the same in size, but those of one block are 15 times that.
  static std::string writeLora(const Folder& folder, std::string_view metadata = "{}") {
    Arrays factors;
    for (const auto& [name, shape] :
         loraFor(publishedShapes("SD 1.5", "diffusers"), "lora_unet_", "attentions")) {
      const bool isStrong =
          name.starts_with("lora_unet_up_blocks_2_attentions_1") && name.ends_with("up.weight");
      factors[name] = {shape, std::vector(elementCount(shape), isStrong ? 0.15F : 0.01F)};
    }
    return writeArrays(folder, "style.safetensors", factors, metadata);
  }

  static void follow(WindowDriver& ui, const char* label, const QString& link) {
    QVERIFY(ui.find<QLabel>(label).text().contains(link));
    emit ui.find<QLabel>(label).linkActivated(link);
    ui.settle();
  }

private slots:
  void anUnlabelledLoraShowsItsBaseAndItsStrongBlockAtOnce() {
    const Folder folder;
    WindowDriver ui({writeLora(folder)});
    ui.window().resize(1100, 700);
    ui.settle();
    QVERIFY(ui.line("identity").startsWith("LoRA adapter for SD 1.5:"));
    QCOMPARE(ui.line("strongest"), "Up 2.1 is the strongest block: 15 times the median one");
    const auto& map = ui.find<BlockMap>();
    QCOMPARE(map.visibleRegion().boundingRect(), map.rect());
  }

  void underscoredNamesMakeATree() {
    const Folder folder;
    WindowDriver ui({writeLora(folder)});
    ui.select("down_blocks_1_attentions_0_transformer_blocks_0_attn1_to_k.lora_up");
    QStringList labels;
    for (QModelIndex row = ui.find<QTreeView>().currentIndex().siblingAtColumn(0); labels.size() < 8;
         row = row.parent())
      labels.prepend(row.data().toString());
    QCOMPARE(labels.join('/'),
             "lora_unet/down_blocks/1_attentions/0/transformer_blocks_0/attn1/to_k/lora_up.weight");
  }

  void theOverviewShowsWhatTheTrainerRecorded() {
    QImage picture(8, 4, QImage::Format_RGB32);
    picture.fill(Qt::red);
    QBuffer file;
    picture.save(&file, "PNG");
    for (const QByteArray& bytes : {file.data(), QByteArray("<svg/>")}) {
      const Folder folder;
      WindowDriver ui({writeLora(
          folder,
          fmt::format(
              R"({{"modelspec.trigger_phrase":"<b>ink","modelspec.thumbnail":"data:image/png;base64,{}"}})",
              bytes.toBase64().toStdString()))});
      ui.openTab("Overview");
      QVERIFY(ui.richText("record").contains("Trigger words <b>ink"));
      const auto& thumbnail = ui.find<QLabel>("thumbnail");
      if (bytes == file.data())
        QCOMPARE(thumbnail.pixmap().toImage().pixelColor(9, 9), QColor(Qt::red));
      else
        QCOMPARE(thumbnail.text(), "The thumbnail is not shown: it is no picture that can be read");
    }
  }

  void aPartCanBeDroppedOrExtracted() {
    WindowDriver ui({layoutFixture("single")});
    follow(ui, "parts", "extract 1");
    QVERIFY(ui.find<PreviewDialog>().buttons().button(QDialogButtonBox::Ok)->isEnabled());
    ui.find<PreviewDialog>().reject();
    follow(ui, "parts", "drop 1");
    ui.find<PreviewDialog>().buttons().button(QDialogButtonBox::Ok)->click();
    ui.settle();
    QVERIFY(!ui.richText("parts").contains("VAE"));
  }

  void aVariantOpensBesideItsPipeline() {
    const Folder folder;
    std::filesystem::copy(layoutFixture("pipeline"), folder.path("mine"),
                          std::filesystem::copy_options::recursive);
    std::filesystem::copy(folder.path("mine/vae/diffusion_pytorch_model.safetensors"),
                          folder.path("mine/vae/diffusion_pytorch_model.fp16.safetensors"));
    WindowDriver ui({folder.path("mine")});
    QCOMPARE(ui.window().session().documents().size(), 1U);
    follow(ui, "lineage", "open 1");
    QCOMPARE(ui.find<QTreeView>().currentIndex().siblingAtColumn(0).data().toString(), "mine#fp16");
    QVERIFY(ui.richText("facts").contains("a diffusers pipeline in fp16"));
  }
};

}  // namespace loupe::test

QTEST_MAIN(loupe::test::DiffusionTest)
#include "diffusion_test.moc"
