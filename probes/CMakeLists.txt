benchctl_module(probes USES PkgConfig::GLIB m)
