benchctl_module(store USES PkgConfig::GLIB PkgConfig::CJSON PkgConfig::SQLITE m)
