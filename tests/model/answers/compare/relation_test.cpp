#include <QTest>
#include <cmath>
#include <fstream>

#include "model/answers/compare/judge/losses.h"
#include "model/answers/compare/judge/relation_text.h"
#include "model/answers/compare/relate/relating.h"
#include "model/base/text/text.h"
#include "tests/support/relatives.h"

namespace loupe::test {

class RelationTest : public QObject {
  Q_OBJECT

  using Kind = Relation::Kind;
  using Kinds = std::vector<Kind>;
  using Origins = std::vector<std::optional<int>>;

  Random random_;
  const Llama base_ = Llama::random(random_);
  const std::string folder_ = base_.writeFolder();

  static Comparison related(const std::string& a, const std::string& b,
                            Coverage coverage = Coverage::FewOfEachRole) {
    Comparison comparison = compareFiles(a, b);
    relate(comparison, coverage, {});
    return comparison;
  }

  static Relation relationIn(const Comparison& comparison) {
    return comparison.relation.value_or(Relation());
  }
  Relation relationTo(const std::string& b) const { return relationIn(related(folder_, b)); }

  /// As a folder, and as a GGUF in F32 and in Q8_0.
  static std::vector<std::string> everyFormOf(const Llama& llama) {
    return {llama.writeFolder(), llama.writeGguf(DType::F32), llama.writeGguf(DType::Q8_0)};
  }

  static int64_t problemsIn(const Comparison& comparison) {
    return std::ranges::count_if(comparison.pairs, &Pair::standsOut);
  }

  static Comparison relatedWeights(const Llama& a, const Llama& b) {
    return related(writeModel(a.weights), writeModel(b.weights));
  }

  /// These modules, in each of two layers of a stack.
  Llama modelOf(std::string_view stack, std::string_view modules) {
    Llama model;
    for (const int layer : {0, 1})
      for (const std::string_view module : split(modules, ' '))
        model.weights[fmt::format("{}.{}.{}.weight", stack, layer, module)] =
            Array::random(random_, {Llama::kHidden, Llama::kHidden});
    return model;
  }

private slots:
  void aSoundConversionHasNoRelation() {
    for (const DType type : {DType::F32, DType::Q8_0, DType::Q4_0})
      QVERIFY(!related(folder_, base_.writeGguf(type)).relation);
  }

  void twoQuantisationsOfOneModelAreNoRelatives() {
    QCOMPARE(relationIn(related(base_.writeGguf(DType::Q8_0), base_.writeGguf(DType::Q4_0))).kinds(),
             Kinds());
  }

  void aFineTuneIsMeasuredWithoutItsRounding() {
    for (const std::string& path : everyFormOf(base_.trained(random_, 0.02))) {
      const Comparison comparison = related(folder_, path);
      QCOMPARE(relationIn(comparison).kinds(), Kinds{Kind::FineTune});
      QVERIFY(std::abs(relationIn(comparison).training.value_or(Training()).change - 0.02) < 2e-4);
      QCOMPARE(problemsIn(comparison), 0);
    }
  }

  void aFineTuneNamesWhatMovedMostAndWhatWasFrozen() {
    const Llama tuned = base_.trained(random_, 0.01, "layers.2 layers.3 layers.4 layers.5")
                            .trained(random_, 0.2, "4.self_attn");
    const Comparison comparison = related(folder_, tuned.writeFolder());
    QVERIFY(relationSentence(comparison).ends_with("most in layer 4's attention"));
    QCOMPARE(relationDetails(comparison).back(),
             "it left the embedding and the final norm, and layers 0 and 1 unchanged");
    QCOMPARE(problemsIn(comparison), 0);
  }

  void aMergedAdapterHasItsRank() {
    for (const int64_t rank : {1, 4, 16}) {
      for (const std::string& path : everyFormOf(base_.updated(random_, rank, 0.08))) {
        const Comparison comparison = related(folder_, path);
        QCOMPARE(verdictOf(comparison).kind, Verdict::Kind::Different);
        QCOMPARE(relationSentence(comparison),
                 fmt::format("B is A with a rank-{} update in Q, V and up of all 6 layers", rank));
      }
    }
  }

  void anAdapterInEveryLayerIsFoundThroughQuantising() {
    const Llama merged = base_.updated(random_, 4, 0.12, "_proj");
    const Relation relation = relationTo(merged.writeGguf(DType::Q4_0));
    QCOMPARE(relation.kinds(), Kinds{Kind::LowRank});
    QCOMPARE(relation.update.value_or(LowRankUpdate()).rank, 4);
  }

