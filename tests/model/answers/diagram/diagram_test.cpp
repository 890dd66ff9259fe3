#include "model/answers/diagram/diagram.h"

#include <QTest>
#include <algorithm>

#include "model/base/text/text.h"
#include "tests/support/family_fixtures.h"
#include "tests/support/models.h"

namespace loupe::test {

using diagram::Block;
using diagram::Box;
using diagram::Diagram;
using diagram::Line;
using diagram::Section;

class DiagramTest : public QObject {
  Q_OBJECT

  static Diagram drawn(const std::string& path) { return diagram::diagramOf(examine(openModel(path))); }

  static Diagram drawn(const Weights& weights, const std::string& config = llamaConfig()) {
    const Folder folder;
    return drawn(writeLlama(folder, weights, config));
  }

  static QString textOf(const Block& block, const Line& line) {
    const auto titleOf = [&](int box) { return box == diagram::kStream ? "stream" : block.boxes[box].title; };
    return QString::fromStdString(titleOf(line.from) + ">" + titleOf(line.to));
  }

  /// Such as "stream>Norm Norm>Q", with a bar between the blocks.
  static QString wiringOf(const Section& section) {
    QStringList blocks;
    for (const Block& block : section.blocks) {
      QStringList lines;
      for (const Line& line : block.lines) lines << textOf(block, line);
      blocks << lines.join(' ');
    }
    return blocks.join(" | ");
  }

  static QStringList faultsOf(const Diagram& drawing) {
    QStringList faults;
    for (const Section* section : drawing.sections())
      for (const Block& block : section->blocks)
        for (const Line& line : block.lines)
          if (!line.fault.empty()) faults << textOf(block, line) + ' ' + QString::fromStdString(line.fault);
    return faults;
  }

  static bool hasEachTensorOnce(const Diagram& drawing) {
    TensorIds all;
    for (const Box* box : drawing.boxes())
      for (const auto& [layer, tensors] : box->tensorsByLayer)
        all.insert(all.end(), tensors.begin(), tensors.end());
    std::ranges::sort(all);
    return all == drawing.checkpoint->allTensors();
  }

  static std::string figure(const Diagram& drawing, std::string_view caption) {
    for (const auto& [each, value] : drawing.figures)
      if (each == caption) return value;
    return {};
  }

  /// Three layers of these modules.
  static Weights layersOf(const std::string& prefix, const std::map<std::string, Shape>& modules) {
    Weights weights;
    for (int layer = 0; layer < 3; ++layer)
      for (const auto& [name, shape] : modules)
        weights.shapes[fmt::format("{}.{}.{}.weight", prefix, layer, name)] = shape;
    return weights;
  }

  static Weights bartLayers(const std::string& prefix) {
    return layersOf(prefix, {{"self_attn.qkv_proj", {24, 8}},
                             {"self_attn.out_proj", {8, 8}},
                             {"self_attn_layer_norm", {8}},
                             {"fc1", {20, 8}},
                             {"fc2", {8, 20}},
                             {"final_layer_norm", {8}}});
  }

private slots:
  void aLlamaIsWiredAsItRuns() {
    const Diagram drawing = drawn(llamaWeights());
    QCOMPARE(drawing.stacks.size(), 1);
    QCOMPARE(drawing.stacks[0].kinds.size(), 1);
    const diagram::LayerKind& kind = drawing.stacks[0].kinds[0];
    QCOMPARE(kind.layers, (std::vector{0, 1, 2, 3}));
    QCOMPARE(kind.title, "attention and feed-forward");
    QCOMPARE(wiringOf(kind),
             "stream>Norm Norm>Q Norm>K Norm>V Q>Attention K>Attention V>Attention Attention>O O>stream | "
             "stream>Norm Norm>Gate Norm>Up Gate>Activation Up>Activation Activation>Down Down>stream");
    std::vector<int64_t> widths;
    for (const Line& line : kind.blocks[0].lines) widths.push_back(line.width.value_or(0));
    QCOMPARE(widths, (std::vector<int64_t>{16, 16, 16, 16, 16, 8, 8, 16, 16}));
    QCOMPARE(
        std::tuple(figure(drawing, "heads"), figure(drawing, "KV heads"), figure(drawing, "feed-forward")),
        std::tuple("4", "2", "24"));
    QVERIFY(drawing.isAllByFamily && hasEachTensorOnce(drawing));
  }

