// ONNX exports against their sources, and dumps of activations against each other.
#include <QTest>
#include <bit>

#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/judge/onnx_export.h"
#include "model/answers/compare/judge/verdict.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/base/text/text.h"
#include "model/meaning/names/running_order.h"
#include "model/writing/save/save.h"
#include "tests/support/conversions.h"
#include "tests/support/runs.h"

namespace loupe::test {

class PortsTest : public QObject {
  Q_OBJECT

  static Comparison compared(const std::string& a, const std::string& b, CompareOptions options = {}) {
    options.unpacks = true;
    Comparison comparison = pairModels({openModel(a), openModel(b)}, std::move(options), {});
    measureAndJudge(comparison, {});
    return comparison;
  }

  static std::string source(const std::string& name) { return fixturePath("sources/" + name); }

  static Comparison compared(const Dump& a, const Dump& b, CompareOptions options = {}) {
    const Folder folder;
    return compared(a.write(folder, "a"), b.write(folder, "b"), std::move(options));
  }

  static QString jumpIn(const Comparison& comparison) {
    const Divergence divergence = comparison.divergence.value_or(Divergence());
    const auto jump = divergence.jump;
    if (jump && !divergence.onlyLayer.empty()) return QString::fromStdString(divergence.onlyLayer);
    return jump ? QString::fromStdString(comparison.pairs[*jump].mainSide().label()) : "none";
  }

private slots:
  void anExportIsTracedFromEitherSide() {
    const std::array paths{source("encoder.safetensors"), source("encoder.onnx")};
    for (const size_t first : {kA, kB}) {
      const Comparison comparison = compared(paths[first], paths[1 - first]);
      const Verdict verdict = verdictOf(comparison);
      QCOMPARE(verdict.name(), "traced");
      QVERIFY(verdict.account.unchecked.size() == 1 && verdict.account.unchecked.front().name == "the graph");
      QCOMPARE(pairsThatAre(comparison, PairStatus::Identical), 7);
      QCOMPARE(omissionsOfExport(comparison), "the export leaves out pooler.weight");
    }
  }

  void aChangedWeightOfAnExportIsNamed() {
    const Folder folder;
    const ModelPtr model = openModel(source("encoder.onnx"));
    const TensorInfo& weight =
        model->stored()->tensor(model->stored()->findTensor("layers.1.up.weight").value_or(TensorId()));
    const std::string path = folder.write("changed.onnx", readFile(source("encoder.onnx")));
    folder.writeAt("changed.onnx", weight.offset.value_or(0), bytesOf(9.0F, 9.0F));
    const Faults faults = verdictOf(compared(source("encoder.safetensors"), path)).faults;
    QCOMPARE(std::ssize(faults), 1);
    QCOMPARE(faults.front().tensor, "layers.1.up.weight");
  }

  void aTiedHeadOfAnExportIsChecked() {
    const Folder folder;
    QCOMPARE(verdictOf(compared(source("tied.safetensors"), source("tied.onnx"))).name(), "traced");
    QCOMPARE(verdictOf(compared(source("tied.onnx"), source("tied.onnx"))).name(), "identical");
    const ModelPtr model = openModel(source("tied.onnx"));
    const auto head = std::ranges::find(model->stored()->tensors, "lm_head.weight", &TensorInfo::name);
    const std::string path = folder.write("changed.onnx", readFile(source("tied.onnx")));
    folder.writeAt("changed.onnx", head->offset.value_or(0), bytesOf(9.0F));
    QCOMPARE(verdictOf(compared(source("tied.safetensors"), path)).faults,
             (Faults{{Fault::Kind::NoSource, "lm_head.weight"}}));
  }

  void aCopyOfAnExportHasTheLayoutOfItsSource() {
    const Folder folder;
    for (const Edits& edits : {Edits(), Edits{{Edit::Kind::Cast, "F16"}}}) {
      const std::string path = folder.path(fmt::format("{}.safetensors", edits.size()));
      save(planSave(applyEdits(openModel(source("encoder.onnx")), edits), {.path = path}), {});
      const Comparison comparison =
          compared(source("encoder.safetensors"), path, {.largestRelativeRmse = 1e-3});
      QCOMPARE(std::ranges::count_if(comparison.pairs,
                                     [](const Pair& pair) {
                                       return pair.hasBothSides() && !pair.differs() &&
                                              transformTextsOf(pair).empty();
                                     }),
               7);
    }
  }

