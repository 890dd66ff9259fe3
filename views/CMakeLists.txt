loupe_precompiled(precompiled_widgets LINK Qt6::Widgets HEADERS ${LOUPE_WIDGET_HEADERS})
set(LOUPE_PRECOMPILED precompiled_widgets)

# What the views are made of.
set(LOUPE_UNIT theme)
loupe_layer(parts/theme USES tensor LINK Qt6::Widgets)
loupe_layer(parts/chart_back_end/common NAME chart_back_end USES theme)
# Declared even where nothing links it, so that every build checks it.
set(LOUPE_UNIT without_qt_charts)
loupe_layer(parts/chart_back_end/without_qt_charts USES chart_back_end)
set(chosen_back_end without_qt_charts)
if(TARGET Qt6::Charts)
  set(LOUPE_UNIT with_qt_charts)
  loupe_layer(parts/chart_back_end/with_qt_charts USES chart_back_end PRIVATE Qt6::Charts)
  set(chosen_back_end with_qt_charts)
endif()
set(LOUPE_UNIT views)
loupe_layer(parts/export NAME offers QT USES theme items)
loupe_layer(parts/widgets QT USES offers)
loupe_layer(parts/plot QT USES widgets ${chosen_back_end})
loupe_layer(parts/pages QT USES widgets)
loupe_layer(parts/prompt NAME prompt_parts QT USES widgets)

# The views. None knows another.
foreach(view adapter channels findings histogram metadata shapes slice spectrum tree values)
  loupe_layer(views/${view} NAME ${view}_view QT USES pages plot)
endforeach()
loupe_layer(views/diagram NAME diagram_view QT USES plot)
loupe_layer(views/edit NAME edit_view QT USES pages prompt_parts)
loupe_layer(views/prompt NAME prompt_view QT USES pages prompt_parts)
loupe_layer(views/timing NAME timing_view QT USES pages plot profile)

# The pages, which arrange the views.
set(LOUPE_UNIT pages)
loupe_layer(pages/tensor NAME tensor_page QT
  USES channels_view histogram_view shapes_view slice_view spectrum_view timing_view values_view)
loupe_layer(pages/file NAME file_page QT
  USES adapter_view diagram_view findings_view memory metadata_view prompt_view shapes_view timing_view)
loupe_layer(pages/compare NAME compare_page QT USES diagram_view prompt_view tensor_page)
loupe_layer(pages/lineup NAME lineup_page QT USES compare_page)
loupe_layer(pages/mix NAME mix_page QT USES pages plot)
loupe_layer(pages/explore NAME explore_page QT USES edit_view file_page tensor_page tree_view)
loupe_layer(pages/run NAME run_page QT USES pages plot)
