<testsuite tests="2">
  <testcase name="adds"><skipped/></testcase>
  <testcase name="ships"><skipped/></testcase>
</testsuite>