  void whatAnExporterFoldsOrStoresOnceIsNoFault() {
    const Folder folder;
    Conversion model;
    const ModelPtr stored = openModel(source("encoder.safetensors"));
    for (const TensorInfo& tensor : stored->stored()->tensors) {
      const std::vector<double> values = allValues(*tensorNamed(*stored->stored(), tensor.name));
      model.source[tensor.name] = {tensor.shape, {values.begin(), values.end()}};
    }
    const auto verdict = [&] { return verdictOf(compared(model.write(folder)[0], source("encoder.onnx"))); };
    Array& up = model.source["layers.1.up.weight"];
    Array& twin = model.source["twin.weight"] = up;
    QVERIFY(verdict().isSound());
    twin.values.back() += 1;
    QCOMPARE(verdict().faults, (Faults{{Fault::Kind::LeftOut, "twin.weight"}}));

    model.source.erase("twin.weight");
    up = up.mapped([](float value) { return 4 * value; });
    QVERIFY(verdict().kind == Verdict::Kind::NotJudged);
  }

  void foldedWeightsAreNotJudged() {
    const Comparison comparison = compared(source("folded.safetensors"), source("folded.onnx"));
    QVERIFY(verdictOf(comparison).kind == Verdict::Kind::NotJudged);
    QVERIFY(!foldingIn(comparison).empty());
  }

  void theFirstJumpIsNamed() {
    const Comparison comparison = compared(Dump(), Dump().withError(1e-6).withError(0.25, "layers.2.mlp"));
    QCOMPARE(jumpIn(comparison), "layers.2.mlp");
    QCOMPARE(verdictOf(comparison).name(), "different");
    QVERIFY(verdictOf(comparison).ground == Verdict::Ground::Divergence);
    QCOMPARE(
        std::ranges::count_if(comparison.pairs, [](const Pair& pair) { return pair.suspicion.has_value(); }),
        1);
    QCOMPARE(jumpIn(compared(Dump(), Dump().withError(0.25, "layers.10"))), "layers.10");
    QCOMPARE(jumpIn(compared(Dump(), Dump().withError(0.25, "final_norm"))), "final_norm");
    QCOMPARE(jumpIn(compared(Dump(), Dump().withError(NAN, "layers.7.mlp"))), "layers.7.mlp");
  }

  void anOutputThatIsNamedLikeAnInputComesLast() {
    Dump dump;
    dump.arrays.back().first = "my_embedding";
    QCOMPARE(jumpIn(compared(dump, dump.withError(0.25, "layers.2.mlp"))), "layers.2.mlp");
    QCOMPARE(jumpIn(compared(dump, dump.withError(0.25))), "embed_tokens");
  }

  void fileTimesTellTheOrderWithinALayer() {
    QCOMPARE(jumpIn(compared(Dump(), Dump().withError(0.25, "layers.2.self_attn"))), "layers.2.self_attn");
    const Dump reference = Dump().withAttentionNamed("mixer");
    const Dump port = reference.withError(0.25, "layers.2.mixer");
    QCOMPARE(jumpIn(compared(reference, port)), "layers.2.mixer");
    // Only one side needs to have kept its times.
    QCOMPARE(jumpIn(compared(reference.inOrderOfNames(), port)), "layers.2.mixer");
  }

  void modulesGoByTheirRoles() {
    // As Llama and BERT run them.
    for (const std::string_view modules :
         {".input_layernorm .self_attn.q_proj .self_attn.q_norm .self_attn.o_proj .self_attn "
          ".post_attention_layernorm "
          ".mlp.gate_proj .mlp.act_fn .mlp.down_proj .mlp",
          ".attention.self.query .attention.self .attention.output.dense .attention.output.LayerNorm "
          ".attention "
          ".intermediate.dense .intermediate.intermediate_act_fn .output.dense .output.LayerNorm"}) {
      const std::vector<std::string_view> names = split(modules, ' ');
      const Dump reference({names.begin(), names.end()});
      for (const std::string_view module : names) {
        const std::string name = fmt::format("layers.7{}", module);
        QCOMPARE(
            jumpIn(compared(reference.inOrderOfNames(), reference.withError(0.25, name).inOrderOfNames()))
                .toStdString(),
            name);
      }
    }
  }