  void rolesMayHaveRanksOfTheirOwn() {
    const Llama merged = base_.updated(random_, 4, 0.05).updated(random_, 12, 0.05, "down_proj");
    const LowRankUpdate update = relationTo(merged.writeFolder()).update.value_or(LowRankUpdate());
    QCOMPARE(std::tuple(update.rank, update.isBound, update.highestRank), std::tuple(4, false, 12));
  }

  void aRankThatRoundingHidesIsOnlyABound() {
    const Llama start = base_.roundedToBrainFloats();
    Llama merged = start;
    // Each further direction is weaker, as after real training.
    for (int direction = 0; direction < 12; ++direction)
      merged = merged.updated(random_, 1, 0.01 * std::pow(0.7, direction));
    const Relation relation =
        relationIn(related(start.writeFolder(), merged.roundedToBrainFloats().writeFolder()));
    const LowRankUpdate update = relation.update.value_or(LowRankUpdate());
    QVERIFY(update.isBound);
    QVERIFY(update.rank > 1 && update.rank <= 12);
  }

  void aChangeThatRoundingHidesIsNotKnown() {
    const Llama start = base_.roundedToBrainFloats();
    const Llama tuned = start.trained(random_, 0.001, "_proj").roundedToBrainFloats();
    const Relation relation = relationIn(related(start.writeFolder(), tuned.writeFolder()));
    QCOMPARE(relation.kinds(), Kinds());
    QCOMPARE(relation.doubt, Relation::Doubt::HiddenByRounding);
  }

  void aRemovedDirectionHasItsShare() {
    for (const float share : {1.0F, 0.5F}) {
      for (const std::string& path : everyFormOf(base_.abliterated(random_, share))) {
        const Relation relation = relationTo(path);
        QCOMPARE(relation.kinds(), Kinds{Kind::DirectionRemoved});
        const RemovedDirection direction = relation.direction.value_or(RemovedDirection());
        QCOMPARE(direction.weights, 2 * Llama::kLayers);
        QVERIFY(std::abs(direction.leastShare - share) < 0.01 &&
                std::abs(direction.mostShare - share) < 0.01);
      }
    }
  }

  void otherUpdatesOfRankOneAreNoRemovedDirection() {
    QCOMPARE(relationTo(base_.updated(random_, 1, 0.1, "o_proj down_proj").writeFolder()).kinds(),
             Kinds{Kind::LowRank});
    const Relation reversed = relationIn(related(base_.abliterated(random_).writeFolder(), folder_));
    QCOMPARE(reversed.kinds(), Kinds{Kind::LowRank});
    QVERIFY(reversed.direction.value_or(RemovedDirection()).isRemovedFromA);
  }

  void addedTokensAreCountedAndListed() {
    for (const std::string& path : everyFormOf(base_.withTokensAdded(random_, 16))) {
      const Comparison comparison = related(folder_, path);
      QCOMPARE(verdictOf(comparison).title(), "Different: B is A with 16 tokens added");
      QCOMPARE(changesBesideRelation(comparison), "");
      QCOMPARE(relationIn(comparison).movedTokens.at(0).text, " word200");
    }
  }

  void retrainedTokensAreListedByHowFarTheyMoved() {
    Llama tuned = base_;
    std::vector<float>& table = tuned.weights["model.embed_tokens.weight"].values;
    for (int64_t column = 0; column < Llama::kHidden; ++column) {
      table[7 * Llama::kHidden + column] *= 1.25F;
      table[150 * Llama::kHidden + column] *= 1.5F;
    }
    const Relation relation = relationTo(tuned.writeFolder());
    QCOMPARE(relation.kinds(), Kinds{Kind::Tokens});
    QCOMPARE(relation.movedTokens.size(), 2);
    QCOMPARE(relation.movedTokens[0].text, " word150");
    QVERIFY(std::abs(relation.movedTokens[1].change.value_or(0) - 0.25) < 1e-6);
  }

  void aLightChangeInEveryRowIsNoChangeOfAFewTokens() {
    const Llama tuned = base_.trained(random_, 0.05, "layers").trained(random_, 0.012, "embed");
    const Comparison comparison = related(folder_, tuned.writeGguf(DType::Q8_0));
    QCOMPARE(relationIn(comparison).kinds(), Kinds{Kind::FineTune});
    QCOMPARE(problemsIn(comparison), 0);
  }

