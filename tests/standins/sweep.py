"""A program with Google Benchmark's flags, whose benchmarks do what plan.json says.

Each name has a list: its milliseconds or its fate in each process, the last one repeating.
calls.log gets one line a process, with the names that it began.
"""

import json
import os
import re
import sys
import time

flags = dict(word[2:].split("=", 1) for word in sys.argv[1:])
with open("plan.json") as file:
    plan = json.load(file)
names = [name for name in plan if re.search(flags.get("benchmark_filter", ""), name)]
if "benchmark_list_tests" in flags:
    sys.exit(print("\n".join(names)))

with open("calls.log", "a+", buffering=1) as log, open(flags["benchmark_out"], "w") as out:
    log.seek(0)
    earlier = log.read().split()
    log.write("\nquick" if "benchmark_min_time" in flags else "\nfull")
    out.write('{"context": {}, "benchmarks": [')
    status = 0
    for name in names:
        fate = plan[name][min(earlier.count(name), len(plan[name]) - 1)]
        print(f" {name}", end="", file=log, flush=True)
        out.flush()
        if fate == "crash":
            os.abort()
        if fate == "hang":
            parent = os.getppid()
            while os.getppid() == parent and not os.path.exists("go"):
                time.sleep(0.02)
            os.abort()
        value = 0.1 if isinstance(fate, str) else fate
        row = {"name": name, "run_type": "iteration", "real_time": value, "time_unit": "ms"}
        if fate in ("wrong", "refused"):
            row |= {"error_occurred": True, "error_message": "wrong answer"}
        status |= fate in ("wrong", "exit")
        out.write("," * (name != names[0]) + json.dumps(row))
    out.write("]}")
sys.exit(status)