  void onlyTheLayerIsNamedWhereItsOrderIsNotKnown() {
    const auto jumpWithoutTimes = [](const Dump& reference, std::string_view from) {
      return jumpIn(compared(reference.inOrderOfNames(), reference.withError(0.25, from).inOrderOfNames()));
    };
    QCOMPARE(jumpWithoutTimes(Dump({".zip", ".mlp", ""}), "layers.2.zip"), "layer 2");
    QCOMPARE(jumpWithoutTimes(Dump({".zip", ".mlp", ""}), "layers.2.mlp"), "layers.2.mlp");
    // In this model, the norm follows attention.
    QCOMPARE(jumpWithoutTimes(Dump({".self_attn", ".norm1"}), "layers.2.self_attn"), "layer 2");
  }

  void theModulesAroundTheLayersMayHaveNoKnownOrderEither() {
    const auto jumpWith = [](const char* first, const char* second, size_t place) {
      Dump dump;
      dump.arrays[place].first = second;
      dump.arrays.insert(dump.arrays.begin() + static_cast<int>(place), {first, dump.arrays[place].second});
      return jumpIn(compared(dump.inOrderOfNames(), dump.withError(0.25, first).inOrderOfNames()));
    };
    QCOMPARE(jumpWith("embeddings.word_embeddings", "embeddings.LayerNorm", 0), "embeddings.word_embeddings");
    QCOMPARE(jumpWith("ln_f", "dense", Dump().arrays.size() - 2), "the modules after the layers");
  }

  void aDropoutThatRanTwiceIsNotBlamed() {
    // It holds what it gave the second time, but a copy puts it where it first ran.
    Dump reference;
    Dump port = reference.withError(0.25, "layers.2.mlp");
    for (Dump* dump : {&reference, &port})
      dump->arrays.insert(dump->arrays.begin(), {"dropout", dump->arrays.back().second});
    QCOMPARE(jumpIn(compared(reference, port)), "layers.2.mlp");
  }

  void timesOfFilesThatWereWrittenAfterwardsAreNotBelieved() {
    // The order in which Llama lists its modules.
    const Dump listed({".self_attn.o_proj", ".mlp.down_proj", ".mlp.act_fn", ".input_layernorm"});
    const Dump port = listed.withError(0.25, "layers.2.mlp.down_proj");
    QCOMPARE(jumpIn(compared(listed, port)), "layer 2");
    QCOMPARE(jumpIn(compared(listed, port, {.ordersByTime = true})), "layers.2.mlp.down_proj");
  }

  void anArchiveKeepsItsOrder() {
    const Comparison comparison = compared(source("stored.npz"), source("deflated.npz"));
    const Divergence divergence = comparison.divergence.value_or(Divergence());
    QVERIFY(divergence.order == Divergence::Order::Stored);
    QCOMPARE(comparison.pairs[divergence.pairs.front()].mainSide().label(), "rows");
    QCOMPARE(verdictOf(comparison).name(), "identical");
  }

  void roundingIsNoJump() {
    QCOMPARE(verdictOf(compared(Dump(), Dump().withError(1e-6))).name(), "faithful");
    // A model that ran in BF16, and was dumped in F32.
    Dump rounded;
    for (auto& [name, values] : rounded.arrays)
      for (float& value : values)
        value = std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x8000) & 0xFFFF0000);
    QCOMPARE(jumpIn(compared(Dump(), rounded)), "none");
    QCOMPARE(jumpIn(compared(Dump(), rounded.withError(0.25, "layers.9.mlp"))), "layers.9.mlp");
    QCOMPARE(jumpIn(compared(Dump(), Dump().withError(0.01, "layers.2"), {.largestRelativeRmse = 0.02})),
             "none");
  }

  void weightsInArraysAreNoActivations() {
    Dump weights;
    for (auto& [name, values] : weights.arrays) name += ".weight";
    QVERIFY(!compared(weights, weights.withError(0.25, "layers.2.mlp.weight")).divergence);
  }

  void aLayersNumberMayEndItsName() {
    const std::vector<std::string_view> names{"ffn_out-0", "result_output", "attn_out-1", "attn_out-0",
                                              "inp_embd"};
    QCOMPARE(runningOrderOf(names), std::vector({4, 3, 0, 2, 1}));
    const std::vector<std::string_view> stacks{"up_blocks.0", "mid_block", "down_blocks.1", "down_blocks.0"};
    QCOMPARE(runningOrderOf(stacks), std::vector({3, 2, 1, 0}));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::PortsTest)
#include "ports_test.moc"