  void aWeakUpdateInWiderFloatsIsNoRounding() {
    const Llama start = base_.roundedToBrainFloats();
    const Relation relation =
        relationIn(related(start.writeFolder(), start.updated(random_, 8, 3e-4).writeFolder()));
    const LowRankUpdate update = relation.update.value_or(LowRankUpdate());
    QCOMPARE(std::pair(update.rank, update.isBound), std::pair(int64_t{8}, false));
  }

  void aLightFineTuneWithAFewStrongDirectionsIsNoAdapter() {
    const Llama start = base_.roundedToBrainFloats();
    const Llama tuned = start.trained(random_, 0.0016, "_proj").updated(random_, 1, 0.001, "_proj");
    QVERIFY(!relationIn(related(start.writeFolder(), tuned.roundedToBrainFloats().writeFolder())).update);
  }

  void eachChangeOfThePromptIsNamedOnce() {
    const auto endingWith = [](const std::string& folder, int token) {
      std::ofstream(folder + "/generation_config.json") << fmt::format(R"({{"eos_token_id": {}}})", token);
      std::ofstream(folder + "/tokenizer_config.json") << fmt::format(R"({{"eos_token": "Ġword{}"}})", token);
      return folder;
    };
    const Comparison comparison = related(endingWith(base_.writeFolder(), 1),
                                          endingWith(base_.trained(random_, 0.05).writeFolder(), 2));
    QCOMPARE(changesBesideRelation(comparison), "the EOS token changed");
  }

  void pairsFollowTheTrueLayers() {
    const std::vector<std::pair<std::vector<int>, std::string>> cases{
        {{0, 4, 5}, "B is A without layers 1 to 3"},
        {{0, 1, 2, 3}, "B is A without layers 4 and 5"},
        {{0, 1, 2, 3, 2, 3, 4, 5}, "B is A with layers 2 and 3 repeated"}};
    for (const auto& [origins, sentence] : cases) {
      for (const std::string& path : everyFormOf(base_.withLayers(origins))) {
        const Comparison comparison = related(folder_, path);
        QCOMPARE(relationSentence(comparison), sentence);
        QCOMPARE(relationIn(comparison).layers.at(0).origins, Origins(origins.begin(), origins.end()));
        QCOMPARE(verdictOf(comparison).kind, Verdict::Kind::Different);
        QCOMPARE(changesBesideRelation(comparison), "");
        QVERIFY(std::ranges::all_of(comparison.pairs, [](const Pair& pair) { return pair.error() < 0.01; }));
      }
    }
  }

  void reorderedLayersAreNotIdentical() {
    const Comparison comparison = related(folder_, base_.withLayers({0, 2, 1, 3, 4, 5}).writeFolder());
    QCOMPARE(pairsThatAre(comparison, PairStatus::Identical), std::ssize(comparison.pairs));
    QCOMPARE(verdictOf(comparison).title(), "Different: B is A with its layers reordered");
  }

  void aConversionThatSwapsLayersStaysFaulty() {
    const Comparison comparison =
        related(folder_, base_.withLayers({0, 2, 1, 3, 4, 5}).writeGguf(DType::F32));
    QCOMPARE(verdictOf(comparison).kind, Verdict::Kind::Faulty);
    QVERIFY(!comparison.relation);
  }

  void layersThatOnlyBHasComeFromNowhere() {
    const Relation relation = relationIn(related(base_.withLayers({0, 1, 4, 5}).writeFolder(), folder_));
    QCOMPARE(relation.layers.at(0).origins, (Origins{0, 1, std::nullopt, std::nullopt, 2, 3}));
  }

  void relationsCombine() {
    const Llama pruned = base_.withLayers({0, 1, 4, 5});
    QCOMPARE(relationTo(pruned.trained(random_, 0.05).writeGguf(DType::Q8_0)).kinds(),
             (Kinds{Kind::Layers, Kind::FineTune}));
    QCOMPARE(relationTo(base_.updated(random_, 4, 0.05).withTokensAdded(random_, 3).writeFolder()).kinds(),
             (Kinds{Kind::LowRank, Kind::Tokens}));
    QCOMPARE(relationTo(base_.trained(random_, 0.03).abliterated(random_).writeFolder()).kinds(),
             (Kinds{Kind::DirectionRemoved, Kind::FineTune}));
  }

  void anotherSeedIsUnrelated() {
    for (const std::string& path : everyFormOf(Llama::random(random_)))
      QCOMPARE(relationTo(path).kinds(), Kinds{Kind::Unrelated});
  }