  void everyFamilyHasEachTensorOnceAndNoFault() {
    const Folder folder;
    const std::set<QString> fixtures = unpackFamilyFixtures(folder);
    QVERIFY(!fixtures.empty());
    for (const QString& fixture : fixtures) {
      for (const char* side : {"/source", "/converted.gguf"}) {
        const Diagram drawing = drawn(folder.path(fixture.toStdString() + side));
        QVERIFY2(hasEachTensorOnce(drawing), qPrintable(fixture + side));
        QVERIFY2(faultsOf(drawing).isEmpty(), qPrintable(fixture + side + faultsOf(drawing).join(", ")));
      }
    }
  }

  void justTheLinesOfATransposedWeightAreFaults() {
    const std::map<std::string, QStringList> cases{
        {"model.layers.2.self_attn.k_proj.weight", {"Norm>K 16 ≠ 8", "K>Attention 16 ≠ 8"}},
        {"model.layers.2.mlp.up_proj.weight", {"Norm>Up 16 ≠ 24", "Up>Activation 16 ≠ 24"}},
        {"model.layers.0.mlp.down_proj.weight", {"Activation>Down 24 ≠ 16", "Down>stream 24 ≠ 16"}},
        {"model.embed_tokens.weight", {"Token embedding>stream 10 ≠ 16"}}};
    for (const auto& [name, faults] : cases) {
      Weights weights = llamaWeights();
      std::ranges::reverse(weights.shapes.at(name));
      QCOMPARE(faultsOf(drawn(weights)), faults);
    }
  }

  void withNoFamilyTheOtherLayersTellWhatIsWrong() {
    Weights weights = llamaWeights();
    std::ranges::reverse(weights.shapes.at("model.layers.1.mlp.gate_proj.weight"));
    const Diagram drawing = drawn(weights, "{}");
    QCOMPARE(faultsOf(drawing), QStringList({"Norm>Gate 16 ≠ 24", "Gate>Activation 16 ≠ 24"}));
    QCOMPARE(drawing.stacks[0].kinds[1].distinction, "with another shape of Gate");
    QVERIFY(!drawing.isAllByFamily);
  }

  void usualNamesWithOtherWidthsStayUnconnected() {
    Weights weights = llamaWeights();
    for (int layer = 0; layer < 4; ++layer)
      weights.shapes.at(fmt::format("model.layers.{}.mlp.down_proj.weight", layer)) = {16, 40};
    weights.shapes["model.layers.0.strange.weight"] = {3, 5};
    const Diagram drawing = drawn(weights, "{}");
    QVERIFY(faultsOf(drawing).isEmpty() && hasEachTensorOnce(drawing));
    QCOMPARE(drawing.stacks[0].kinds[0].title, "attention");
    QCOMPARE(drawing.stacks[0].kinds[0].unconnected.size(), 5);
  }

  void aMissingWeightIsAnEmptyBoxInItsPlace() {
    Weights weights = llamaWeights();
    weights.shapes.erase("model.layers.1.self_attn.v_proj.weight");
    const Diagram drawing = drawn(weights);
    const std::vector<diagram::LayerKind>& kinds = drawing.stacks[0].kinds;
    QCOMPARE(kinds.at(1).layers, std::vector{1});
    QCOMPARE(wiringOf(kinds[1]), wiringOf(kinds[0]));
    QCOMPARE(kinds[1].blocks[0].boxes[3].kind, Box::Kind::Missing);
    QVERIFY(kinds[1].hasFault() && !kinds[0].hasFault());
  }

