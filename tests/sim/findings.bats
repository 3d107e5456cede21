#!/usr/bin/env bats
# A broken PMU is a finding that blames the platform. faults_test.c tries the whole catalogue.
load ../boot/battery
use_simulator

@test "faults: a doubled NMI is unexplained" {
    caught double-nmi unexplained --pmu intel-skylake bail=yes
    (($(total stray) > 0))
}

@test "faults: an NMI from nowhere is unexplained" {
    caught spurious-nmi unexplained bail=yes
}

@test "faults: a missing NMI is lost" {
    caught lost-nmi lost --pmu intel-skylake bail=yes
    (($(total lost) > 0))
}

@test "faults: a dead counter is named" {
    caught dead-counter 'undercount' bail=yes
    has '^# finding=undercount .* counter=5 '
}

@test "faults: a finding gives its place, its history and a replay line that fails again" {
    caught double-nmi-cpu1 unexplained only=stop/at-the-edge
    sed -i -n '/^not ok .* stop\/at-the-edge/,/^# begin/p' log
    has '^# finding=unexplained blame=platform cpu=1 counter=0 k=[0-9]+ trial=[0-9]+ file=[^ ]*at-the-edge.drill line=[0-9]+ rip=0x[0-9a-f]+ expected=".+" seen=".+" text=' \
        '^# trace cpu=1 .* what=wrmsr ' '^# trace cpu=1 .* what=nmi ' '^# dump cpu=1 '
    lacks "blame=platform cpu=0"
    read -ra options < <(sed -n 's/^# replay: //p' log)
    caught double-nmi-cpu1 unexplained "${options[@]}"
    has '^not ok [0-9]+ - stop/at-the-edge'
}

@test "faults: a known broken expectation does not hide a new one from a baseline" {
    scenario "sweep k 1..100" "expect k > 50" "expect k < 101"
    drill 1 --scenario mine.drill
    mv log known.log
    drill 1 --scenario mine.drill seed=2
    run -0 pmudrill check --baseline known.log log
    scenario "sweep k 1..100" "expect k > 50" "expect k < 100"
    drill 1 --scenario mine.drill
    run -1 pmudrill check --baseline known.log log
}

@test "faults: each of 32 broken expectations is printed, however often the others broke" {
    local lines=()
    for n in {1..32}; do lines+=("expect k / 5 != $n"); done
    scenario "sweep k 0..200" "${lines[@]}"
    drill 1 --scenario mine.drill
    (($(grep '^# finding=expectation' log | grep -o ' line=[0-9]*' | sort -u | wc -l) == 32))
    has '^# flood kind=expectation count=320 shown=32$'
}

as_first_release() {
    sed -E '/^# (checked|found) /d; s/ (sums?|mechanism)=.*//'
}

@test "faults: a baseline knows an expectation whose line has moved" {
    scenario "sweep k 1..100" "expect k > 50"
    drill 1 --scenario mine.drill
    mv log known.log
    scenario "sweep k 1..100" "# A new line." "expect k  >  50"
    drill 1 --scenario mine.drill
    run -0 pmudrill check --baseline known.log log
    as_first_release <known.log >first-release.log
    run -0 pmudrill check --baseline first-release.log log
}

@test "faults: a baseline of the first release knows a built-in expectation by its line of then" {
    caught rdpmc-unprivileged expectation only=conform/rdpmc-refused thin=1000
    has '^# finding=expectation .* expect=faulted$'
    as_first_release <log | sed -E '/^# finding=/ s/ line=[0-9]+/ line=8/' >first-release.log
    run -0 pmudrill check --baseline first-release.log log
    sed -i '/^# finding=/ s/ line=8 / line=10 /' first-release.log
    run -1 pmudrill check --baseline first-release.log log
}

@test "policies: a failure that the policy's kernel has is called expected, and resembles no bug that it has fixed" {
    drill 1 --pmu intel-skylake --quirk masked-pmi-held policy=linux 'only=case/c-*'
    run -1 pmudrill explain log
    [[ $output == *"This failure is expected: a driver with its switch forgive-same-rip "* && $output != *"case C"* ]]
    drill 1 --pmu intel-skylake --quirk masked-pmi-held policy=linux-2011 'only=case/c-*'
    run -1 pmudrill explain log
    [[ $output == *"case C"* ]]
}
