<?xml version="1.0"?>
<board_env version="24.1" name="test_cards">
  <hardware dir="hardware" default="one_bank"/>
  <platform name="linux64">
    <mmdlib>%b/linux64/lib/libtest_mmd.so</mmdlib>
  </platform>
</board_env>