  void aTiedHeadIsLinkedToTheEmbedding() {
    Weights weights = llamaWeights();
    weights.shapes.erase("lm_head.weight");
    const auto headWith = [&](const char* tie) {
      const Diagram drawing = drawn(
          weights,
          fmt::format(
              R"({{"model_type": "llama", "architectures": ["LlamaForCausalLM"], "hidden_size": 16, "intermediate_size": 24,
          "num_hidden_layers": 4, "num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 10,
          "tie_word_embeddings": {}}})",
              tie));
      const diagram::Stack& stack = drawing.stacks.at(0);
      return std::pair(stack.outputs.blocks.back().boxes[0].kind,
                       stack.inputs.blocks[0].boxes[0].sharesEmbedding);
    };
    QCOMPARE(headWith("true"), std::pair(Box::Kind::Tied, true));
    QCOMPARE(headWith("false"), std::pair(Box::Kind::Missing, false));
  }

  void aFinalNormTellsWhereTheOthersStand() {
    Weights weights = bartLayers("encoder.layers");
    weights.shapes["encoder.embed_tokens.weight"] = {10, 8};
    const QString after = wiringOf(drawn(weights, "{}").stacks[0].kinds[0]);
    QVERIFY(after.startsWith("stream>Q, K and V") && after.endsWith("Down>stream | stream>Norm Norm>stream"));
    weights.shapes["encoder.layer_norm.weight"] = {8};
    const QString before = wiringOf(drawn(weights, "{}").stacks[0].kinds[0]);
    QVERIFY(before.startsWith("stream>Norm Norm>Q, K and V") && before.endsWith("Down>stream"));
  }

  void oneNormServesBlocksThatRunSideBySide() {
    Weights weights = llamaWeights();
    std::erase_if(weights.shapes, [](const auto& each) { return containsAny(each.first, "post_attention"); });
    const QString wiring = wiringOf(drawn(weights, "{}").stacks[0].kinds[0]);
    QVERIFY(wiring.contains("Norm>Q") && wiring.contains("Norm>Up") && !wiring.contains('|'));
  }

  void stacksComeInTheOrderOfRunning() {
    Weights weights;
    for (const char* prefix : {"decoder.layers", "encoder.layers", "vision_tower.layers"})
      weights.shapes.merge(bartLayers(prefix).shapes);
    weights.shapes["multi_modal_projector.linear_1.weight"] = {12, 8};
    std::vector<std::string> titles;
    for (const diagram::Stack& stack : drawn(weights, "{}").stacks) titles.push_back(stack.title);
    QCOMPARE(joined(titles, ", "), "Vision tower, Projector, Encoder, Decoder");
  }

  void onlyTheChosenExpertsAreActive() {
    std::map<std::string, Shape> modules{{"post_attention_layernorm", {8}}, {"mlp.gate", {4, 8}}};
    for (int expert = 0; expert < 4; ++expert) {
      modules[fmt::format("mlp.experts.{}.up_proj", expert)] = {2, 8};
      modules[fmt::format("mlp.experts.{}.down_proj", expert)] = {8, 2};
    }
    const Diagram drawing =
        drawn(layersOf("layers", modules), R"({"num_experts": 4, "num_experts_per_tok": 1})");
    QCOMPARE(figure(drawing, "parameters"), std::to_string(3 * (8 + 32 + 4 * 32)));
    QCOMPARE(figure(drawing, "active"), std::to_string(3 * (8 + 32 + 1 * 32)));
    QCOMPARE(figure(drawing, "experts"), "1 of 4");
  }

  void tensorsWithNoLayersHaveNoDiagram() {
    QVERIFY(drawn(fixturePath("dtypes.safetensors")).stacks.empty());
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::DiagramTest)
#include "diagram_test.moc"
