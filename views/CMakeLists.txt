loupe_layer(loupe_views QT FOLDERS . PUBLIC loupe_items Qt6::Widgets Qt6::Charts PRIVATE loupe_export)
