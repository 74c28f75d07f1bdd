<testsuite tests="2">
  <testcase name="adds"/>
  <testcase name="ships"><skipped/></testcase>
</testsuite>
