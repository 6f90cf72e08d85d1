benchctl_module(probes USES intern m)
target_compile_definitions(probes PRIVATE _GNU_SOURCE)
