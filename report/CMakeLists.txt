benchctl_module(report USES store)
