loupe_layer(loupe_tensor FOLDERS tensor PUBLIC Threads::Threads PRIVATE simdjson::simdjson)
loupe_layer(loupe_io FOLDERS io PUBLIC loupe_tensor)
loupe_layer(loupe_formats FOLDERS formats PUBLIC loupe_io PRIVATE simdjson::simdjson PkgConfig::minizip ZLIB::ZLIB)
