loupe_layer(loupe_views QT FOLDERS . PUBLIC loupe_items loupe_profile Qt6::Widgets Qt6::Charts PRIVATE loupe_export)
