#!/usr/bin/env bats
# The HAL against its header, and what must never hang or reset the machine.

# shellcheck source=tests/boot/machine.bash
source tests/boot/machine.bash

@test "takeover: NMIs, guarded calls, ring 3 and sleep work on every CPU, and end=return above 4 GiB leaves no trace" {
    rig probe above-4g end=return -smp 4 -m 8G
    has ' cpus=4 ' '^ok 10 - stack-overflow' '^# pmudrill verdict=pass'
    lacks '^not ok|^# warning'
    has '^rig: same_state=1' '^rig: timer_fired=1' '^rig: other_cpus=3' '^rig: exited=1' '^rig: leaked_pages=[0-9]$'
}

@test "takeover: a storm with no gap between NMIs ends a ring 3 call, and ring 0 goes on" {
    probe only=solid-storm
    ends_with_verdict pass
}

@test "takeover: NMIs to all CPUs from before entry to the power-off are counted and give a verdict" {
    rig pmudrill nmi-rain 'only=control/* bail=yes' -smp 3 "${MODEL[@]}"
    has ' cpus=3 ' '^# finding=unexplained'
    ends_with_verdict fail
}

@test "takeover: an exception in the image gives its registers and a verdict" {
    probe only=exception
    has '^# error=exception text="exception 6 at 0x[0-9a-f]+ while running the battery"' '^# registers vector=6 '
    has '^# exception cpu=0 vector=6 code=0x0 rip=0x'
    ends_with_verdict error
}
