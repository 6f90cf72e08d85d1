benchctl_module(report USES store)
include(dashboard/Site.cmake)