  void permutedHiddenUnitsAreNotUnrelated() {
    const auto shifted = [](const Array& weight) {
      return weight.rows(weight.shape[0], [&](int64_t row) { return (row + 5) % weight.shape[0]; });
    };
    const Llama permuted =
        base_.with("norm o_proj down_proj", shifted)
            .with("embed q_proj k_proj v_proj gate_proj up_proj",
                  [&](const Array& weight) { return shifted(weight.transposed()).transposed(); });
    for (const std::string& path : everyFormOf(permuted.trained(random_, 0.05)))
      QCOMPARE(relationTo(path).doubt, Relation::Doubt::MayBePermuted);

    // With no embedding, the lengths of the rows tell.
    const auto bare = [](Llama llama) {
      llama.weights.erase("model.embed_tokens.weight");
      static const Folder kFolder;
      return Conversion{llama.weights}.write(kFolder)[0];
    };
    QCOMPARE(relationIn(related(bare(base_), bare(permuted))).doubt, Relation::Doubt::MayBePermuted);
    QVERIFY(relationIn(related(bare(base_), bare(Llama::random(random_)))).isUnrelated);
  }

  void damageIsNoRelation() {
    const auto withFirstRow = [](float factor) {
      return [factor](Array weight) {
        for (float& value : std::span(weight.values).first(weight.shape[1])) value *= factor;
        return weight;
      };
    };
    for (const Llama& damaged :
         {base_.with("embed", withFirstRow(0)), base_.with("up_proj", withFirstRow(0)),
          base_.with("up_proj", withFirstRow(1.1F)), base_.with("up_proj", withFirstRow(NAN)),
          base_.trained(random_, 0.1, "2.mlp.up_proj")})
      QCOMPARE(relationTo(damaged.writeFolder()).kinds(), Kinds());
  }

  void damageInAFineTuneStillStandsOut() {
    Llama tuned = base_.trained(random_, 0.02);
    tuned.weights["model.layers.3.mlp.up_proj.weight"].values[9] = NAN;
    const Comparison comparison = related(folder_, tuned.writeFolder());
    QCOMPARE(problemsIn(comparison), 1);
    QVERIFY(verdictOf(comparison).headline().find("layers.3.mlp.up_proj") != std::string::npos);
  }

  void aWeightThatBlewUpOrCollapsedIsNoPartOfAFineTune() {
    const std::vector<std::pair<std::string, float>> faults{
        {"model.layers.3.mlp.up_proj.weight", 200},      {"model.layers.3.mlp.up_proj.weight", 0.005F},
        {"model.layers.3.mlp.up_proj.weight", 3},        {"model.layers.2.input_layernorm.weight", 50},
        {"model.layers.2.input_layernorm.weight", 0.3F}, {"model.embed_tokens.weight", 30}};
    for (const auto& [name, factor] : faults) {
      Llama tuned = base_.trained(random_, 0.02);
      for (float& value : tuned.weights[name].values) value *= factor;
      const Comparison comparison = related(folder_, tuned.writeFolder());
      QCOMPARE(problemsIn(comparison), 1);
      QVERIFY(verdictOf(comparison).reasons.front().ends_with("but " + name + " stands out"));
      const auto damaged = std::ranges::find_if(comparison.pairs, &Pair::standsOut);
      QVERIFY(std::abs(damaged->suspicion.value_or(Suspicion()).amount / factor - 1) < 0.02);
      QVERIFY(std::abs(relationIn(comparison).training.value_or(Training()).change - 0.02) < 0.005);
    }
  }

  void onlyAThoroughLookRanksEveryWeight() {
    const std::string merged = base_.updated(random_, 4, 0.05, "_proj").writeFolder();
    const auto rankedIn = [](const Comparison& comparison) {
      return std::ranges::count_if(comparison.pairs,
                                   [](const Pair& pair) { return pair.alteration && pair.alteration->rank; });
    };
    QCOMPARE(rankedIn(related(folder_, merged)), 2 * 7);
    QCOMPARE(rankedIn(related(folder_, merged, Coverage::EveryTensor)), Llama::kLayers * 7);
  }

