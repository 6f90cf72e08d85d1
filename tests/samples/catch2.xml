<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="bench">
  <TestCase name="Sort">
    <Section name="small">
      <BenchmarkResults name="a &amp; b" samples="100"><mean value="1.5e+03"/></BenchmarkResults>
    </Section>
    <BenchmarkResults name="throws"><failed message="boom"/></BenchmarkResults>
  </TestCase>
</Catch2TestRun>
