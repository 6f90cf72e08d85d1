benchctl_module(probes USES PkgConfig::GLIB m)
target_compile_definitions(probes PRIVATE _GNU_SOURCE)