  void eachPartOfAFusedWeightCountsTowardsItsRank() {
    // Each part gets an update of its own rank, and 0 leaves it as it is.
    const auto rankFound = [&](int64_t partRows, const std::vector<int64_t>& ranks, bool isTransposed) {
      Array before{{0, Llama::kHidden}};
      Array after = before;
      for (const int64_t rank : ranks) {
        const Llama part{{{"part", Array::random(random_, {partRows, Llama::kHidden})}}};
        before = before.over(part.weights.at("part"));
        after = after.over((rank > 0 ? part.updated(random_, rank, 0.05, "part") : part).weights.at("part"));
      }
      const auto fused = [&](const Array& weight) {
        return Llama{{{"h.0.attn.c_attn.weight", isTransposed ? weight.transposed() : weight}}};
      };
      return relationIn(relatedWeights(fused(before), fused(after))).update.value_or(LowRankUpdate()).rank;
    };
    QCOMPARE(rankFound(768, {4, 0, 4}, true), 8);
    QCOMPARE(rankFound(768, {4, 4, 4}, true), 12);
    QCOMPARE(rankFound(768, {0, 0, 4}, true), 4);
    QCOMPARE(rankFound(768, {4, 0, 64}, true), 0);
    QCOMPARE(rankFound(80, {4, 0, 4}, false), 8);
  }

  void aRoundTripThroughHalfPrecisionIsNoTraining() {
    const Llama rounded = base_.roundedToBrainFloats();
    for (const Comparison& comparison :
         {related(folder_, rounded.writeFolder()), related(rounded.writeFolder(), folder_)}) {
      QCOMPARE(relationIn(comparison).kinds(), Kinds());
      QCOMPARE(relationIn(comparison).doubt, Relation::Doubt::OnlyRounded);
    }
    const Comparison merged = related(folder_, rounded.updated(random_, 8, 0.03).writeFolder());
    QCOMPARE(relationSentence(merged), "B is A with a rank-8 update in Q, V and up of all 6 layers");
    QCOMPARE(relationDetails(merged).back(), "no other weight changed by more than rounding");
    QCOMPARE(relationSentence(related(folder_, rounded.withTokensAdded(random_, 3).writeFolder())),
             "B is A with 3 tokens added");
  }

  void whatIsCalledUnchangedHasNoChangedPart() {
    const Llama experts = modelOf("layers", "mlp.experts.0.up_proj mlp.experts.1.up_proj self_attn.q_proj");
    QCOMPARE(
        relationDetails(relatedWeights(experts, experts.trained(random_, 0.05, "experts.1 q_proj"))).back(),
        "it left part of the experts' up of layers 0 and 1 unchanged");
    const Llama decoder = modelOf("decoder.layers", "self_attn.q_proj encoder_attn.q_proj fc1");
    QCOMPARE(
        relationDetails(relatedWeights(decoder, decoder.trained(random_, 0.05, "encoder_attn fc1"))).back(),
        "it left self-attention Q of layers 0 and 1 of the decoder unchanged");
  }

  void modulesAndStacksAreNamedInPlainWords() {
    const Llama t5 = modelOf("decoder.block",
                             "layer.0.SelfAttention.q layer.1.EncDecAttention.q layer.2.DenseReluDense.wi");
    QCOMPARE(relationSentence(relatedWeights(t5, t5.updated(random_, 2, 0.05, "EncDec Dense"))),
             "B is A with a rank-2 update in cross-attention Q and up of layers 0 and 1 of the decoder");
    const Llama tuned = t5.trained(random_, 0.01).trained(random_, 0.2, "1.layer.1");
    QVERIFY(relationSentence(relatedWeights(t5, tuned))
                .ends_with("most in the cross-attention of layer 1 of the decoder"));
    const Llama bare = modelOf("layer", "attn.q attn.k");
    QCOMPARE(relationSentence(relatedWeights(bare, bare.updated(random_, 2, 0.05, "attn.q"))),
             "B is A with a rank-2 update in Q of layers 0 and 1");
  }

  void positionsDoNotShrinkTheOverallError() {
    const Comparison comparison =
        relatedWeights(base_.withPositionIds(), base_.trained(random_, 0.01).withPositionIds());
    QVERIFY(std::abs(overallErrorOf(comparison).value_or(0) - 0.01) < 1e-5);
  }

  void layersMayHaveRanksOfTheirOwn() {
    const Llama merged = base_.updated(random_, 4, 0.05, "q_proj");
    const Llama higher = merged.updated(random_, 12, 0.05, "1.self_attn.q 3.self_attn.q");
    QCOMPARE(relationSentence(related(folder_, higher.writeFolder())),
             "B is A with updates of rank 4 to 16 in Q of all 6 layers");
    const Comparison partly =
        related(folder_, merged.trained(random_, 0.05, "4.self_attn.q 5.self_attn.q").writeFolder());
    QCOMPARE(relationSentence(partly), "B is A with a rank-4 update in Q of layers 0 to 3");
    QCOMPARE(relationDetails(partly).back(), "2 tensors differ in another way");
  }

