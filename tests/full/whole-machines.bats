#!/usr/bin/env bats
# The models of whole machines: no false alarm. faults.bats checks that their quirks hide no fault.
load ../boot/battery
use_simulator

@test "whole machines: each passes 20 seeds" {
    RUNS=0 SEEDS=20 "$ROOT/build/tests/healthy_test"
}

@test "whole machines: each does real work in the default battery" {
    while read -r name _; do
        passes --pmu "$name"
    done < <(pmudrill list pmus | grep '^machine-')
}
