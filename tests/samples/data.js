window.BENCHMARK_DATA = {
  "lastUpdate": 3000,
  "entries": {
    "Benchmark": [
      {"commit": {"id": "1111111111111111111111111111111111111111"}, "date": 1000, "tool": "googlecpp",
       "benches": [{"name": "copy", "value": 12, "unit": "us/iter", "extra": "iterations: 5\ncpu: 11 us"}]},
      {"commit": {"id": "2222222222222222222222222222222222222222"}, "date": 2000, "tool": "go",
       "benches": [{"name": "BenchmarkA (x/y)", "value": 5, "unit": "ns/op\t 8 B/op", "extra": "9 times\n2 procs"}]},
      {"commit": {"id": "3333333333333333333333333333333333333333"}, "date": 3000, "tool": "customBiggerIsBetter",
       "benches": [{"name": "free", "value": 5, "unit": "MB"}]}
    ]
  }
}