  void onlyRowsWithNoTokenAreSpare() {
    const auto withTokenizerOfA = [&](const Llama& llama) {
      const std::string folder = llama.writeFolder();
      std::ofstream(folder + "/tokenizer.json") << readFile(folder_ + "/tokenizer.json");
      return relationSentence(related(folder_, folder));
    };
    const auto cut = [](const Array& table) { return table.rows(190, std::identity()); };
    const auto shifted = [&](const Array& table) {
      return Array::random(random_, {5, Llama::kHidden}).over(table);
    };
    QCOMPARE(withTokenizerOfA(base_.withTokensAdded(random_, 8)), "B is A with 8 spare rows added");
    QCOMPARE(withTokenizerOfA(base_.with("embed", cut)), "B is A with 10 tokens removed");
    QCOMPARE(withTokenizerOfA(base_.with("embed", shifted)), "B is A with 5 tokens added");
  }

  void theFirstExpertDoesNotSpeakForItsStack() {
    const auto stacked = [](const Llama& llama) {
      Llama stacks;
      for (const auto& [module, name] : {std::pair{"q", "mlp.experts.down_proj"},
                                         {"k", "mlp.experts.up_proj"},
                                         {"v", "block_sparse_moe.output_linear.weight"}}) {
        Array experts{{0, Llama::kHidden}};
        for (const auto& [expert, weight] : llama.moduleAs(fmt::format("self_attn.{}_proj", module), "{}"))
          experts = experts.over(weight);
        experts.shape = {Llama::kLayers, Llama::kHidden, Llama::kHidden};
        stacks.weights[fmt::format("layers.0.{}", name)] = experts;
      }
      return stacks;
    };
    const Llama merged = base_.updated(random_, 2, 0.05, "_proj");
    QCOMPARE(relationSentence(relatedWeights(stacked(base_), stacked(merged))),
             "B is A with a rank-2 update in layer 0");
    const Llama tuned = merged.trained(random_, 0.05, "layers.3 layers.4 layers.5");
    QCOMPARE(relationIn(relatedWeights(stacked(base_), stacked(tuned))).kinds(), Kinds{Kind::FineTune});
  }

  void changesThatNeedNoTrainingAreNoFineTune() {
    using Doubt = Relation::Doubt;
    const auto pruned = [](const Array& weight) {
      const double typical = normOf(weight) / std::sqrt(weight.values.size());
      return weight.mapped([&](float value) { return std::abs(value) < typical / 2 ? 0 : value; });
    };
    const auto quantisedTo = [](float levels) {
      return [levels](Array weight) {
        for (size_t first = 0; first < weight.values.size(); first += 32) {
          const auto block = std::span(weight.values).subspan(first, 32);
          const float step = std::max(std::ranges::max(block), -std::ranges::min(block)) / levels;
          for (float& value : block) value = std::round(value / step) * step;
        }
        return weight;
      };
    };
    const auto rescaled = [](const Array& weight) {
      return Array::of(weight.shape, [&](const Index& index) {
        return weight.at(index) * (1 + 0.1F * std::sin(static_cast<float>(index[1])));
      });
    };
    const std::vector<std::pair<Llama, Doubt>> cases{
        {base_.with("_proj", pruned), Doubt::LikePruning},
        {base_.with("_proj", quantisedTo(7)), Doubt::LikeQuantising},
        {base_.with("_proj", quantisedTo(127)), Doubt::LikeQuantising},
        {base_.with("_proj", rescaled), Doubt::LikeRescaling},
        {base_.mixedWith(Llama::random(random_), 0.55F, "layers.2"), Doubt::LikeBlending}};
    for (const auto& [changed, doubt] : cases) {
      const Relation relation = relationTo(changed.writeFolder());
      QCOMPARE(relation.kinds(), Kinds());
      QCOMPARE(relation.doubt, doubt);
    }
  }

  void aFineTuneSaysIfSomeOfItsChangesAreOfLowRank() {
    const Llama tuned = base_.trained(random_, 0.05, "mlp").updated(random_, 4, 0.05, "q_proj");
    QVERIFY(relationDetails(related(folder_, tuned.writeFolder()))
                .front()
                .starts_with("the change is of full rank in most weights and low in others"));
  }
};

}  // namespace loupe::test

QTEST_GUILESS_MAIN(loupe::test::RelationTest)
#include "relation_test.moc"
