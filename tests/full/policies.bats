#!/usr/bin/env bats
# Each kernel's policy on each healthy whole machine, in the simulator.

@test "policies: each passes, or fails only as its kernel is known to" {
    build/tests/policies_test 'slow_*'
}
